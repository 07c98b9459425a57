/*
 * A stable sample sort over blocks. The order is worked out once, from the keys; any number of
 * arrays then follow it one at a time, so memory does not grow with the number of columns.
 */
#pragma once

#include "par/blocks.h"

#define HSLAB_BUCKET_ROWS \
    ((size_t)1 << 15)           /* their keys and working space fit a core's own cache */
#define HSLAB_MOST_BUCKETS 4096 /* dealing rows to more thrashes the cache and the TLB */

struct hslab_sort {
    struct hslab_blocks buckets;
    struct hslab_routing *routing;
    size_t rows, arrivals; /* that this rank gave, and that it has got */

    /* Private. */
    struct hslab_pool *pool;
    size_t *places;  /* by local bucket: its first row in the whole order */
    uint32_t *order; /* the order within each local bucket, one after another */
    struct hslab_buffer unsorted, sorted;
    size_t width;
};

/*
 * hslab_sort_by_key() over as many blocks as make it fastest. Word w of the key of row r is
 * keys[w * n + r], and word 0 is the most significant. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_sort_words(struct hslab_pool *pool,
                                                   struct hslab_sort **sort,
                                                   const struct hslab_world *world,
                                                   const uint64_t *keys, size_t words, size_t n,
                                                   enum hslab_ties ties, struct hslab_error *err);

/* Give each of this rank's own rows its place in the whole order. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_sort_places(struct hslab_sort *sort, uint64_t *places,
                                                    struct hslab_error *err);

/* All this rank's part of the array last carried, in order. NULL on failure. */
HSLAB_NODISCARD void *hslab_sort_take_all(struct hslab_pool *pool, struct hslab_sort *sort,
                                          struct hslab_error *err);
