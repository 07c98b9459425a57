/* Carrying points along a steady velocity field. */
#pragma once

#include "mesh/mesh.h"
#include "pipe/output.h"

struct hslab_advect_params {
    const char *velocity; /* a field for each axis */
    double dt;
    size_t steps;
    bool paths; /* a row for every step, and not only for the last */
    const char *position, *prefix;
};

/* Write the points' chosen columns at their new positions, and step, time and stop. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_advect(struct hslab_output *out, struct hslab_mesh *mesh,
                                               struct hslab_table *points,
                                               const struct hslab_advect_params *params,
                                               size_t memory, struct hslab_error *err);
