/* Merging the sets of keys that the ranks have found, by a sort that brings equal keys together. */
#pragma once

#include "par/sort.h"
#include "table/sort/keyset.h"

struct hslab_merged_keys {
    /* This rank's part of the distinct keys of all the ranks, in order; laid out as in a set. */
    uint64_t *keys;
    size_t count;

    /* A sort with a row for each key of a set, and which of those keys each of its arrivals is. */
    struct hslab_sort *sort;
    uint32_t *targets;
};

/* The merged keys are in the set's pool, and all else is in pool. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_merge_keys(struct hslab_pool *pool,
                                                   struct hslab_merged_keys *merged,
                                                   const struct hslab_world *world,
                                                   const struct hslab_keyset *set,
                                                   struct hslab_error *err);
