/* Dividing keys into buckets of about equal size, from a sample of them. */
#pragma once

#include "par/collective.h"

/* Consecutive rows' keys. With HSLAB_TIES_SPREAD, a row's global number is its last word. */
struct hslab_keys {
    const uint64_t *const *words; /* an array for each, the most significant first */
    size_t word_count, first_row, n;
    enum hslab_ties ties;
};

/* Set the first four members, with the same numbers on every rank, and zero the rest. */
struct hslab_splitters {
    struct hslab_pool *pool;
    size_t rows, buckets, word_count;

    uint64_t *samples;
    size_t sample_count;
    size_t count, padded; /* padded is a power of two above count */
    uint64_t *whole;      /* splitter s, with word_count + 1 words, is the lowest of bucket s + 1 */
    uint64_t *leading;    /* the first word of each, then UINT64_MAX */
};

/* Take the samples that lie in some rows. Each row is offered once, in order. */
HSLAB_NODISCARD enum hslab_status hslab_splitters_sample(struct hslab_splitters *splitters,
                                                         const struct hslab_keys *keys,
                                                         struct hslab_error *err);

/* Choose the splitters from all the ranks' samples. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_splitters_choose(struct hslab_splitters *splitters,
                                                         const struct hslab_world *world,
                                                         struct hslab_error *err);

void hslab_splitters_classify(const struct hslab_splitters *splitters,
                              const struct hslab_keys *keys, uint32_t *buckets);
