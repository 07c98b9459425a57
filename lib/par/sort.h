/*
 * A stable sample sort over ranks. Rows go to buckets, which are blocks in order of key and small
 * enough to be sorted in cache. The order is worked out once, from the keys; any number of arrays
 * then follow it one at a time, so memory does not grow with the number of columns.
 */
#pragma once

#include "par/routing.h"

enum hslab_ties {
    HSLAB_TIES_TOGETHER, /* every copy of a key is in one bucket, for matching */
    HSLAB_TIES_SPREAD    /* equal keys may span buckets, which keeps them balanced */
};

struct hslab_sort {
    struct hslab_blocks buckets;

    /* Private. */
    struct hslab_pool *pool;
    struct hslab_routing *routing;
    size_t *places;  /* by local bucket: its first row in the whole order */
    uint32_t *order; /* the order within each local bucket, one after another */
    struct hslab_buffer unsorted, sorted;
    size_t width;
};

/* A bucket's part of the array last carried. data lasts until the next call. */
struct hslab_sorted {
    const void *data;
    size_t first, count;
};

/*
 * Order the rows of all ranks by key, then by rank, then by row. Word w of the key of row r is
 * keys[w * n + r], and word 0 is the most significant. *sort must not move afterwards. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_sort_by_key(struct hslab_pool *pool,
                                                    struct hslab_sort *sort,
                                                    const struct hslab_world *world,
                                                    const uint64_t *keys, size_t words, size_t n,
                                                    enum hslab_ties ties, struct hslab_error *err);

/* Send an array with width bytes for each row after its keys. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_sort_carry(struct hslab_sort *sort, const void *rows,
                                                   size_t width, struct hslab_error *err);

/* The rows of one of this rank's buckets, in order. */
struct hslab_sorted hslab_sort_take(struct hslab_sort *sort, size_t bucket);
