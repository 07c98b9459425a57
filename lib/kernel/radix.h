/*
 * Stable sorting in memory. Values of any type are first turned into keys: one or more unsigned
 * 64-bit words, which compare in the same order as the values.
 */
#pragma once

#include "base/pool.h"
#include "base/type.h"

/* How many words the key of one value of this type has. */
static inline size_t hslab_key_words(struct hslab_type type)
{
    return hslab_ceil_div(type.size, sizeof(uint64_t));
}

/*
 * Write one word of the keys of n values that lie stride bytes apart. Keys order as numpy orders
 * the values: both zeros are equal, NaNs are equal and last, and strings compare byte by byte.
 */
void hslab_make_keys(uint64_t *keys, size_t word, const void *values, size_t stride, size_t n,
                     struct hslab_type type);

/* Turn a key back into a value. Here the words of the one key are consecutive. */
void hslab_key_value(void *value, const uint64_t *key, struct hslab_type type);

/* Working memory for sorts of up to capacity rows. */
struct hslab_radix;

HSLAB_NODISCARD enum hslab_status hslab_radix_create(struct hslab_pool *pool,
                                                     struct hslab_radix **radix, size_t capacity,
                                                     struct hslab_error *err);

/*
 * Sort n rows: set order[i] to the row that belongs at place i. Word w of row r is keys[w * n + r],
 * and word 0 is the most significant.
 */
void hslab_radix_order(struct hslab_radix *radix, uint32_t *order, const uint64_t *keys,
                       size_t words, size_t n);
