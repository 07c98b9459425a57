/* Friends of friends in one process. */
#pragma once

#include "base/pool.h"

struct hslab_point {
    double x[3]; /* 0 along an unused axis */
    uint64_t row;
};

/* A grid of cells so small that the points in one are all friends. Friends are within 2 cells. */
struct hslab_cell_grid {
    double link, low[3];
    double scale; /* cells in a unit of length */
    uint64_t cells[3];
};

#define HSLAB_MOST_CELLS 0x1p40 /* along an axis */

static inline uint64_t hslab_cell_of(const struct hslab_cell_grid *grid, const double *x,
                                     size_t axis)
{
    return (uint64_t)(int64_t)((x[axis] - grid->low[axis]) * grid->scale);
}

/* Give each of n points the lowest row that a chain of friends joins it to. */
HSLAB_NODISCARD enum hslab_status hslab_find_friends(const struct hslab_cell_grid *grid,
                                                     const struct hslab_point *points, size_t n,
                                                     uint64_t *lowest, struct hslab_error *err);
