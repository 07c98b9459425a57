/*
 * Preloaded into a tool, this makes one of its calls fail, or sends a signal just then.
 *
 * FAULT_CALLS   "alloc", for hslab's own allocations; or "io", for anyone's reads, writes, closes
 *               and renames of files below the current directory
 * FAULT_AT      which of them, from 1. Those that are reached by the same calls count once
 * FAULT_RANK    on which rank, or "all"
 * FAULT_SIGNAL  the number of a signal to raise in place of failing
 * FAULT_COUNT   a file in which that rank leaves how many there were
 */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define SLOTS 65536

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);
int __vasprintf_chk(char **text, int flag, const char *format, va_list arguments);

static bool allocations, files;
static long count, target, signal_number;
static void *program;
static uintptr_t program_bytes;
static char directory[PATH_MAX];
static _Thread_local bool busy;

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

__attribute__((constructor)) static void start(void)
{
    const char *calls = getenv("FAULT_CALLS"), *rank = getenv("FAULT_RANK");
    const Elf64_Phdr *segments = (void *)getauxval(AT_PHDR); /* NOLINT(performance-no-int-to-ptr) */
    Dl_info info;
    if (!calls || !rank || !strstr(program_invocation_name, "hslab-") ||
        (strcmp(rank, "all") != 0 &&
         setting("FAULT_RANK") != setting("PMI_RANK") + setting("OMPI_COMM_WORLD_RANK")) ||
        !getcwd(directory, sizeof directory) || !dladdr(segments, &info))
        return;
    backtrace(&program, 1); /* its first call allocates */
    program = info.dli_fbase;
    /* Asking dladdr() about every allocation's caller would take most of a small job's time. */
    for (size_t i = 0; i < getauxval(AT_PHNUM); i++)
        if (segments[i].p_type == PT_LOAD)
            program_bytes =
                segments[i].p_vaddr + segments[i].p_memsz -
                (((const Elf64_Ehdr *)program)->e_type == ET_EXEC ? (uintptr_t)program : 0);
    target = setting("FAULT_AT");
    signal_number = setting("FAULT_SIGNAL");
    allocations = !strcmp(calls, "alloc");
    files = !allocations;
}

__attribute__((destructor)) static void stop(void)
{
    FILE *file = program && getenv("FAULT_COUNT") ? fopen(getenv("FAULT_COUNT"), "w") : NULL;
    if (file) {
        fprintf(file, "%ld\n", count);
        fclose(file);
    }
}

static bool is_new_stack(void)
{
    static uintptr_t seen[SLOTS];
    void *frames[64];
    uintptr_t hash = 1;
    for (int i = backtrace(frames, 64); i--;)
        hash = (hash ^ (uintptr_t)frames[i]) * 0x9e3779b97f4a7c15 + (hash >> 32);
    size_t slot = (hash >> 32) % SLOTS;
    while (seen[slot] && seen[slot] != hash)
        slot = (slot + 1) % SLOTS;
    const bool known = seen[slot];
    seen[slot] = hash;
    return !known;
}

static bool strikes(int cause)
{
    if (busy || gettid() != getpid())
        return false;
    busy = true;
    const bool due = is_new_stack() && ++count == target;
    busy = false;
    if (due && signal_number)
        raise((int)signal_number);
    else if (due)
        errno = cause;
    return due && !signal_number;
}

static bool starves(const void *caller)
{
    return allocations && (uintptr_t)caller - (uintptr_t)program < program_bytes && strikes(ENOMEM);
}

/* A sanitizer's malloc() hides the one below, so a sanitized tool asks here; see test/allocate.c.
 */
EXPORT bool fault_in_allocation(void)
{
    return allocations && strikes(ENOMEM);
}

#define STARVES starves(__builtin_return_address(0))

static bool breaks(int descriptor)
{
    char link[32], path[PATH_MAX] = "";
    if (!files || descriptor <= STDERR_FILENO)
        return false;
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 &&
           !strncmp(path, directory, strlen(directory)) && strikes(EIO);
}

EXPORT void *malloc(size_t bytes)
{
    return STARVES ? NULL : __libc_malloc(bytes);
}

EXPORT void *calloc(size_t n, size_t size)
{
    return STARVES ? NULL : __libc_calloc(n, size);
}

EXPORT void *realloc(void *memory, size_t bytes)
{
    return STARVES ? NULL : __libc_realloc(memory, bytes);
}

EXPORT int posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    return STARVES || !(*memory = __libc_memalign(alignment, bytes)) ? ENOMEM : 0;
}

EXPORT int vasprintf(char **text, const char *format, va_list arguments)
{
    return STARVES ? -1 : __vasprintf_chk(text, 0, format, arguments);
}

EXPORT ssize_t read(int descriptor, void *data, size_t bytes)
{
    return breaks(descriptor) ? -1 : syscall(SYS_read, descriptor, data, bytes);
}

EXPORT ssize_t write(int descriptor, const void *data, size_t bytes)
{
    return breaks(descriptor) ? -1 : syscall(SYS_write, descriptor, data, bytes);
}

EXPORT ssize_t pread(int descriptor, void *data, size_t bytes, off_t offset)
{
    return breaks(descriptor) ? -1 : syscall(SYS_pread64, descriptor, data, bytes, offset);
}

EXPORT ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t offset)
{
    return breaks(descriptor) ? -1 : syscall(SYS_pwrite64, descriptor, data, bytes, offset);
}

EXPORT ssize_t pread64(int descriptor, void *data, size_t bytes, off64_t offset)
    __attribute__((alias("pread")));
EXPORT ssize_t pwrite64(int descriptor, const void *data, size_t bytes, off64_t offset)
    __attribute__((alias("pwrite")));

/* A close that fails reports a write that was lost, so the file is emptied too. */
EXPORT int close(int descriptor)
{
    if (!breaks(descriptor))
        return (int)syscall(SYS_close, descriptor);
    (void)!ftruncate(descriptor, 0);
    syscall(SYS_close, descriptor);
    errno = EIO;
    return -1;
}

EXPORT int rename(const char *from, const char *to)
{
    return files && strikes(EIO) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
