/* Dividing the points of a table into blocks, each with a box in space. */
#pragma once

#include "par/collective.h"
#include "table/positions.h"

struct hslab_point_blocks {
    struct hslab_positions *positions;
    size_t count;
    struct hslab_bounds *boxes; /* of every block, on every rank */

    /* Private. The blocks are those of the column if that has a name, and else those of the grid.
     */
    struct hslab_column column;
    struct hslab_block_grid {
        struct hslab_bounds bounds;
        size_t counts[3]; /* of cells along each axis; 1 along an unused axis */
    } grid;
};

/* Some consecutive rows of the table, in memory. */
struct hslab_placed_points {
    double *coordinates; /* one for each dimension of each row, wrapped into the periodic box */
    int64_t *homes;      /* the block of each row, or -1 if it has none */
};

/*
 * Make the blocks the cells of a regular grid over the points, numbered with the last axis
 * fastest. grid is N or NX,NY,NZ as typed. If it is NULL, the grid suits the number of points, and
 * has several cells along an axis only if each can be least_width wide. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_point_blocks_from_grid(struct hslab_pool *pool,
                                                               struct hslab_point_blocks *blocks,
                                                               const struct hslab_world *world,
                                                               struct hslab_positions *positions,
                                                               const char *grid, double least_width,
                                                               struct hslab_error *err);

/*
 * Take the blocks from the table's column "block". A block's box is the smallest one that holds
 * its points. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_point_blocks_from_column(struct hslab_pool *pool,
                                                                 struct hslab_point_blocks *blocks,
                                                                 const struct hslab_world *world,
                                                                 struct hslab_positions *positions,
                                                                 struct hslab_error *err);

/* Read some rows into pool, and find their blocks. */
HSLAB_NODISCARD enum hslab_status hslab_place_points(struct hslab_pool *pool,
                                                     struct hslab_placed_points *points,
                                                     const struct hslab_point_blocks *blocks,
                                                     struct hslab_range rows,
                                                     struct hslab_error *err);
