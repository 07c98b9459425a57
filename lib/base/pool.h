/*
 * A pool owns memory and other resources, and releases them together, newest first. Nothing that is
 * in a pool is freed singly, so a function can return at any point without cleaning up.
 *
 * A function that takes a pool puts its results there. If it fails, what it had already allocated
 * stays in that pool until the caller releases it. For temporary memory a function declares a pool
 * of its own with HSLAB_SCOPED, which is released on every return:
 *
 *     enum hslab_status smooth(struct hslab_pool *pool, double **result, const double *values,
 *                              size_t n, struct hslab_error *err)
 *     {
 *         HSLAB_SCOPED struct hslab_pool local = {0};
 *         double *weights;
 *         if (HSLAB_NEW(&local, weights, n, err) ||  // freed when smooth() returns
 *             HSLAB_NEW(pool, *result, n, err))      // freed when the caller releases pool
 *             return HSLAB_FAILED;
 *         ...
 *         return HSLAB_OK;
 *     }
 *
 * A pool is for one thread at a time. struct hslab_pool, hslab_pool_release() and hslab_alloc() are
 * public, and so are declared in hslab.h.
 */
#pragma once

#include "base/error.h"
#include "base/size.h"

/* Marks a local pool, which is then released when it goes out of scope. */
#define HSLAB_SCOPED __attribute__((cleanup(hslab_pool_release)))

/*
 * Have the pool call release(object) when it is released, as for an open file. If this call fails,
 * release(object) is called at once.
 */
HSLAB_NODISCARD enum hslab_status hslab_defer(struct hslab_pool *pool, void (*release)(void *),
                                              void *object, struct hslab_error *err);

/*
 * A new, empty pool, which can be released and refilled any number of times, and is released with
 * its parent at the latest. NULL on failure.
 */
HSLAB_NODISCARD struct hslab_pool *hslab_subpool(struct hslab_pool *parent,
                                                 struct hslab_error *err);

/*
 * Room for count items of bulk data. Unlike that of hslab_alloc() it is not zeroed. It is aligned
 * for any vector, and on huge pages when large. NULL on failure.
 */
HSLAB_NODISCARD void *hslab_alloc_bulk(struct hslab_pool *pool, size_t count, size_t size,
                                       struct hslab_error *err);

/*
 * Make room for one more item after the first count of an array that started as NULL and has only
 * grown through this call. Returns the array, perhaps moved, with items[count] zeroed, or NULL on
 * failure. The caller keeps the count:
 *
 *     if (HSLAB_GROW(pool, list->items, list->count, err))
 *         return HSLAB_FAILED;
 *     list->items[list->count++] = item;
 */
HSLAB_NODISCARD void *hslab_grow(struct hslab_pool *pool, void *items, size_t count, size_t size,
                                 struct hslab_error *err);

/* A new string in the pool, formatted as by printf(). NULL on failure. */
HSLAB_PRINTF(3, 4)
HSLAB_NODISCARD char *hslab_format(struct hslab_pool *pool, struct hslab_error *err,
                                   const char *format, ...);

/* The status of a call that returns NULL on failure. */
#define HSLAB_CHECK_POINTER(pointer) ((pointer) ? HSLAB_OK : HSLAB_FAILED)

/*
 * The usual way to call hslab_alloc(), hslab_alloc_bulk(), hslab_grow() and hslab_format(). Each
 * macro assigns to pointer, takes the size of an item from its type, and has a status as its value.
 */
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
    struct hslab_pool *pool; /* a subpool that holds only data, so that data can be replaced */
    void *data;
    size_t bytes; /* the capacity of data */
};

/* Make buffer->data hold at least the given bytes. Its contents are lost if it has to grow. */
HSLAB_NODISCARD enum hslab_status hslab_reserve(struct hslab_pool *pool,
                                                struct hslab_buffer *buffer, size_t bytes,
                                                struct hslab_error *err);
