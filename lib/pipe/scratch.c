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

#define MOST_DOOMED 16
#define TOKEN_DIGITS 16
#define FITS_HEADER ((size_t)2880)

static struct {
    atomic_bool used; /* set after the path, so that a handler never sees half of one */
    char path[PATH_MAX];
} doomed[MOST_DOOMED];

const char *hslab_scratch_directory(void)
{
    const char *directory = getenv("HSLAB_SCRATCH");
    return directory && *directory ? directory : ".";
}

const char *hslab_token(struct hslab_pool *pool, struct hslab_error *err)
{
    uint64_t bits;
    if (getentropy(&bits, sizeof bits)) {
        hslab_error_set(err, HSLAB_FAULT, "no random numbers for a file name: %s", strerror(errno));
        return NULL;
    }
    return hslab_format(pool, err, "%0*" PRIx64, TOKEN_DIGITS, bits);
}

bool hslab_is_token(const char *text)
{
    return strspn(text, "0123456789abcdef") == TOKEN_DIGITS && !text[TOKEN_DIGITS];
}

enum hslab_status hslab_delete_on_exit(const char *path, struct hslab_error *err)
{
    if (strlen(path) >= PATH_MAX)
        return hslab_fail(err, "%s: %s", path, strerror(ENAMETOOLONG));
    for (size_t i = 0; i < MOST_DOOMED; i++)
        if (!doomed[i].used) {
            snprintf(doomed[i].path, PATH_MAX, "%s", path);
            doomed[i].used = true;
            return HSLAB_OK;
        }
    return hslab_fail(err, "%s: too many scratch files", path);
}

void hslab_cancel_deletion(const char *path)
{
    for (size_t i = 0; i < MOST_DOOMED; i++)
        if (!strcmp(doomed[i].path, path))
            doomed[i].used = false;
}

void hslab_keep_scratch(const char *path)
{
    for (size_t i = 0;
         hslab_starts_with(hslab_base_name(path), HSLAB_SCRATCH_PREFIX) && i < MOST_DOOMED; i++)
        if (hslab_starts_with(doomed[i].path, path))
            doomed[i].used = false;
}

/* Whatever else someone has put there stays, and the directory with it. */
static bool remove_companions(const char *path)
{
    _Alignas(struct dirent64) char entries[4096];
    const int directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0)
        return false;
    for (ssize_t bytes; (bytes = getdents64(directory, entries, sizeof entries)) > 0;)
        for (const char *at = entries; at < entries + bytes;) {
            const struct dirent64 *entry = (const struct dirent64 *)at;
            if (hslab_starts_with(entry->d_name, HSLAB_COMPANION_PREFIX))
                unlinkat(directory, entry->d_name, 0);
            at += entry->d_reclen;
        }
    close(directory);
    return !rmdir(path);
}

bool hslab_remove(const char *path)
{
    return !unlink(path) || (errno == EISDIR && remove_companions(path));
}

/* Companions go first: only their main file shows that they are leftovers. */
void hslab_delete_listed_files(void)
{
    for (size_t i = 0; i < MOST_DOOMED; i++)
        if (doomed[i].used)
            remove_companions(doomed[i].path);
    for (size_t i = 0; i < MOST_DOOMED; i++)
        if (doomed[i].used)
            unlink(doomed[i].path);
}

/* The manifest in an HDF5 file of hslab's, the one that a JSON file is, or a FITS file's mark. */
static bool read_own_manifest(struct hslab_pool *pool, struct hslab_manifest *manifest,
                              const char *path)
{
    struct hslab_error ignored;
    struct hslab_file *file;
    char *text;
    if (hslab_file_open(pool, &file, path, &ignored))
        return false;
    const char *mark = memmem(file->data, hslab_min(file->size, FITS_HEADER), HSLAB_FITS_SCRATCH,
                              strlen(HSLAB_FITS_SCRATCH));
    if (mark && file->size >= 2 * FITS_HEADER && hslab_file_starts_with(file, "SIMPLE")) {
        *manifest = (struct hslab_manifest){0};
        return !HSLAB_FORMAT(pool, manifest->scratch_name, &ignored, "%.*s",
                             (int)strlen(HSLAB_SCRATCH_PREFIX) + TOKEN_DIGITS,
                             mark + strlen(HSLAB_FITS_SCRATCH));
    }
    if (hslab_file_starts_with(file, "{"))
        return !hslab_file_text(pool, &text, file, &ignored) &&
               !hslab_manifest_parse(pool, manifest, text, &ignored);
    return !hslab_manifest_embedded(pool, manifest, file, &ignored);
}

const char *hslab_companions_of(struct hslab_pool *pool, const char *path)
{
    struct hslab_error ignored;
    struct hslab_manifest manifest;
    const char *name = hslab_base_name(path);
    if (!read_own_manifest(pool, &manifest, path) || !manifest.companions ||
        !hslab_starts_with(manifest.companions, name))
        return NULL;
    /*
     * A copy of a main file shares the original's directory, which does not bear the copy's name.
     */
    const char *rest = manifest.companions + strlen(name);
    if (*rest != '.' || !hslab_is_token(rest + 1))
        return NULL;
    return hslab_sibling_path(pool, path, manifest.companions, &ignored);
}

bool hslab_is_scratch(const char *path)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_manifest manifest;
    const char *name = hslab_base_name(path);
    return hslab_starts_with(name, HSLAB_SCRATCH_PREFIX) &&
           read_own_manifest(&local, &manifest, path) && manifest.scratch_name &&
           !strcmp(manifest.scratch_name, name);
}

enum hslab_status hslab_delete_scratch_on_exit(const char *path, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (!hslab_is_scratch(path))
        return HSLAB_OK;
    const char *companions = hslab_companions_of(&local, path);
    return hslab_delete_on_exit(path, err) || (companions && hslab_delete_on_exit(companions, err));
}
