/* Friends of friends among the points that one process holds, with no periodic walls. */
#pragma once

#include "particle/groups/touch.h"

/* Along any axis, the cells of two friends are at most this far apart. */
#define HSLAB_FRIEND_REACH 2

#define HSLAB_MOST_CELLS 0x1p40 /* along an axis */

/* A grid of cells so small that all the points in a cell are friends. */
struct hslab_cell_grid {
    double link;       /* the longest distance between friends */
    double low[3];     /* the lower corner of the first cell */
    double scale;      /* cells in a unit of length */
    uint64_t cells[3]; /* how many there are along each axis */
};

/* The index, along one axis, of the cell that holds the point x. */
static inline uint64_t hslab_cell_of(const struct hslab_cell_grid *grid, const double *x,
                                     size_t axis)
{
    return (uint64_t)(int64_t)((x[axis] - grid->low[axis]) * grid->scale);
}

/* Set lowest[i] to the lowest row that a chain of friends joins points[i] to. */
HSLAB_NODISCARD enum hslab_status hslab_find_friends(const struct hslab_cell_grid *grid,
                                                     const struct hslab_point *points, size_t n,
                                                     uint64_t *lowest, struct hslab_error *err);
