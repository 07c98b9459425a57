#include "base/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * HSLAB_MIB)
#define VECTOR_ALIGNMENT 64
#define FIRST_CAPACITY 8

struct hslab_pool_entry {
    struct hslab_pool_entry *older;
    void (*release)(void *);
    void *object;
};

/* Precedes the items of a growing array, so that its entry can follow it when it moves. */
struct growth {
    _Alignas(max_align_t) struct hslab_pool_entry *entry;
    size_t capacity;
};

static void *exhausted(size_t bytes, struct hslab_error *err)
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
        exhausted(sizeof *entry, err);
        return HSLAB_FAILED;
    }
    *entry = (struct hslab_pool_entry){pool->newest, release, object};
    pool->newest = entry;
    return HSLAB_OK;
}

static void *adopt(struct hslab_pool *pool, void *memory, size_t bytes, struct hslab_error *err)
{
    if (!memory)
        return exhausted(bytes, err);
    return hslab_defer(pool, free, memory, err) ? NULL : memory;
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

void *hslab_alloc(struct hslab_pool *pool, size_t count, size_t size, struct hslab_error *err)
{
    const size_t bytes = hslab_max(hslab_saturating_product(count, size), 1);
    return adopt(pool, bytes <= PTRDIFF_MAX ? calloc(1, bytes) : NULL, bytes, err);
}

void *hslab_alloc_bulk(struct hslab_pool *pool, size_t count, size_t size, struct hslab_error *err)
{
    const size_t bytes = hslab_max(hslab_saturating_product(count, size), 1);
    const bool huge = bytes >= HUGE_PAGE;
    void *memory = NULL;
    if (bytes > PTRDIFF_MAX || posix_memalign(&memory, huge ? HUGE_PAGE : VECTOR_ALIGNMENT, bytes))
        return exhausted(bytes, err);
    if (huge)
        madvise(memory, bytes, MADV_HUGEPAGE); /* only advice: small pages work too */
    return adopt(pool, memory, bytes, err);
}

void *hslab_grow(struct hslab_pool *pool, void *items, size_t count, size_t size,
                 struct hslab_error *err)
{
    struct growth *head = items ? (struct growth *)items - 1 : NULL;
    if (!head) {
        head = hslab_alloc(pool, 1, sizeof *head + FIRST_CAPACITY * size, err);
        if (!head)
            return NULL;
        *head = (struct growth){pool->newest, FIRST_CAPACITY};
    } else if (count == head->capacity) {
        const size_t bytes =
            hslab_saturating_sum(sizeof *head, hslab_saturating_product(2 * count, size));
        head = realloc(head, bytes);
        if (!head)
            return exhausted(bytes, err);
        head->entry->object = head;
        head->capacity = 2 * count;
    }
    memset((char *)(head + 1) + count * size, 0, size);
    return head + 1;
}

char *hslab_format(struct hslab_pool *pool, struct hslab_error *err, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    const int length = vasprintf(&text, format, args);
    va_end(args);
    return adopt(pool, length < 0 ? NULL : text, strlen(format), err);
}

enum hslab_status hslab_reserve(struct hslab_pool *pool, struct hslab_buffer *buffer, size_t bytes,
                                struct hslab_error *err)
{
    if (buffer->data && bytes <= buffer->bytes)
        return HSLAB_OK;
    if (!buffer->pool && !(buffer->pool = hslab_subpool(pool, err)))
        return HSLAB_FAILED;
    hslab_pool_release(buffer->pool);
    buffer->bytes = bytes;
    return HSLAB_CHECK_POINTER(buffer->data = hslab_alloc_bulk(buffer->pool, bytes, 1, err));
}
