/*
 * Pools own memory and other resources, and release them together, newest first.
 *
 * A function that takes a pool puts its results there, and leaves whatever it had made there when
 * it fails. For its own needs it declares
 *
 *     HSLAB_SCOPED struct hslab_pool local = {0};
 *
 * which is released on every return: that is its one clean-up path. A pool serves one thread.
 */
#pragma once

#include "base/error.h"
#include "base/size.h"

#define HSLAB_SCOPED __attribute__((cleanup(hslab_pool_release)))

/* Have the pool call release(object). On failure it is called at once. */
HSLAB_NODISCARD enum hslab_status hslab_defer(struct hslab_pool *pool, void (*release)(void *),
                                              void *object, struct hslab_error *err);

/* An empty pool that is released with its parent at the latest. NULL on failure. */
HSLAB_NODISCARD struct hslab_pool *hslab_subpool(struct hslab_pool *parent,
                                                 struct hslab_error *err);

/* For bulk data: not zeroed, aligned for any vector, and on huge pages when large. */
HSLAB_NODISCARD void *hslab_alloc_bulk(struct hslab_pool *pool, size_t count, size_t size,
                                       struct hslab_error *err);

/*
 * Make room for one more item after the first count of an array that started as NULL and has only
 * grown through this call. Returns the array, perhaps moved, with item count zeroed.
 */
HSLAB_NODISCARD void *hslab_grow(struct hslab_pool *pool, void *items, size_t count, size_t size,
                                 struct hslab_error *err);

HSLAB_PRINTF(3, 4)
HSLAB_NODISCARD char *hslab_format(struct hslab_pool *pool, struct hslab_error *err,
                                   const char *format, ...);

/* The same calls as statuses, assigning to a typed pointer. */
#define HSLAB_CHECK_POINTER(pointer) ((pointer) ? HSLAB_OK : HSLAB_FAILED)
#define HSLAB_NEW(pool, pointer, count, err) \
    HSLAB_CHECK_POINTER((pointer) = hslab_alloc(pool, count, sizeof *(pointer), err))
#define HSLAB_BULK(pool, pointer, count, err) \
    HSLAB_CHECK_POINTER((pointer) = hslab_alloc_bulk(pool, count, sizeof *(pointer), err))
#define HSLAB_GROW(pool, pointer, count, err) \
    HSLAB_CHECK_POINTER((pointer) = hslab_grow(pool, pointer, count, sizeof *(pointer), err))
#define HSLAB_FORMAT(pool, pointer, err, ...) \
    HSLAB_CHECK_POINTER((pointer) = hslab_format(pool, err, __VA_ARGS__))

/* Bulk memory that is reused from call to call. Zero it to start. */
struct hslab_buffer {
    struct hslab_pool *pool;
    void *data;
    size_t bytes;
};

/* Make buffer->data hold at least bytes. Its contents are lost if it has to grow. */
HSLAB_NODISCARD enum hslab_status hslab_reserve(struct hslab_pool *pool,
                                                struct hslab_buffer *buffer, size_t bytes,
                                                struct hslab_error *err);
