#include "pipe/scratch.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "par/collective.h"

#define MOST_LISTED 16
#define TOKEN_DIGITS 16
#define FITS_BLOCK ((size_t)2880)
#define DIRECTORY_BUFFER 4096

/*
 * The files to delete. The list is process-wide, and of a fixed size, because a signal handler has
 * to reach it and can neither lock nor allocate. A job empties it when it ends.
 */
static struct {
    atomic_bool used; /* set after the path, so that a handler never sees half of one */
    char path[PATH_MAX];
    size_t number; /* how many paths had been listed before it */
} listed[MOST_LISTED];

static size_t ever_listed;

/* What serves the current job in place of a read-only current directory, or "". */
static char substitute_directory[PATH_MAX];

/* The value of a variable, or NULL if it is empty or not set. */
static const char *directory_in(const char *variable)
{
    const char *directory = getenv(variable);
    return directory && *directory != '\0' ? directory : NULL;
}

const char *hslab_scratch_directory(void)
{
    const char *directory = directory_in("HSLAB_SCRATCH");
    if (directory)
        return directory;
    return *substitute_directory != '\0' ? substitute_directory : ".";
}

void hslab_choose_scratch_directory(const struct hslab_world *world, const char *output)
{
    *substitute_directory = '\0';
    bool read_only = world->rank == 0 && access(".", W_OK) != 0;
    hslab_broadcast(world, &read_only, sizeof read_only);
    if (!read_only)
        return;

    if (output) {
        const int length = (int)(hslab_base_name(output) - output);
        snprintf(substitute_directory, PATH_MAX, "%.*s", length, output);
    } else if (world->one_node) {
        const char *directory = directory_in("TMPDIR");
        snprintf(substitute_directory, PATH_MAX, "%s", directory ? directory : P_tmpdir);
    }
}

const char *hslab_token(struct hslab_pool *pool, struct hslab_error *err)
{
    uint64_t bits;
    if (getentropy(&bits, sizeof bits) != 0) {
        hslab_error_set(err, HSLAB_FAULT, "no random numbers for a file name: %s", strerror(errno));
        return NULL;
    }
    return hslab_format(pool, err, "%0*" PRIx64, TOKEN_DIGITS, bits);
}

bool hslab_is_token(const char *text)
{
    return strspn(text, "0123456789abcdef") == TOKEN_DIGITS && text[TOKEN_DIGITS] == '\0';
}

enum hslab_status hslab_delete_on_exit(const char *path, struct hslab_error *err)
{
    if (strlen(path) >= PATH_MAX)
        return hslab_fail(err, "%s: %s", path, strerror(ENAMETOOLONG));
    for (size_t i = 0; i < MOST_LISTED; i++) {
        if (listed[i].used)
            continue;
        snprintf(listed[i].path, PATH_MAX, "%s", path);
        listed[i].number = ever_listed++;
        listed[i].used = true;
        return HSLAB_OK;
    }
    return hslab_fail(err, "%s: too many scratch files", path);
}

void hslab_cancel_deletion(const char *path)
{
    for (size_t i = 0; i < MOST_LISTED; i++)
        if (strcmp(listed[i].path, path) == 0)
            listed[i].used = false;
}

bool hslab_is_listed(const char *path)
{
    for (size_t i = 0; i < MOST_LISTED; i++)
        if (listed[i].used && strcmp(listed[i].path, path) == 0)
            return true;
    return false;
}

bool hslab_has_scratch_name(const char *path)
{
    return hslab_starts_with(hslab_base_name(path), HSLAB_SCRATCH_PREFIX);
}

void hslab_keep_scratch(const char *path)
{
    const char *name = hslab_base_name(path);
    if (!hslab_has_scratch_name(name) && !hslab_starts_with(name, HSLAB_KEPT_PREFIX))
        return;
    /* The names of a file, before and after it is kept, and of its companions share the token. */
    const char *token = strrchr(name, '-') + 1;
    if (strlen(token) < TOKEN_DIGITS)
        return;
    for (size_t i = 0; i < MOST_LISTED; i++)
        if (strstr(hslab_base_name(listed[i].path), token))
            listed[i].used = false;
}

/*
 * Delete the companions in a directory, and then the directory. Whatever else someone has put there
 * stays, and the directory with it. readdir() allocates, so a signal handler needs getdents64().
 */
static bool remove_companions(const char *path)
{
    const int directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0)
        return false;
    for (;;) {
        _Alignas(struct dirent64) char entries[DIRECTORY_BUFFER];
        const ssize_t bytes = getdents64(directory, entries, sizeof entries);
        if (bytes <= 0)
            break;
        ssize_t offset = 0;
        while (offset < bytes) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + offset);
            if (hslab_starts_with(entry->d_name, HSLAB_COMPANION_PREFIX))
                unlinkat(directory, entry->d_name, 0);
            offset += entry->d_reclen;
        }
    }
    close(directory);
    return rmdir(path) == 0;
}

bool hslab_remove(const char *path)
{
    if (unlink(path) == 0)
        return true;
    if (errno != EISDIR)
        return false;
    return remove_companions(path);
}

