/* The loops of diffusion on a device, with the bits that kernel/vector/diffuse.c gives. */
#pragma once

#include "hslab.h"

enum hslab_wall_rule { HSLAB_WALL_COPIES, HSLAB_WALL_FIXED, HSLAB_WALL_EXTRAPOLATES };

/* A tile's ghost cells beyond a wall of the domain. Distances are in values. */
struct hslab_wall {
    enum hslab_wall_rule rule;
    double value; /* if it is fixed */

    ptrdiff_t first;               /* from the start of the tile to the first of the cells */
    ptrdiff_t counts[2], steps[2]; /* along the wall's slower axis, and along its faster */
    ptrdiff_t inward;              /* from a ghost cell to the tile's own cell beside it */
};

/* Fill one ghost cell, wherever the caller runs. */
static inline void hslab_fill_wall_cell(double *values, struct hslab_wall wall, ptrdiff_t row,
                                        ptrdiff_t i)
{
    double *cell = values + wall.first + row * wall.steps[0] + i * wall.steps[1];
    const double inside = cell[wall.inward];
    if (wall.rule == HSLAB_WALL_FIXED)
        *cell = wall.value;
    else if (wall.rule == HSLAB_WALL_EXTRAPOLATES)
        *cell = inside + (inside - cell[2 * wall.inward]);
    else
        *cell = inside;
}

void hslab_device_fill_wall(hslab_device device, double *values, struct hslab_wall wall);

/*
 * Take one step from in to out, which each hold a tile of count values with a layer of ghost cells.
 * steps are the distances to the next cell along each axis. The ghost cells of out get no useful
 * values.
 */
void hslab_device_diffuse(hslab_device device, double *out, const double *in,
                          const ptrdiff_t *steps, size_t dimensions, double alpha, size_t count);
