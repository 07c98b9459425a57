/* Derivatives of a mesh's fields, at the centres of its cells; see differences.h and
 * surroundings.h. */
#pragma once

#include "mesh/ghost/fill.h"

struct hslab_stencil_params {
    /* What to differentiate. Each is a list of fields, separated by commas, or NULL. */
    const char *gradient, *laplacian, *divergence, *curl;

    const char *prefix; /* for the names of the added fields, or NULL */
    bool bare;          /* return only the added fields */

    /* What lies beyond the walls. The width and the interpolation are ignored. */
    struct hslab_ghost_params ghosts;
};

/* Return the selection of a mesh with the derivatives added, in float64. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_add_derivatives(struct hslab_pool *pool,
                                                        struct hslab_mesh **result,
                                                        const struct hslab_world *world,
                                                        struct hslab_mesh *mesh,
                                                        const struct hslab_stencil_params *params,
                                                        size_t memory, struct hslab_error *err);
