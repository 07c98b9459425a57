/*
 * Changing the nside of a map, as healpy's ud_grade does. A larger pixel is the mean of the good
 * pixels within it, or is bad if there are none. A smaller pixel repeats the one around it.
 */
#pragma once

#include "par/world.h"
#include "sky/map.h"

/*
 * Make a streamed map with another nside. If keep_sum is true, a larger pixel is the sum of those
 * within it, and smaller ones share the value out. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_resize_map(struct hslab_pool *pool,
                                                   struct hslab_map **result,
                                                   const struct hslab_world *world,
                                                   const struct hslab_map *map, size_t nside,
                                                   bool keep_sum, struct hslab_error *err);

/* Compute rings of a resized map, on one thread at a time. */
struct hslab_resizer {
    const struct hslab_map *map;
    size_t nside; /* the new one */
    bool keep_sum;

    /* Private. */
    double *ring;   /* of the map */
    double *counts; /* by new pixel */
};

/* Give a resizer its working space. Fails unless the nsides are equal, or both powers of 2. */
HSLAB_NODISCARD enum hslab_status hslab_resizer_start(struct hslab_pool *pool,
                                                      struct hslab_resizer *resizer,
                                                      struct hslab_error *err);

/* Compute one component of a ring of the new nside. Bad pixels are NaN. */
void hslab_resize_ring(struct hslab_resizer *resizer, const struct hslab_sky_ring *ring,
                       size_t component, double *out);
