/* The text files of an Enzo output: its parameters and its hierarchy of grids. */
#pragma once

#include "mesh/mesh.h"

struct hslab_enzo_index {
    /* What the hierarchy says about a block, besides its box. Block b is Enzo's grid b + 1. */
    struct hslab_enzo_grid {
        size_t ghost_zones[3]; /* at each end, if they were written */
        size_t particles;
    } * grids;
    bool has_fields;
    struct hslab_names labels; /* of the fields that were evolved */
};

/* Fill in the mesh's geometry, units, levels and blocks. A block's file is a base name, or "". */
HSLAB_NODISCARD enum hslab_status hslab_enzo_index(struct hslab_mesh *mesh,
                                                   struct hslab_enzo_index *index,
                                                   const struct hslab_file *parameters,
                                                   const struct hslab_file *hierarchy,
                                                   struct hslab_error *err);
