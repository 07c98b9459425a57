#include "pipe/leftovers.h"

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "pipe/guard/directory.h"
#include "pipe/guard/in_use.h"
#include "pipe/handover.h"
#include "pipe/scratch.h"

/* A printed manifest is shorter than this, even after jq has spread it over many lines. */
#define LONGEST_PRINTED (4 * HSLAB_MANIFEST_LIMIT)

static double in_seconds(struct timespec time)
{
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Whether path is of a kind such as S_IFREG, is ours, and has not changed since a time. */
static bool is_stale(const char *path, mode_t kind, double since)
{
    struct stat info;
    if (lstat(path, &info) != 0 || (info.st_mode & S_IFMT) != kind)
        return false;
    /* Other users' leftovers are theirs to remove, unless this is root. */
    const uid_t user = geteuid();
    if (info.st_uid != user && user != 0)
        return false;
    return in_seconds(info.st_mtim) <= since;
}

/* Find out whether a directory of companions, and every companion in it, is stale. */
static enum hslab_status check_companions(const char *directory, double since, bool *stale,
                                          struct hslab_error *err)
{
    *stale = is_stale(directory, S_IFDIR, since);
    if (!*stale)
        return HSLAB_OK;

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names paths = {0};
    if (hslab_directory_list(&local, &paths, directory, HSLAB_COMPANION_PREFIX, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < paths.count; i++)
        if (!is_stale(paths.items[i], S_IFREG, since))
            *stale = false;
    return HSLAB_OK;
}

/* The name of an output's companions ends with the token of its temporary or scratch name. */
static const char *find_companions(struct hslab_names paths, const char *token)
{
    for (size_t i = 0; i < paths.count; i++) {
        const char *dot = strrchr(paths.items[i], '.');
        if (dot && strcmp(dot + 1, token) == 0)
            return paths.items[i];
    }
    return NULL;
}

static bool is_leftover(const char *path, double since)
{
    const char *name = hslab_base_name(path);
    const bool is_temporary = hslab_starts_with(name, HSLAB_PARTIAL_PREFIX) &&
                              hslab_is_token(name + strlen(HSLAB_PARTIAL_PREFIX));
    if (!is_temporary && !hslab_has_scratch_name(path))
        return false;
    if (!is_stale(path, S_IFREG, since) || hslab_is_in_use(path))
        return false;
    return is_temporary || hslab_is_scratch(path);
}

/* If path is a manifest that a user has saved, append the base names of the files that it needs. */
static enum hslab_status add_needed(struct hslab_pool *pool, struct hslab_names *needed,
                                    const char *path, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct stat info;
    if (hslab_has_scratch_name(path) || stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return HSLAB_OK;
    const bool is_long = (size_t)info.st_size > LONGEST_PRINTED;
    if (is_long && hslab_file_type_of(path) != HSLAB_TO_JSON)
        return HSLAB_OK;

    struct hslab_error ignored;
    struct hslab_file *file;
    struct hslab_manifest manifest;
    if (hslab_file_open(&local, &file, path, &ignored) || !hslab_file_starts_with(file, "{"))
        return HSLAB_OK;
    if (hslab_manifest_load(&local, &manifest, file, &ignored))
        return HSLAB_OK;

    struct hslab_names names = manifest.saved_in;
    for (size_t i = 0; i < manifest.source_count; i++)
        if (hslab_names_add(&local, &names, manifest.sources[i].name, err))
            return HSLAB_FAILED;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = hslab_base_name(names.items[i]);
        if (hslab_has_scratch_name(name) && hslab_names_add(pool, needed, name, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/*
 * A stage cannot always see that its manifest is being saved, as through tee. So list the scratch
 * files that manifests need, in a directory and in the current one.
 */
static enum hslab_status list_needed(struct hslab_pool *pool, struct hslab_names *needed,
                                     const char *directory, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names paths = {0};
    if (hslab_directory_list(&local, &paths, directory, "", err))
        return HSLAB_FAILED;
    const bool also_here = strcmp(directory, ".") != 0 && access(".", R_OK) == 0;
    if (also_here && hslab_directory_list(&local, &paths, ".", "", err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < paths.count; i++)
        if (add_needed(pool, needed, paths.items[i], err))
            return HSLAB_FAILED;
    return hslab_fault_noted(err) ? HSLAB_FAILED : HSLAB_OK;
}

/* Append a leftover, after its companions, unless those are still being written. */
static enum hslab_status add_leftover(struct hslab_pool *pool, struct hslab_names *paths,
                                      const char *path, struct hslab_names entries, double since,
                                      struct hslab_error *err)
{
    const char *companions = find_companions(entries, strrchr(path, '-') + 1);
    if (companions) {
        bool stale;
        if (check_companions(companions, since, &stale, err))
            return HSLAB_FAILED;
        if (!stale)
            return HSLAB_OK;
        if (hslab_names_add(pool, paths, companions, err))
            return HSLAB_FAILED;
    }
    return hslab_names_add(pool, paths, path, err);
}

enum hslab_status hslab_find_leftovers(struct hslab_pool *pool, struct hslab_names *paths,
                                       const char *directory, double seconds,
                                       struct hslab_error *err)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const double since = in_seconds(now) - seconds;

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names entries = {0};
    if (hslab_directory_list(&local, &entries, directory, "", err))
        return HSLAB_FAILED;

    struct hslab_names needed = {0};
    bool needed_listed = false; /* that opens many files, so it waits for the first scratch file */
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = entries.items[i];
        if (!is_leftover(path, since))
            continue;
        if (hslab_has_scratch_name(path) && !needed_listed) {
            if (list_needed(&local, &needed, directory, err))
                return HSLAB_FAILED;
            needed_listed = true;
        }
        if (HSLAB_INDEX_OF(hslab_base_name(path), needed.items, needed.count) < needed.count)
            continue;
        if (add_leftover(pool, paths, path, entries, since, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
