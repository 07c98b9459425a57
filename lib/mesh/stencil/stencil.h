/* Derivatives by central differences. */
#pragma once

#include "mesh/ghost/fill.h"
#include "pipe/output.h"

/* Each list is of fields, separated by commas, or NULL. */
struct hslab_stencil_params {
    const char *gradient, *laplacian, *divergence, *curl;
    const char *prefix;
    bool bare; /* write only the added fields */
    struct hslab_ghost_params halo;
};

/* Write the mesh with the derivatives added, in float64. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_stencil(struct hslab_output *out, struct hslab_mesh *mesh,
                                                const struct hslab_stencil_params *params,
                                                size_t memory, struct hslab_error *err);
