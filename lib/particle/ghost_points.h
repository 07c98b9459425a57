/* Giving each block of points copies of those near it. */
#pragma once

#include "pipe/output.h"
#include "table/table.h"

struct hslab_ghost_point_params {
    double radius;
    const char *grid, *position; /* as typed, or NULL */
};

/*
 * Write the rows block by block, and then the copies block by block. Blocks are those of the column
 * block if there is one and no grid is given, else the cells of a grid. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_ghost_points(struct hslab_output *out,
                                                     struct hslab_table *table,
                                                     const struct hslab_ghost_point_params *params,
                                                     size_t memory, struct hslab_error *err);
