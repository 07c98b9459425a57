/* Carrying a table's points along a steady velocity field. trace.h has the method. */
#pragma once

#include "mesh/mesh.h"
#include "par/collective.h"

struct hslab_advect_params {
    const char *velocity; /* comma-separated fields of the mesh, one for each axis */
    double dt;            /* the length of a step, which may be negative */
    size_t steps;
    bool paths;           /* give a row for every step, and not only for the last */
    const char *position; /* the points' columns of positions, or NULL for the usual ones */
    const char *prefix;   /* of the names of the added columns, or NULL */
};

/*
 * Give the points' chosen columns at their new positions, in their old order. The columns "step",
 * "time" and "stop" are added, after "row" if whole paths are wanted. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_advect(struct hslab_pool *pool, struct hslab_table **result,
                                               const struct hslab_world *world,
                                               struct hslab_mesh *mesh, struct hslab_table *points,
                                               const struct hslab_advect_params *params,
                                               size_t memory, struct hslab_error *err);
