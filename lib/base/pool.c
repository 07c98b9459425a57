#include "base/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * HSLAB_MIB)
#define VECTOR_ALIGNMENT 64
#define FIRST_CAPACITY 8

/* Slack around an array would hide overruns from AddressSanitizer. */
#ifdef __SANITIZE_ADDRESS__
#define MAY_HAVE_SLACK false
#else
#define MAY_HAVE_SLACK true
#endif

/* A pool is a linked list of the things that it has to release, newest first. */
struct hslab_pool_entry {
    struct hslab_pool_entry *older;
    void (*release)(void *);
    void *object;
};

/* Lies just before the items of an array that hslab_grow() manages, in the same allocation. */
struct array_header {
    _Alignas(max_align_t) struct hslab_pool_entry *entry; /* to update when the array moves */
    size_t capacity;                                      /* in items */
};

/* Describe and record a failed allocation. Returns NULL, for the caller to pass on. */
static void *out_of_memory(size_t bytes, struct hslab_error *err)
{
    hslab_error_set(err, HSLAB_FAULT, "out of memory: cannot allocate %zu bytes", bytes);
    hslab_fault_note(err);
    return NULL;
}

void hslab_pool_release(struct hslab_pool *pool)
{
    while (pool->newest) {
        struct hslab_pool_entry *entry = pool->newest;
        pool->newest = entry->older;
        entry->release(entry->object);
        free(entry);
    }
}

enum hslab_status hslab_defer(struct hslab_pool *pool, void (*release)(void *), void *object,
                              struct hslab_error *err)
{
    struct hslab_pool_entry *entry = malloc(sizeof *entry);
    if (!entry) {
        release(object);
        out_of_memory(sizeof *entry, err);
        return HSLAB_FAILED;
    }
    *entry = (struct hslab_pool_entry){.older = pool->newest, .release = release, .object = object};
    pool->newest = entry;
    return HSLAB_OK;
}

/* Have the pool free memory that came from malloc(). Returns the memory, or NULL on failure. */
static void *give_to_pool(struct hslab_pool *pool, void *memory, struct hslab_error *err)
{
    if (hslab_defer(pool, free, memory, err))
        return NULL;
    return memory;
}

static void release_subpool(void *pool)
{
    hslab_pool_release(pool);
}

struct hslab_pool *hslab_subpool(struct hslab_pool *parent, struct hslab_error *err)
{
    struct hslab_pool *pool;
    if (HSLAB_NEW(parent, pool, 1, err) || hslab_defer(parent, release_subpool, pool, err))
        return NULL;
    return pool;
}

/* The bytes to allocate for count items. It is never 0, so that NULL always means failure. */
static size_t bytes_for(size_t count, size_t size)
{
    return hslab_max(hslab_saturating_product(count, size), 1);
}

void *hslab_alloc(struct hslab_pool *pool, size_t count, size_t size, struct hslab_error *err)
{
    const size_t bytes = bytes_for(count, size);
    if (bytes > PTRDIFF_MAX)
        return out_of_memory(bytes, err);

    void *memory = calloc(1, bytes);
    if (!memory)
        return out_of_memory(bytes, err);
    return give_to_pool(pool, memory, err);
}

/*
 * glibc's posix_memalign() needs a free block that is larger than the one it gives, so it may never
 * reuse a block that it gave before, and a loop then grows without bound. malloc() does reuse them.
 */
static void *alloc_with_slack(struct hslab_pool *pool, size_t bytes, struct hslab_error *err)
{
    char *memory = malloc(bytes + VECTOR_ALIGNMENT);
    if (!memory)
        return out_of_memory(bytes, err);
    if (!give_to_pool(pool, memory, err))
        return NULL;
    return memory + (VECTOR_ALIGNMENT - (uintptr_t)memory % VECTOR_ALIGNMENT);
}

void *hslab_alloc_bulk(struct hslab_pool *pool, size_t count, size_t size, struct hslab_error *err)
{
    const size_t bytes = bytes_for(count, size);
    if (bytes > PTRDIFF_MAX)
        return out_of_memory(bytes, err);

    const bool huge = bytes >= HUGE_PAGE;
    if (!huge && MAY_HAVE_SLACK)
        return alloc_with_slack(pool, bytes, err);

    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : VECTOR_ALIGNMENT, bytes) != 0)
        return out_of_memory(bytes, err);
    if (huge)
        madvise(memory, bytes, MADV_HUGEPAGE); /* only advice: small pages work too */
    return give_to_pool(pool, memory, err);
}

/* A new growing array with items of size bytes. NULL on failure. */
static struct array_header *start_array(struct hslab_pool *pool, size_t size,
                                        struct hslab_error *err)
{
    struct array_header *header = hslab_alloc(pool, 1, sizeof *header + FIRST_CAPACITY * size, err);
    if (!header)
        return NULL;
    *header = (struct array_header){.entry = pool->newest, .capacity = FIRST_CAPACITY};
    return header;
}

/* Double the capacity of an array, which may move. On failure it returns NULL and the array stays.
 */
static struct array_header *double_array(struct array_header *header, size_t size,
                                         struct hslab_error *err)
{
    const size_t capacity = 2 * header->capacity;
    const size_t bytes =
        hslab_saturating_sum(sizeof *header, hslab_saturating_product(capacity, size));
    struct array_header *moved = realloc(header, bytes);
    if (!moved)
        return out_of_memory(bytes, err);
    moved->entry->object = moved;
    moved->capacity = capacity;
    return moved;
}

void *hslab_grow(struct hslab_pool *pool, void *items, size_t count, size_t size,
                 struct hslab_error *err)
{
    struct array_header *header = items ? (struct array_header *)items - 1 : NULL;
    if (!header)
        header = start_array(pool, size, err);
    else if (count == header->capacity)
        header = double_array(header, size, err);
    if (!header)
        return NULL;

    char *grown = (char *)(header + 1);
    memset(grown + count * size, 0, size);
    return grown;
}

char *hslab_format(struct hslab_pool *pool, struct hslab_error *err, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    const int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0)
        return out_of_memory(strlen(format), err); /* the true size is not known */
    return give_to_pool(pool, text, err);
}

enum hslab_status hslab_reserve(struct hslab_pool *pool, struct hslab_buffer *buffer, size_t bytes,
                                struct hslab_error *err)
{
    if (buffer->data && bytes <= buffer->bytes)
        return HSLAB_OK;

    if (!buffer->pool) {
        buffer->pool = hslab_subpool(pool, err);
        if (!buffer->pool)
            return HSLAB_FAILED;
    }

    hslab_pool_release(buffer->pool); /* free the old memory before taking the new */
    buffer->bytes = bytes;
    buffer->data = hslab_alloc_bulk(buffer->pool, bytes, 1, err);
    return buffer->data ? HSLAB_OK : HSLAB_FAILED;
}
