/* Explicit steps of the heat equation on one level. */
#pragma once

#include "mesh/ghost/fill.h"
#include "pipe/output.h"

struct hslab_diffusion {
    double alpha; /* a step adds this times the sum of the second differences, in units of cells */
    size_t steps;
    const char *block; /* the shape of the parts that ranks share, as typed, or NULL */
    struct hslab_ghost_params walls;
};

/* Write an array with each chosen field after the steps, in float64. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_diffuse(struct hslab_output *out, struct hslab_mesh *mesh,
                                                const struct hslab_diffusion *diffusion,
                                                struct hslab_error *err);
