/*
 * Lets shims/faults.c make allocations fail in a sanitized build, where a preloaded malloc() is
 * never called. With WRAP_ALLOCATIONS=1, the linker sends the tools' own allocations through here.
 */
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

/* NULL unless the shim is preloaded. */
bool fault_in_allocation(void) __attribute__((weak, visibility("default")));

static bool fails(void)
{
    return fault_in_allocation && fault_in_allocation();
}

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the linker's names. */
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t bytes);
int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);

void *__wrap_malloc(size_t bytes)
{
    return fails() ? NULL : __real_malloc(bytes);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t bytes)
{
    return fails() ? NULL : __real_realloc(memory, bytes);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    return fails() ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
}
/* NOLINTEND(bugprone-reserved-identifier) */
