/* Dividing the points of a table into blocks, each with a box in space. */
#pragma once

#include "par/collective.h"
#include "table/positions.h"

struct hslab_point_blocks {
    size_t count;
    struct hslab_bounds *boxes; /* of every block, on every rank */
    int64_t *homes;             /* the block of each of this rank's rows, or -1 if it has none */
};

/* The positions of this rank's share of a table, in memory. */
struct hslab_local_points {
    struct hslab_positions positions;
    struct hslab_range rows;
    double *coordinates; /* positions.dimensions for each row, wrapped into the periodic box */
};

/*
 * Make the blocks the cells of a regular grid over the points, numbered with the last axis
 * fastest. grid is N or NX,NY,NZ as typed. If it is NULL, the grid suits the number of points, and
 * has several cells along an axis only if each can be least_width wide. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_point_blocks_from_grid(struct hslab_pool *pool,
                                                               struct hslab_point_blocks *blocks,
                                                               const struct hslab_world *world,
                                                               struct hslab_local_points *points,
                                                               const char *grid, double least_width,
                                                               struct hslab_error *err);

/*
 * Take the blocks from the table's column "block". A block's box is the smallest one that holds
 * its points. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_point_blocks_from_column(
    struct hslab_pool *pool, struct hslab_point_blocks *blocks, const struct hslab_world *world,
    const struct hslab_local_points *points, struct hslab_error *err);
