#include "pipe/scratch.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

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
} listed[MOST_LISTED];

const char *hslab_scratch_directory(void)
{
    const char *directory = getenv("HSLAB_SCRATCH");
    if (!directory || *directory == '\0')
        return ".";
    return directory;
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

void hslab_keep_scratch(const char *path)
{
    if (!hslab_starts_with(hslab_base_name(path), HSLAB_SCRATCH_PREFIX))
        return;
    /* The path of the companions starts with that of their main file. */
    for (size_t i = 0; i < MOST_LISTED; i++)
        if (hslab_starts_with(listed[i].path, path))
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

void hslab_delete_listed_files(void)
{
    /* Directories go first. After a kill, only the main file shows that they are leftovers. */
    for (size_t i = 0; i < MOST_LISTED; i++)
        if (listed[i].used)
            remove_companions(listed[i].path);
    for (size_t i = 0; i < MOST_LISTED; i++)
        if (listed[i].used)
            unlink(listed[i].path);
}

void hslab_delete_and_unlist_files(void)
{
    /* In this order, a handler that interrupts finds every file that still exists on the list. */
    hslab_delete_listed_files();
    for (size_t i = 0; i < MOST_LISTED; i++)
        listed[i].used = false;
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

bool hslab_is_scratch(const char *path)
{
    const char *name = hslab_base_name(path);
    if (!hslab_starts_with(name, HSLAB_SCRATCH_PREFIX))
        return false;

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_error ignored;
    struct hslab_manifest manifest;
    if (read_own_manifest(&local, &manifest, path, &ignored))
        return false;
    return manifest.scratch_name && strcmp(manifest.scratch_name, name) == 0;
}

enum hslab_status hslab_delete_scratch_on_exit(const char *path, struct hslab_error *err)
{
    if (!hslab_is_scratch(path))
        return HSLAB_OK;
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *companions = hslab_companions_of(&local, path);
    if (hslab_delete_on_exit(path, err))
        return HSLAB_FAILED;
    if (!companions)
        return HSLAB_OK;
    return hslab_delete_on_exit(companions, err);
}
