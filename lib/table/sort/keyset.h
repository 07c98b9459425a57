/* Numbering distinct keys in the order that they are first seen. */
#pragma once

#include "base/pool.h"

/* Zero it but for pool and words. */
struct hslab_keyset {
    struct hslab_pool *pool;
    size_t words, count;
    uint64_t *keys; /* by number, then word */

    /* Private: a hash table of numbers plus one. */
    struct hslab_buffer slots;
};

/* Give the number of each of n keys. Word w of key i is keys[w * n + i]. */
HSLAB_NODISCARD enum hslab_status hslab_keyset_number(struct hslab_keyset *set, uint32_t *numbers,
                                                      const uint64_t *keys, size_t n,
                                                      struct hslab_error *err);