static void delete_since(size_t mark)
{
    /* Directories go first. After a kill, only the main file shows that they are leftovers. */
    for (size_t i = 0; i < MOST_LISTED; i++)
        if (listed[i].used && listed[i].number >= mark)
            remove_companions(listed[i].path);
    for (size_t i = 0; i < MOST_LISTED; i++)
        if (listed[i].used && listed[i].number >= mark)
            unlink(listed[i].path);
}

void hslab_delete_listed_files(void)
{
    delete_since(0);
}

size_t hslab_mark_list(void)
{
    return ever_listed;
}

void hslab_delete_listed_since(size_t mark)
{
    /* In this order, a handler that interrupts finds every file that still exists on the list. */
    delete_since(mark);
    for (size_t i = 0; i < MOST_LISTED; i++)
        if (listed[i].number >= mark)
            listed[i].used = false;
}

void hslab_delete_and_unlist_files(void)
{
    hslab_delete_listed_since(0);
}

/* Where the scratch name is in the first header of a FITS file, or NULL. */
static const char *find_fits_scratch_name(const struct hslab_file *file)
{
    if (file->size < 2 * FITS_BLOCK || !hslab_file_starts_with(file, "SIMPLE"))
        return NULL;
    const size_t keyword_length = strlen(HSLAB_FITS_SCRATCH);
    const char *keyword = memmem(file->data, FITS_BLOCK, HSLAB_FITS_SCRATCH, keyword_length);
    return keyword ? keyword + keyword_length : NULL;
}

/*
 * Read what a file says about itself. An HDF5 file carries a manifest, a JSON file is one, and a
 * FITS file has at most a scratch name.
 */
static enum hslab_status read_own_manifest(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                           const char *path, struct hslab_error *err)
{
    struct hslab_file *file;
    if (hslab_file_open(pool, &file, path, err))
        return HSLAB_FAILED;

    const char *scratch_name = find_fits_scratch_name(file);
    if (scratch_name) {
        const int length = (int)strlen(HSLAB_SCRATCH_PREFIX) + TOKEN_DIGITS;
        *manifest = (struct hslab_manifest){0};
        return HSLAB_FORMAT(pool, manifest->scratch_name, err, "%.*s", length, scratch_name);
    }
    if (hslab_file_starts_with(file, "{")) {
        char *text;
        return hslab_file_text(pool, &text, file, err) ||
               hslab_manifest_parse(pool, manifest, text, err);
    }
    return hslab_manifest_embedded(pool, manifest, file, err);
}

const char *hslab_companions_of(struct hslab_pool *pool, const char *path)
{
    struct hslab_error ignored;
    struct hslab_manifest manifest;
    if (read_own_manifest(pool, &manifest, path, &ignored))
        return NULL;
    if (!manifest.companions)
        return NULL;

    /*
     * The directory must be called NAME.TOKEN after this very file. A copy of a main file refers to
     * the original's directory, which must not be deleted with the copy.
     */
    const char *name = hslab_base_name(path);
    if (!hslab_starts_with(manifest.companions, name))
        return NULL;
    const char *suffix = manifest.companions + strlen(name);
    if (*suffix != '.' || !hslab_is_token(suffix + 1))
        return NULL;
    return hslab_sibling_path(pool, path, manifest.companions, &ignored);
}

/* The permissions of a regular file, or 0. The file is opened first, so that NFS asks anew. */
static mode_t permissions_of(const char *path)
{
    const int descriptor = hslab_open_for_reading(path);
    if (descriptor < 0)
        return 0;
    struct stat info;
    const bool is_regular = fstat(descriptor, &info) == 0 && S_ISREG(info.st_mode);
    close(descriptor);
    return is_regular ? info.st_mode & ALLPERMS : 0;
}

static bool is_copy_of_standard_input(const char *name)
{
    const char *token = name + strlen(HSLAB_SCRATCH_PREFIX);
    return strspn(token, "0123456789abcdef") == TOKEN_DIGITS &&
           strcmp(token + TOKEN_DIGITS, HSLAB_STANDARD_INPUT_SUFFIX) == 0;
}

bool hslab_is_scratch(const char *path)
{
    if (!hslab_has_scratch_name(path) || !(permissions_of(path) & S_IWUSR))
        return false;
    const char *name = hslab_base_name(path);
    if (is_copy_of_standard_input(name))
        return true;

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_error ignored;
    struct hslab_manifest manifest;
    if (read_own_manifest(&local, &manifest, path, &ignored))
        return false;
    return manifest.scratch_name && strcmp(manifest.scratch_name, name) == 0;
}

enum hslab_status hslab_list_scratch(struct hslab_pool *pool, struct hslab_names *paths,
                                     const char *path, struct hslab_error *err)
{
    if (!hslab_is_scratch(path))
        return HSLAB_OK;
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *companions = hslab_companions_of(&local, path);
    if (hslab_names_add(pool, paths, path, err))
        return HSLAB_FAILED;
    if (!companions)
        return HSLAB_OK;
    return hslab_names_add(pool, paths, companions, err);
}

void hslab_preserve_scratch(const char *path)
{
    /* Where this fails, hslab clean still spares a file that a manifest near it names. */
    if (hslab_is_scratch(path))
        chmod(path, permissions_of(path) & ~(mode_t)(S_IWUSR | S_IWGRP | S_IWOTH));
}
