/*
 * A stable sample sort over the ranks. Rows are routed to buckets, which are blocks that cover
 * ascending ranges of keys, and each bucket is then sorted in memory. The order is worked out once,
 * from the keys; any number of arrays then follow it one at a time, so memory does not grow with
 * the number of columns. The main functions are public: see hslab.h and hslab_sort_by_key(3).
 */
#pragma once

#include "par/blocks.h"

/* The preferred size of a bucket: its keys and working space then fit a core's own cache. */
#define HSLAB_BUCKET_ROWS ((size_t)1 << 15)

/* Scattering rows to more buckets than this thrashes the cache and the TLB. */
#define HSLAB_MOST_BUCKETS 4096

struct hslab_sort {
    struct hslab_blocks buckets;
    struct hslab_routing *routing; /* takes each row to its bucket */
    size_t rows;                   /* how many rows this rank gave */
    size_t arrivals;               /* how many rows are in this rank's buckets */
    size_t *places; /* by local bucket, then the end: its first row in the whole order */
    size_t threads; /* that suit this rank's buckets */

    /* Private. */
    struct hslab_pool *pool;
    uint32_t *order; /* for each local bucket in turn: its rows in order, as indices of arrival */
    struct hslab_buffer *unsorted; /* by thread: the rows of a bucket as they arrived */
    struct hslab_buffer sorted;    /* what hslab_sort_take() gives */
    size_t width;                  /* bytes in a row of the array last carried */
};

/*
 * Like hslab_sort_by_key(), but this chooses the buckets itself, for speed. Word w of the key of
 * row r is keys[w * n + r], and word 0 is the most significant. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_sort_words(struct hslab_pool *pool,
                                                   struct hslab_sort **sort,
                                                   const struct hslab_world *world,
                                                   const uint64_t *keys, size_t words, size_t n,
                                                   enum hslab_ties ties, struct hslab_error *err);

/* Set places[r] to the place in the whole order of each row r that this rank gave. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_sort_places(struct hslab_sort *sort, uint64_t *places,
                                                    struct hslab_error *err);

/*
 * Copy the rows of this rank's i-th bucket to out, in order. They are those of the array last given
 * to hslab_sort_carry(), or before that the words of the keys. A task can call this, with a thread
 * below sort->threads.
 */
HSLAB_NODISCARD enum hslab_status hslab_sort_copy(const struct hslab_sort *sort, size_t i,
                                                  size_t thread, void *out,
                                                  struct hslab_error *err);

/* The same for all this rank's buckets, as a copy in pool. NULL on failure. */
HSLAB_NODISCARD void *hslab_sort_take_all(struct hslab_pool *pool, struct hslab_sort *sort,
                                          struct hslab_error *err);
