/*
 * Seeded Gaussian skies. Each coefficient is drawn from a counter-based generator, by its l and m,
 * so the map is the same on any number of ranks.
 */
#pragma once

#include "sky/maps/synthesis.h"
#include "sky/theory.h"

struct hslab_sky_recipe {
    size_t nside;
    size_t lmax; /* or SIZE_MAX for 2 nside, or the spectra's end if that is lower */
    uint64_t seed;
    struct hslab_smoothing smoothing;
    double noise[HSLAB_PARTS]; /* the standard deviation in each pixel of I, and of Q and U */
    uint64_t noise_seed;
};

/*
 * Make a streamed map with the spectra of a theory. With TT alone the map is of I; otherwise it is
 * of I, Q and U. If theory is NULL, all four spectra are power laws. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_random_sky(struct hslab_pool *pool, struct hslab_map **map,
                                                   const struct hslab_world *world,
                                                   const struct hslab_theory *theory,
                                                   const struct hslab_sky_recipe *recipe,
                                                   struct hslab_error *err);
