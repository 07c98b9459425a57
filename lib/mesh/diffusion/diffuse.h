/* Explicit steps of the heat equation, on a mesh of one level. */
#pragma once

#include "mesh/ghost/fill.h"

struct hslab_diffusion {
    double alpha; /* a step adds this times the sum of the second differences, in units of cells */
    size_t steps;
    const char *block;               /* the shape of the tiles, as typed after --block, or NULL */
    size_t memory;                   /* a rank whose tiles need more keeps them in a scratch file */
    struct hslab_ghost_params walls; /* only the boundary rule and its value are used */
    struct hslab_range devices;      /* the numbers of this rank's devices; none, for the host */
};

/*
 * Return an array with each chosen column after the steps, in float64. Its blocks have owners, and
 * the steps for a field are taken when it is prepared. One field at a time is in memory.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_diffuse(struct hslab_pool *pool, struct hslab_mesh **result,
                                                const struct hslab_world *world,
                                                struct hslab_mesh *mesh,
                                                const struct hslab_diffusion *params,
                                                struct hslab_error *err);
