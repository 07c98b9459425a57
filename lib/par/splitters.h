/*
 * Dividing keys into buckets of about equal size. A splitter is the key at which one bucket ends
 * and the next begins. Sample all the rows, choose the splitters, and then classify the rows.
 *
 * Samples and splitters have one word more than a key, which breaks ties. With HSLAB_TIES_SPREAD it
 * is the row's global number, so that equal keys can fall in different buckets. Otherwise it is 0.
 */
#pragma once

#include "par/collective.h"

/* The keys of some consecutive rows. */
struct hslab_keys {
    const uint64_t *const *words; /* words[w][row], where word 0 is the most significant */
    size_t word_count;
    size_t first_row; /* the global number of the first row, counting through the ranks */
    size_t n;         /* the number of rows */
    enum hslab_ties ties;
};

/* Set the first five members, with the same numbers on every rank, and zero the rest. */
struct hslab_splitters {
    struct hslab_pool *pool;
    size_t rows; /* on all ranks together */
    size_t buckets;
    size_t word_count;   /* of a key */
    size_t most_samples; /* to aim for on all ranks together, or 0 for the usual limit */

    uint64_t *samples; /* this rank's, with word_count + 1 words each */
    size_t sample_count;
    size_t count;      /* of splitters: buckets - 1, or 0 if there are no samples */
    size_t padded;     /* the first power of two above count */
    uint64_t *whole;   /* word_count + 1 words each; splitter s is the lowest key of bucket s + 1 */
    uint64_t *leading; /* the first word of each splitter, then UINT64_MAX up to 2 * padded */

    /* The range of those first words is cut into equal cells, which shortens the searches. */
    size_t cell_shift;     /* a cell has 2 to this power of words */
    uint32_t *cell_starts; /* by cell: how many splitters are in the cells before it */
    size_t window;         /* the first power of two above the most splitters in a cell */
};

/* Take the samples that lie in some rows. Pass each of this rank's rows once, in order. */
HSLAB_NODISCARD enum hslab_status hslab_splitters_sample(struct hslab_splitters *splitters,
                                                         const struct hslab_keys *keys,
                                                         struct hslab_error *err);

/* Choose the splitters from all the ranks' samples. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_splitters_choose(struct hslab_splitters *splitters,
                                                         const struct hslab_world *world,
                                                         struct hslab_error *err);

/* Set buckets[i] to the bucket of each row i of keys. */
HSLAB_NODISCARD enum hslab_status hslab_splitters_classify(const struct hslab_splitters *splitters,
                                                           const struct hslab_keys *keys,
                                                           uint32_t *buckets, size_t threads,
                                                           struct hslab_error *err);
