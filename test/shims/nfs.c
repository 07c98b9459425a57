/*
 * Preloaded into a tool, this makes every directory look like one on NFS, with each rank on a node
 * of its own.
 *
 * Linux's client sends whole cached pages, unless a lock is held or the file has O_DSYNC. So here
 * such a write, by any rank but 0, blanks what precedes it on its page when the tool ends.
 *
 * NFS_LOCKS   "none", as with no lock daemon; or "local", for locks that no other process sees
 * NFS_LOG     a file that gets a line "RANK CALL NAME" for each fsync, rename and rmdir, for each
 *             name that was looked for in vain ("missed"), and for each write ("write BYTES")
 * NFS_HOLD    a name. A rename makes NAME.waiting, and then waits until there is a NAME.go
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

enum { NFS_MAGIC = 0x6969, PAGE = 4096, DESCRIPTORS = 1024, HOLD_MILLISECONDS = 60000 };

static struct descriptor {
    bool locked;
    off_t exposed; /* the start of the first unprotected write within a page, or 0 */
} descriptors[DESCRIPTORS];

static struct descriptor *state_of(int descriptor)
{
    static struct descriptor untracked;
    return descriptor >= 0 && descriptor < DESCRIPTORS ? &descriptors[descriptor] : &untracked;
}

static long rank(void)
{
    const char *text = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("OMPI_COMM_WORLD_RANK");
    return text ? strtol(text, NULL, 10) : 0;
}

static int open_directly(const char *path, int flags, mode_t mode)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

static void record(const char *call, const char *path)
{
    const char *log = getenv("NFS_LOG");
    if (!log)
        return;
    const int cause = errno;
    const char *slash = strrchr(path, '/');
    const int descriptor = open_directly(log, O_WRONLY | O_APPEND | O_CREAT, 0666);
    dprintf(descriptor, "%ld %s %s\n", rank(), call, slash ? slash + 1 : path);
    syscall(SYS_close, descriptor);
    errno = cause;
}

/* Pass on the result of a call that looked for a name. */
static long looked_for(const char *path, long result)
{
    if (result < 0 && errno == ENOENT)
        record("missed", path);
    return result;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORT int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);
    return (int)looked_for(path, open_directly(path, flags, mode));
}

EXPORT int stat(const char *path, struct stat *info)
{
    return (int)looked_for(path, fstatat(AT_FDCWD, path, info, 0));
}

EXPORT int access(const char *path, int mode)
{
    return (int)looked_for(path, faccessat(AT_FDCWD, path, mode, 0));
}

EXPORT ssize_t readlink(const char *path, char *target, size_t size)
{
    return looked_for(path, readlinkat(AT_FDCWD, path, target, size));
}

EXPORT int statfs(const char *path, struct statfs *info)
{
    const int result = (int)syscall(SYS_statfs, path, info);
    info->f_type = NFS_MAGIC;
    return result;
}

EXPORT int fstatfs(int descriptor, struct statfs *info)
{
    const int result = (int)syscall(SYS_fstatfs, descriptor, info);
    info->f_type = NFS_MAGIC;
    return result;
}

EXPORT int fcntl(int descriptor, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    struct flock *lock = va_arg(arguments, void *);
    va_end(arguments);

    const bool sets = command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK;
    const bool asks = command == F_GETLK || command == F_OFD_GETLK;
    const char *locks = sets || asks ? getenv("NFS_LOCKS") : NULL;
    if (locks && strcmp(locks, "none") == 0) {
        errno = ENOLCK;
        return -1;
    }
    if (sets)
        state_of(descriptor)->locked = lock->l_type != F_UNLCK;
    if (!locks)
        return (int)syscall(SYS_fcntl, descriptor, command, lock);
    if (asks)
        lock->l_type = F_UNLCK;
    return 0;
}

EXPORT ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t offset)
{
    char text[32];
    snprintf(text, sizeof text, "%zu", bytes);
    record("write", text);

    struct descriptor *state = state_of(descriptor);
    const bool protected = state->locked || (syscall(SYS_fcntl, descriptor, F_GETFL) & O_DSYNC);
    if (!protected && rank() != 0 && state->exposed == 0 && offset % PAGE != 0)
        state->exposed = offset;
    return syscall(SYS_pwrite64, descriptor, data, bytes, offset);
}

EXPORT int close(int descriptor)
{
    struct descriptor *state = state_of(descriptor);
    if (state->exposed > 0)
        return 0; /* it stays open for MPI_Finalize() */
    *state = (struct descriptor){0};
    return (int)syscall(SYS_close, descriptor);
}

/* By now the other ranks have written, so the stale pages are sure to land on their bytes. */
EXPORT int MPI_Finalize(void)
{
    static const char blank[PAGE];
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++) {
        const off_t exposed = descriptors[descriptor].exposed;
        const off_t before = exposed % PAGE;
        if (before > 0)
            syscall(SYS_pwrite64, descriptor, blank, before, exposed - before);
    }
    return PMPI_Finalize();
}

EXPORT int fsync(int descriptor)
{
    char link[32];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlinkat(AT_FDCWD, link, path, sizeof path - 1) > 0)
        record("fsync", path);
    return 0;
}

EXPORT int rmdir(const char *path)
{
    const int result = unlinkat(AT_FDCWD, path, AT_REMOVEDIR);
    if (result == 0)
        record("rmdir", path);
    return result;
}

static void hold(const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.waiting", name);
    syscall(SYS_close, open_directly(path, O_WRONLY | O_CREAT, 0666));
    snprintf(path, sizeof path, "%s.go", name);
    for (int i = 0; i < HOLD_MILLISECONDS && faccessat(AT_FDCWD, path, F_OK, 0) != 0; i++)
        usleep(1000);
}

EXPORT int rename(const char *from, const char *to)
{
    if (getenv("NFS_HOLD"))
        hold(getenv("NFS_HOLD"));
    record("rename", to);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

EXPORT int open64(const char *path, int flags, ...) __attribute__((alias("open")));
EXPORT int fcntl64(int descriptor, int command, ...) __attribute__((alias("fcntl")));
EXPORT ssize_t pwrite64(int descriptor, const void *data, size_t bytes, off64_t offset)
    __attribute__((alias("pwrite")));

EXPORT int stat64(const char *path, struct stat64 *info)
{
    return (int)looked_for(path, fstatat64(AT_FDCWD, path, info, 0));
}

EXPORT int statfs64(const char *path, struct statfs64 *info)
{
    return statfs(path, (struct statfs *)info);
}

EXPORT int fstatfs64(int descriptor, struct statfs64 *info)
{
    return fstatfs(descriptor, (struct statfs *)info);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
