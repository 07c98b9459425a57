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

static enum hslab_status list(struct hslab_pool *pool, struct hslab_names *paths,
                              const char *directory, struct hslab_error *err)
{
    DIR *stream = opendir(directory);
    const char *path;
    if (!stream)
        return hslab_fail_errno(err, directory);
    if (hslab_defer(pool, close_directory, stream, err))
        return HSLAB_FAILED;
    for (const struct dirent *entry; errno = 0, entry = readdir(stream);)
        if (HSLAB_FORMAT(pool, path, err, "%s%s%s", directory,
                         hslab_ends_with(directory, "/") ? "" : "/", entry->d_name) ||
            hslab_names_add(pool, paths, path, err))
            return HSLAB_FAILED;
    return errno && hslab_fail_errno(err, directory);
}

/* Other users' leftovers are theirs to remove, unless this is root. */
static bool is_stale(const char *path, mode_t kind, double limit)
{
    struct stat status;
    return !lstat(path, &status) && (status.st_mode & S_IFMT) == kind &&
           (status.st_uid == geteuid() || !geteuid()) &&
           (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec <= limit;
}

/* A set that is still being written may have a main file that has not changed for long. */
static enum hslab_status check_companions(const char *directory, double limit, bool *stale,
                                          struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names paths = {0};
    if (!(*stale = is_stale(directory, S_IFDIR, limit)))
        return HSLAB_OK;
    if (list(&local, &paths, directory, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < paths.count; i++)
        *stale &= !hslab_starts_with(hslab_base_name(paths.items[i]), HSLAB_COMPANION_PREFIX) ||
                  is_stale(paths.items[i], S_IFREG, limit);
    return HSLAB_OK;
}

/* An output's companions end with the token that its temporary or scratch name has. */
static const char *companions_with(struct hslab_names paths, const char *token)
{
    for (size_t i = 0; i < paths.count; i++) {
        const char *dot = strrchr(paths.items[i], '.');
        if (dot && !strcmp(dot + 1, token))
            return paths.items[i];
    }
    return NULL;
}

enum hslab_status hslab_find_leftovers(struct hslab_pool *pool, struct hslab_names *paths,
                                       const char *directory, double seconds,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names all = {0};
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const double limit = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec - seconds;
    if (list(&local, &all, directory, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < all.count; i++) {
        const char *path = all.items[i], *name = hslab_base_name(path), *token = strrchr(name, '-');
        bool stale = token && hslab_is_token(++token) && is_stale(path, S_IFREG, limit) &&
                     ((hslab_starts_with(name, HSLAB_PARTIAL_PREFIX) &&
                       token == name + strlen(HSLAB_PARTIAL_PREFIX)) ||
                      hslab_is_scratch(path));
        const char *companions = stale ? companions_with(all, token) : NULL;
        if ((companions && (check_companions(companions, limit, &stale, err) ||
                            (stale && hslab_names_add(pool, paths, companions, err)))) ||
            (stale && hslab_names_add(pool, paths, path, err)))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
