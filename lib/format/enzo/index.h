/* The index of an Enzo output: its parameters, and its hierarchy of grids. */
#pragma once

#include "mesh/mesh.h"

/* What the hierarchy says about a grid, besides its box. */
struct hslab_enzo_grid {
    size_t ghost_zones[3]; /* cells at each end of an axis, which the data files may leave out */
    size_t particles;      /* ordinary ones */

    /* By type of active particle, how many it has. It has none of the types from active_types on.
     */
    size_t *active;
    size_t active_types;
};

/* What the index says that has no place in struct hslab_mesh. */
struct hslab_enzo_index {
    struct hslab_enzo_grid *grids; /* by block; block b is Enzo's grid b + 1 */
    bool has_fields;               /* false if the run had only particles */
    struct hslab_names labels;     /* the names of the fields that were evolved */
    struct hslab_names active;     /* the types of active particle, such as SmartStar */
};

/*
 * Fill in the index, and the mesh's geometry, units, levels and blocks. A block's file is a base
 * name, or "" if it has none. Memory comes from the mesh's pool.
 */
HSLAB_NODISCARD enum hslab_status hslab_enzo_read_index(struct hslab_mesh *mesh,
                                                        struct hslab_enzo_index *index,
                                                        const struct hslab_file *parameters,
                                                        const struct hslab_file *hierarchy,
                                                        struct hslab_error *err);
