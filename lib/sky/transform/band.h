/*
 * The phases of a band of consecutive ring pairs, on their way between the two steps of a
 * transform.
 *
 * Pair i of a band belongs to rank i % ranks, and an order m to rank m % ranks. Each rank keeps the
 * phases in two arrangements: those of its pairs, for the Fourier step, and those of its m, for the
 * Legendre step. Both have a span for every rank, which holds phases by pair, then by m, then by
 * column. hslab_exchange_spans() turns one arrangement into the other.
 */
#pragma once

#include "par/collective.h"

struct hslab_band {
    const struct hslab_world *world;
    size_t most_pairs;
    struct hslab_range pairs; /* those of the current band */

    struct hslab_span *pair_spans;  /* by rank: the phases of my pairs for that rank's m */
    struct hslab_span *order_spans; /* by rank: the phases of that rank's pairs for my m */
    double **phases_by_pair;        /* by pair of the band: its phases for my first m */

    /* Private. */
    struct hslab_buffer pair_phases, order_phases; /* what the spans point into */
    size_t *pair_offsets; /* by my pair, then by rank: doubles into that rank's span */
};

/* The pairs in every band but the last. */
size_t hslab_pairs_per_band(size_t nside, size_t ranks);

HSLAB_NODISCARD enum hslab_status hslab_band_create(struct hslab_pool *pool,
                                                    struct hslab_band *band,
                                                    const struct hslab_world *world, size_t nside,
                                                    struct hslab_error *err);

/* Make room for the phases of any band, with the given number of doubles for each pair and m. */
HSLAB_NODISCARD enum hslab_status hslab_band_reserve(struct hslab_pool *pool,
                                                     struct hslab_band *band, size_t mmax,
                                                     size_t columns, struct hslab_error *err);

/* Move to a range of pairs. Pair p of the sphere has phases only for m up to last_m[p]. */
void hslab_band_lay_out(struct hslab_band *band, struct hslab_range pairs, const size_t *last_m,
                        size_t columns);

/* For pair i of the band, which is mine: set by_rank to where its phases for each rank's m start.
 */
void hslab_band_find_pair(const struct hslab_band *band, size_t i, double **by_rank);
