/*
 * Putting particles on a periodic grid. The grid's nodes are the centres of its cells, and the
 * first node is at the lower corner of the box. Each particle's weight is shared among the nodes
 * around it.
 */
#pragma once

#include "mesh/mesh.h"

/* Nearest grid point, cloud in cell, triangular cloud: they reach 1, 2 and 3 nodes along an axis.
 */
enum hslab_scheme { HSLAB_NGP, HSLAB_CIC, HSLAB_TSC };

/* The constant of a grid that has been deposited, which is the number of its cells. */
#define HSLAB_DEPOSITED_CELLS "deposited_cells"

struct hslab_deposit_params {
    size_t size; /* cells along each side */
    enum hslab_scheme scheme;
    bool interlace;       /* add a second field, with the particles shifted by half a cell */
    const char *weight;   /* a column, "1", or NULL for the masses if there are any */
    const char *position; /* the columns, as hslab_positions_find() takes them */
    size_t memory; /* for the particles, beyond which they go into scratch files; 0 for no limit */
};

/*
 * Return an array whose field density is weight per volume, with its deposit note. The array's
 * blocks are slabs along x, and have owners. Preparing a field sends the particles to those ranks,
 * and a slab is computed when it is read, so the grid is never whole in memory. Several threads
 * may compute slabs at once, with hslab_mesh_read_into(). Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_deposit(struct hslab_pool *pool, struct hslab_mesh **result,
                                                const struct hslab_world *world,
                                                struct hslab_table *table,
                                                const struct hslab_deposit_params *params,
                                                struct hslab_error *err);
