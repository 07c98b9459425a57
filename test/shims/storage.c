/*
 * Preloaded into a tool, this makes files behave as on cluster file systems. $STORAGE says how:
 *
 *     seconds    times are whole seconds, as on Lustre
 *     stale      stat() of NAME describes NAME.cached if there is one, as NFS's cache may
 *     forgetful  a name with "new" in it is missing until a directory is opened, as on NFS
 *     private    files cannot be mapped with MAP_SHARED, as on some FUSE mounts
 *
 * If $OPENED is set, the name of every file that is opened or given to stat() is added to that
 * file.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool storage_is(const char *sort)
{
    const char *storage = getenv("STORAGE");
    return storage && strcmp(storage, sort) == 0;
}

static void note(const char *path)
{
    const char *log = getenv("OPENED");
    if (!log)
        return;
    const int descriptor = openat(AT_FDCWD, log, O_WRONLY | O_APPEND | O_CREAT, 0666);
    dprintf(descriptor, "%s\n", path);
    close(descriptor);
}

static int round_times(int result, struct stat *info)
{
    if (result == 0 && storage_is("seconds"))
        info->st_mtim.tv_nsec = 0;
    return result;
}

#pragma GCC visibility push(default)
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int open(const char *path, int flags, ...)
{
    static bool has_opened_directory;
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = va_arg(rest, mode_t);
    va_end(rest);

    note(path);
    if (flags & O_DIRECTORY)
        has_opened_directory = true;
    if (storage_is("forgetful") && !has_opened_directory && strstr(path, "new")) {
        errno = ENOENT;
        return -1;
    }
    return openat(AT_FDCWD, path, flags, mode);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

int stat(const char *path, struct stat *info)
{
    note(path);
    char cached[PATH_MAX];
    snprintf(cached, sizeof cached, "%s.cached", path);
    if (storage_is("stale") && fstatat(AT_FDCWD, cached, info, 0) == 0)
        return 0;
    return round_times(fstatat(AT_FDCWD, path, info, 0), info);
}

int stat64(const char *path, struct stat64 *info)
{
    return stat(path, (struct stat *)info);
}

int fstat(int descriptor, struct stat *info)
{
    return round_times(fstatat(descriptor, "", info, AT_EMPTY_PATH), info);
}

int fstat64(int descriptor, struct stat64 *info)
{
    return fstat(descriptor, (struct stat *)info);
}

void *mmap(void *address, size_t bytes, int protection, int flags, int descriptor, off_t offset)
{
    if (descriptor >= 0 && (flags & MAP_SHARED) && storage_is("private")) {
        errno = ENODEV;
        return MAP_FAILED;
    }
    void *(*next)(void *, size_t, int, int, int, off_t) =
        (void *(*)(void *, size_t, int, int, int, off_t))dlsym(RTLD_NEXT, "mmap");
    return next(address, bytes, protection, flags, descriptor, offset);
}

void *mmap64(void *address, size_t bytes, int protection, int flags, int descriptor, off64_t offset)
    __attribute__((alias("mmap")));

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#pragma GCC visibility pop
