/* Getting every set's coefficients, and its masks', into the memory of the gang that holds it. */
#pragma once

#include "sky/analysis/prepare.h"

#define HSLAB_DEFAULT SIZE_MAX

struct hslab_analysis_params {
    size_t lmax, mmax; /* or HSLAB_DEFAULT */
    size_t iterations;
    bool ring_weights;
    enum hslab_removal removal;
    const char *mask; /* for maps that have none of their own, or NULL */
    size_t gangs;
};

#define HSLAB_ANALYSIS_DEFAULTS                                                   \
    {                                                                             \
        .lmax = HSLAB_DEFAULT, .mmax = HSLAB_DEFAULT, .iterations = 3, .gangs = 1 \
    }

/* The ranks divided into gangs, and the sets among the gangs, both as hslab_share() does. */
struct hslab_gang {
    const struct hslab_world *all;
    struct hslab_world world;
    size_t index, count;
    struct hslab_range sets;
};

/*
 * Check that the sets go together, settle the sky's lmax and mmax, form gangs, and give this gang's
 * sets and masks their alm, by l. memory bounds the batches of maps, not the results. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_sky_harmonics(struct hslab_sky *sky,
                                                      struct hslab_gang *gang,
                                                      const struct hslab_world *world,
                                                      const struct hslab_analysis_params *params,
                                                      size_t memory, struct hslab_error *err);

/* The part of that work which concerns maps. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_analyse_maps(struct hslab_sky *sky,
                                                     const struct hslab_gang *gang,
                                                     const struct hslab_analysis_params *params,
                                                     size_t memory, struct hslab_error *err);
