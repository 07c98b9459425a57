#include "cli/exec/program.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/spawn.h"
#include "cli/signals.h"

/* With these, a program that uses MPI would try to join ranks that have started without it. */
static const char *const launcher_prefixes[] = {"PMI_", "PMIX_", "OMPI_COMM_WORLD_",
                                                "HSLAB_SERIAL="};

static bool is_of_launcher(const char *variable)
{
    for (size_t i = 0; i < HSLAB_LENGTH(launcher_prefixes); i++) {
        if (hslab_starts_with(variable, launcher_prefixes[i]))
            return true;
    }
    return false;
}

/* The environment for the program, ending in NULL. Any hslab that it runs is to work alone. */
static enum hslab_status make_environment(struct hslab_pool *pool, char ***environment,
                                          struct hslab_error *err)
{
    size_t count = 0;
    while (environ[count])
        count++;
    if (HSLAB_NEW(pool, *environment, count + 2, err))
        return HSLAB_FAILED;

    char **next = *environment;
    for (size_t i = 0; i < count; i++) {
        if (!is_of_launcher(environ[i]))
            *next++ = environ[i];
    }
    *next = "HSLAB_SERIAL=1";
    return HSLAB_OK;
}

static enum hslab_status wait_for(pid_t child, const char *name, struct hslab_error *err)
{
    int outcome;
    hslab_signals_pass_to(child);
    const pid_t ended = waitpid(child, &outcome, 0);
    hslab_signals_pass_to(0);

    if (ended < 0)
        return hslab_fail_errno(err, name);
    if (WIFSIGNALED(outcome))
        return hslab_fail(err, "%s: %s", name, strsignal(WTERMSIG(outcome)));
    if (WEXITSTATUS(outcome) != 0)
        return hslab_fail(err, "%s failed, with exit status %d", name, WEXITSTATUS(outcome));
    return HSLAB_OK;
}

enum hslab_status hslab_run_program(struct hslab_names words, bool divert_output,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    char **arguments;
    char **environment;
    if (HSLAB_NEW(&local, arguments, words.count + 1, err) ||
        make_environment(&local, &environment, err))
        return HSLAB_FAILED;
    memcpy(arguments, words.items, words.count * sizeof *arguments);

    const int descriptors[] = {STDIN_FILENO, divert_output ? STDERR_FILENO : STDOUT_FILENO};
    pid_t child = 0;
    const int problem =
        hslab_spawn(&child, arguments, environment, descriptors, HSLAB_LENGTH(descriptors));
    if (problem != 0)
        return hslab_fail(err, "cannot run %s: %s", words.items[0], strerror(problem));
    return wait_for(child, words.items[0], err);
}
