/* Streamed maps that are made through harmonic coefficients: a set's own, or those of a map. */
#pragma once

#include "sky/analysis/params.h"
#include "sky/maps/synthesis.h"

struct hslab_smooth_params {
    struct hslab_smoothing smoothing;
    size_t nside;      /* of the result */
    size_t lmax;       /* or HSLAB_DEFAULT for all that the input has */
    size_t iterations; /* of a map's analysis */
};

/*
 * Analyse a map with 0 at its bad pixels, multiply, and synthesise, as healpy's smoothing does. A
 * pixel of the result is bad if all the map's pixels that it overlaps are. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_smooth_map(
    struct hslab_pool *pool, struct hslab_map **result, const struct hslab_world *world,
    const struct hslab_map *map, const struct hslab_smooth_params *params, struct hslab_error *err);

/* Make the map of a sky whose one set is of coefficients, as healpy's alm2map does. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_map_of_coefficients(
    struct hslab_pool *pool, struct hslab_map **result, const struct hslab_world *world,
    const struct hslab_sky *sky, const struct hslab_smooth_params *params, size_t memory,
    struct hslab_error *err);
