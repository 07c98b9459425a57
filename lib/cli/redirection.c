#include "cli/redirection.h"

#include <ctype.h>
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/names.h"
#include "pipe/sources.h"

/* How the names of launchers start. */
static const char *const launcher_names[] = {"mpiexec", "mpirun",  "srun",
                                             "prterun", "orterun", "aprun"};

/* Variables of which a launcher sets at least one. */
static const char *const launched_variables[] = {"PMI_RANK",      "PMI_PORT",    "PMIX_RANK",
                                                 "SLURM_STEP_ID", "PALS_RANKID", "ALPS_APP_PE"};

#define LONGEST_ARGUMENTS ((size_t)4 << 20) /* that are compared */

/* The path of one of a process's entries in /proc. */
struct entry {
    char path[300];
};

static struct entry entry_of(const char *process, const char *name)
{
    struct entry entry;
    snprintf(entry.path, sizeof entry.path, "/proc/%s/%s", process, name);
    return entry;
}

/* Read up to capacity bytes of such an entry, and return how many there were. 0 on failure. */
static size_t read_entry(const char *process, const char *name, char *data, size_t capacity)
{
    FILE *file = fopen(entry_of(process, name).path, "re");
    if (!file)
        return 0;
    const size_t length = fread(data, 1, capacity, file);
    fclose(file);
    return length;
}

static bool is_own_launcher(const char *process)
{
    struct stat info;
    if (!isdigit((unsigned char)*process) || stat(entry_of(process, ".").path, &info) != 0)
        return false;
    if (info.st_uid != geteuid())
        return false;

    char name[32] = "";
    read_entry(process, "comm", name, sizeof name - 1);
    for (size_t i = 0; i < HSLAB_LENGTH(launcher_names); i++)
        if (hslab_starts_with(name, launcher_names[i]))
            return true;
    return false;
}

static bool was_launched(void)
{
    for (size_t i = 0; i < HSLAB_LENGTH(launched_variables); i++)
        if (getenv(launched_variables[i]))
            return true;
    return false;
}

/*
 * Whether a test holds for one of the user's launchers. If it does, and input is not NULL, that is
 * set to the launcher's standard input. srun is no ancestor of its tasks.
 */
static bool any_launcher(bool (*test)(const char *process, const char *text), const char *text,
                         struct entry *input)
{
    DIR *processes = was_launched() ? opendir("/proc") : NULL;
    if (!processes)
        return false;
    bool found = false;
    while (!found) {
        const struct dirent *entry = readdir(processes);
        if (!entry)
            break;
        found = is_own_launcher(entry->d_name) && test(entry->d_name, text);
        if (found && input)
            *input = entry_of(entry->d_name, "fd/0");
    }
    closedir(processes);
    return found;
}

/* Whether a process's standard input is a file that holds just this text. */
static bool reads_file_of(const char *process, const char *text)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t length = strlen(text);
    struct stat info;
    if (stat(entry_of(process, "fd/0").path, &info) != 0)
        return false;
    if (!S_ISREG(info.st_mode) || (size_t)info.st_size != length)
        return false;

    struct hslab_error ignored;
    char *content;
    if (HSLAB_NEW(&local, content, length, &ignored))
        return true; /* when in doubt, keep the data */
    return read_entry(process, "fd/0", content, length) == length &&
           memcmp(content, text, length) == 0;
}

/* Whether a process's command line ends with this one's arguments, after this tool's name. */
static bool ends_with_own_command(const char *process)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_error ignored;
    char *ours;
    char *theirs;
    if (HSLAB_NEW(&local, ours, LONGEST_ARGUMENTS + 1, &ignored) ||
        HSLAB_NEW(&local, theirs, LONGEST_ARGUMENTS, &ignored))
        return false;
    const size_t our_length = read_entry("self", "cmdline", ours, LONGEST_ARGUMENTS);
    const size_t their_length = read_entry(process, "cmdline", theirs, LONGEST_ARGUMENTS);

    /* This program is hslab-TOOL, which the launcher may have been given as hslab TOOL. */
    const char *dash = strrchr(ours, '-');
    if (!dash)
        return false;
    const size_t length = our_length - (size_t)(dash + 1 - ours);
    return their_length > length && memcmp(theirs + their_length - length, dash + 1, length) == 0;
}

/*
 * Whether a process was told to start this very command in this directory, and has a regular file
 * as a stream, such as "fd/1".
 */
static bool redirects_own_command(const char *process, const char *stream)
{
    struct stat info;
    if (stat(entry_of(process, stream).path, &info) != 0 || !S_ISREG(info.st_mode))
        return false;
    return hslab_same_file(entry_of(process, "cwd").path, ".") && ends_with_own_command(process);
}

static bool is_pipe(const struct stat *info)
{
    return S_ISFIFO(info->st_mode) || S_ISSOCK(info->st_mode);
}

bool hslab_input_is_file(const char *text)
{
    struct stat info;
    if (fstat(STDIN_FILENO, &info) != 0 || !is_pipe(&info))
        return true;
    return any_launcher(reads_file_of, text, NULL);
}

bool hslab_output_is_file(void)
{
    struct stat info;
    if (fstat(STDOUT_FILENO, &info) == 0 && S_ISREG(info.st_mode))
        return true;
    return any_launcher(redirects_own_command, "fd/1", NULL);
}

enum hslab_status hslab_find_input_file(struct hslab_pool *pool, const char **path,
                                        struct hslab_error *err)
{
    *path = NULL;
    struct entry input = entry_of("self", "fd/0");
    struct stat info;
    const bool is_own_file = fstat(STDIN_FILENO, &info) == 0 && S_ISREG(info.st_mode);
    if (!is_own_file && !any_launcher(redirects_own_command, "fd/0", &input))
        return HSLAB_OK;
    return HSLAB_FORMAT(pool, *path, err, "%s", input.path);
}
