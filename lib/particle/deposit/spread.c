#include "particle/deposit/spread.h"

#include <math.h>

#include "base/inline.h"

#define AHEAD 12 /* how many particles early their cells are asked of the memory */

/* Along one axis: the reach nodes that a particle at place touches, and the share that each gets.
 */
INLINE void spread(double place, size_t size, size_t reach, size_t *nodes, double *shares)
{
    /* The node below the particle if it reaches two, else the nearest one. */
    const int64_t base = (int64_t)(reach == 2 ? place : place + 0.5);
    const double offset = place - (double)base;
    size_t first = (size_t)base;
    if (reach == 1) {
        shares[0] = 1;
    } else if (reach == 2) {
        shares[0] = 1 - offset;
        shares[1] = offset;
    } else {
        shares[0] = (0.5 - offset) * (0.5 - offset) / 2;
        shares[1] = 0.75 - offset * offset;
        shares[2] = (0.5 + offset) * (0.5 + offset) / 2;
        first--; /* below 0 this wraps around, and adding size brings it back */
    }

#pragma GCC unroll 3
    for (size_t k = 0; k < reach; k++) {
        const size_t node = first + k;
        nodes[k] = node < size ? node : (node + size) % size;
    }
}

size_t hslab_find_slabs(const struct hslab_spreading *spreading, struct hslab_grid_particle *batch,
                        size_t n, uint32_t *destinations)
{
    const size_t size = spreading->size;
    const double shift = spreading->shift;
    const size_t reach = spreading->reach;
    const uint32_t slab_planes = (uint32_t)spreading->slab_planes;
    size_t nodes[HSLAB_MOST_REACH] = {0};
    double shares[HSLAB_MOST_REACH];

    size_t count = n;
    for (size_t i = 0; i < n; i++) {
        spread(batch[i].place[0] + shift, size, reach, nodes, shares);
        const uint32_t first_slab = (uint32_t)nodes[0] / slab_planes;
        uint32_t previous_slab = first_slab;
        destinations[i] = first_slab;

        for (size_t k = 1; k < reach; k++) {
            /* A branch would be unpredictable, so always copy, and keep it only for a new slab. */
            const uint32_t slab = (uint32_t)nodes[k] / slab_planes;
            destinations[count] = slab;
            batch[count] = batch[i];
            count += (slab != previous_slab) & (slab != first_slab);
            previous_slab = slab;
        }
    }
    return count;
}

/* A slab is larger than the cache. Ask for the rows of cells that a particle in 3-D is to reach. */
INLINE void prefetch_cells(const struct hslab_spreading *spreading,
                           const struct hslab_grid_particle *particle, const int64_t *cells,
                           size_t first_plane, size_t reach)
{
    const size_t size = spreading->size;
    const double to_first = spreading->shift + 1 - (double)reach / 2;
    const size_t x = (size_t)(int64_t)(particle->place[0] + to_first) - first_plane;
    const size_t y = (size_t)(int64_t)(particle->place[1] + to_first);
    const size_t z = hslab_min((size_t)(int64_t)(particle->place[2] + to_first), size - 1);
#pragma GCC unroll 3
    for (size_t i = 0; i < reach; i++) {
        const size_t plane = hslab_min(x + i, spreading->slab_planes - 1);
#pragma GCC unroll 3
        for (size_t j = 0; j < reach; j++)
            __builtin_prefetch(cells + (plane * size + hslab_min(y + j, size - 1)) * size + z, 1);
    }
}

/* This is inlined so that the caller can make reach and dimensions constants. */
INLINE void add_particles(const struct hslab_spreading *spreading,
                          const struct hslab_grid_particle *particles, size_t n, int64_t *cells,
                          size_t first_plane, size_t reach, size_t dimensions)
{
    const double shift = spreading->shift;
    const size_t size = spreading->size;
    const size_t slab_planes = spreading->slab_planes;
    const size_t y_cells = dimensions > 1 ? size : 1;
    const size_t z_cells = dimensions > 2 ? size : 1;
    const size_t y_reach = dimensions > 1 ? reach : 1;
    const size_t z_reach = dimensions > 2 ? reach : 1;
    const double units_per_weight = 1 / spreading->unit;
    const struct hslab_grid_particle *end = particles + n;

    for (const struct hslab_grid_particle *particle = particles; particle < end; particle++) {
        if (dimensions == 3 && end - particle > AHEAD)
            prefetch_cells(spreading, particle + AHEAD, cells, first_plane, reach);

        /* Along an unused axis, all the weight goes to node 0. */
        size_t nodes[3][HSLAB_MOST_REACH] = {{0}};
        double shares[3][HSLAB_MOST_REACH] = {{1}, {1}, {1}};
#pragma GCC unroll 3
        for (size_t axis = 0; axis < dimensions; axis++)
            spread(particle->place[axis] + shift, size, reach, nodes[axis], shares[axis]);

#pragma GCC unroll 3
        for (size_t i = 0; i < reach; i++) {
            const size_t plane = nodes[0][i] - first_plane; /* huge if the node is below the slab */
            if (plane >= slab_planes)
                continue;
#pragma GCC unroll 3
            for (size_t j = 0; j < y_reach; j++) {
                int64_t *row = cells + (plane * y_cells + nodes[1][j]) * z_cells;
                const double units =
                    particle->weight * units_per_weight * shares[0][i] * shares[1][j];
                const double rounding = copysign(0.5, units);
#pragma GCC unroll 3
                for (size_t k = 0; k < z_reach; k++)
                    row[nodes[2][k]] += (int64_t)(units * shares[2][k] + rounding);
            }
        }
    }
}

void hslab_add_to_slab(const struct hslab_spreading *spreading,
                       const struct hslab_grid_particle *particles, size_t n, int64_t *cells,
                       size_t first_plane)
{
    /* The usual case gets code of its own. In the others, the limits let the loops be unrolled. */
    const size_t reach = hslab_min(spreading->reach, HSLAB_MOST_REACH);
    const size_t dimensions = hslab_min(spreading->dimensions, 3);
    if (reach == 2 && dimensions == 3)
        add_particles(spreading, particles, n, cells, first_plane, 2, 3);
    else
        add_particles(spreading, particles, n, cells, first_plane, reach, dimensions);
}
