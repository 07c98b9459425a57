#include "pipe/leftovers.h"

#include <dirent.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "pipe/scratch.h"

static void close_directory(void *directory)
{
    closedir(directory);
}

/* Append the path of every entry of a directory. */
static enum hslab_status list_directory(struct hslab_pool *pool, struct hslab_names *paths,
                                        const char *directory, struct hslab_error *err)
{
    DIR *stream = opendir(directory);
    if (!stream)
        return hslab_fail_errno(err, directory);
    if (hslab_defer(pool, close_directory, stream, err))
        return HSLAB_FAILED;

    const char *slash = hslab_ends_with(directory, "/") ? "" : "/";
    for (;;) {
        errno = 0; /* only errno tells a failure from the end */
        const struct dirent *entry = readdir(stream);
        if (!entry)
            break;
        const char *path;
        if (HSLAB_FORMAT(pool, path, err, "%s%s%s", directory, slash, entry->d_name) ||
            hslab_names_add(pool, paths, path, err))
            return HSLAB_FAILED;
    }
    if (errno != 0)
        return hslab_fail_errno(err, directory);
    return HSLAB_OK;
}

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
    if (list_directory(&local, &paths, directory, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        const bool is_companion = hslab_starts_with(hslab_base_name(path), HSLAB_COMPANION_PREFIX);
        if (is_companion && !is_stale(path, S_IFREG, since))
            *stale = false;
    }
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

/* If path is a stale temporary file or scratch file, the token in its name. Otherwise NULL. */
static const char *token_of_leftover(const char *path, double since)
{
    const char *name = hslab_base_name(path);
    const char *dash = strrchr(name, '-');
    if (!dash)
        return NULL;
    const char *token = dash + 1;
    if (!hslab_is_token(token) || !is_stale(path, S_IFREG, since))
        return NULL;
    const bool is_temporary = hslab_starts_with(name, HSLAB_PARTIAL_PREFIX) &&
                              token == name + strlen(HSLAB_PARTIAL_PREFIX);
    if (is_temporary || hslab_is_scratch(path))
        return token;
    return NULL;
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
    if (list_directory(&local, &entries, directory, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < entries.count; i++) {
        const char *token = token_of_leftover(entries.items[i], since);
        if (!token)
            continue;
        const char *companions = find_companions(entries, token);
        if (companions) {
            bool stale;
            if (check_companions(companions, since, &stale, err))
                return HSLAB_FAILED;
            if (!stale)
                continue; /* they are still being written, although the main file is idle */
            if (hslab_names_add(pool, paths, companions, err))
                return HSLAB_FAILED;
        }
        if (hslab_names_add(pool, paths, entries.items[i], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
