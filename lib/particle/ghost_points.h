/* Giving each block of points ghosts: copies of the points that lie near it. */
#pragma once

#include "par/collective.h"
#include "table/table.h"

struct hslab_ghost_point_params {
    double radius;        /* a point is copied to every other block whose box is this near */
    const char *grid;     /* the numbers of blocks along the axes, as typed, or NULL */
    const char *position; /* the columns of positions, as typed, or NULL for the usual ones */
};

/*
 * Give the table's rows block by block, and then the ghosts block by block, with the added columns
 * "block" and "ghost". A ghost from across a periodic wall has its position shifted by the period.
 * The blocks are those of the table's own column "block" if that is chosen and no grid is given,
 * and otherwise the cells of a grid. The result is streamed. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_add_ghost_points(
    struct hslab_pool *pool, struct hslab_table **result, const struct hslab_world *world,
    struct hslab_table *table, const struct hslab_ghost_point_params *params, size_t memory,
    struct hslab_error *err);
