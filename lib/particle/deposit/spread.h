/*
 * The arithmetic of a deposit: how a particle's weight is spread over the nodes of a periodic grid.
 * The grid is cut along x into slabs, which are numbered from 0. A plane is one index along x.
 */
#pragma once

#include "base/size.h"

#define HSLAB_MOST_REACH 3

struct hslab_grid_particle {
    double place[3]; /* in cells from the first node, within the grid; 0 along an unused axis */
    double weight;
};

struct hslab_spreading {
    size_t dimensions;
    size_t size;        /* nodes along each side */
    size_t slab_planes; /* planes in each slab, except that the last may have fewer */
    size_t reach;       /* nodes that a particle reaches along an axis, from 1 to 3 */
    double shift;       /* added to every place along every axis, in cells */
    double unit;        /* the weight that the integer 1 stands for in a slab's sums */
};

/*
 * Set destinations[i] to the first slab that each of a batch's n particles reaches. For every
 * further slab, append a copy of the particle and its destination, and return the new length. Both
 * arrays need room for reach * n items.
 */
size_t hslab_find_slabs(const struct hslab_spreading *spreading, struct hslab_grid_particle *batch,
                        size_t n, uint32_t *destinations);

/* Add n particles to the sums of the slab that starts at first_plane. Its cells are in C order. */
void hslab_add_to_slab(const struct hslab_spreading *spreading,
                       const struct hslab_grid_particle *particles, size_t n, int64_t *cells,
                       size_t first_plane);
