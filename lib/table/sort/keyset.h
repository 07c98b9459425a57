/* A set of keys, which numbers the distinct ones from 0 in the order that they are first seen. */
#pragma once

#include "base/pool.h"

/* To start, set pool and words, and zero the rest. */
struct hslab_keyset {
    struct hslab_pool *pool;
    size_t words;   /* the 64-bit words in each key */
    size_t count;   /* the distinct keys so far */
    uint64_t *keys; /* word w of the key numbered k is keys[k * words + w] */

    /* Private: a hash table of uint32_t. A slot holds a key's number plus one, or 0 if empty. */
    struct hslab_buffer slots;
};

/*
 * Set numbers[i] to the number of each of n keys, adding those that are new. Word w of key i is
 * keys[w * n + i].
 */
HSLAB_NODISCARD enum hslab_status hslab_keyset_number(struct hslab_keyset *set, uint32_t *numbers,
                                                      const uint64_t *keys, size_t n,
                                                      struct hslab_error *err);

/* The same, but it adds no key, so threads can share the set. Returns whether all were found. */
bool hslab_keyset_find(const struct hslab_keyset *set, uint32_t *numbers, const uint64_t *keys,
                       size_t n);
