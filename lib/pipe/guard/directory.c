#include "pipe/guard/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

const char *hslab_directory_of(struct hslab_pool *pool, const char *path, struct hslab_error *err)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    if (slash == path)
        return "/";
    return hslab_format(pool, err, "%.*s", (int)(slash - path), path);
}

static void close_directory(void *directory)
{
    closedir(directory);
}

enum hslab_status hslab_directory_list(struct hslab_pool *pool, struct hslab_names *paths,
                                       const char *directory, const char *prefix,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    DIR *stream = opendir(directory);
    if (!stream)
        return hslab_fail_errno(err, directory);
    if (hslab_defer(&local, close_directory, stream, err))
        return HSLAB_FAILED;

    const char *slash = hslab_ends_with(directory, "/") ? "" : "/";
    for (;;) {
        errno = 0; /* only errno tells a failure from the end */
        const struct dirent *entry = readdir(stream);
        if (!entry)
            break;
        if (!hslab_starts_with(entry->d_name, prefix))
            continue;
        const char *path;
        if (HSLAB_FORMAT(&local, path, err, "%s%s%s", directory, slash, entry->d_name) ||
            hslab_names_add(pool, paths, path, err))
            return HSLAB_FAILED;
    }
    if (errno != 0)
        return hslab_fail_errno(err, directory);
    return HSLAB_OK;
}

enum hslab_status hslab_sync_path(const char *path, struct hslab_error *err)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 && errno == EACCES)
        return HSLAB_OK; /* a directory that one may write in, but not list */
    if (descriptor < 0)
        return hslab_fail_errno(err, path);

    enum hslab_status status = HSLAB_OK;
    if (fsync(descriptor) != 0 && errno != EINVAL) /* some file systems flush no directories */
        status = hslab_fail_errno(err, path);
    close(descriptor);
    return status;
}
