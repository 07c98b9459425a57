/* The text files of an Enzo output: its parameters and its hierarchy of grids. */
#pragma once

#include "mesh/mesh.h"

/* What the hierarchy says about a block, besides its box. Block b is Enzo's grid b + 1. */
struct hslab_enzo_grid {
    const char *file;      /* the base name of its data file, or NULL if it has no fields */
    size_t ghost_zones[3]; /* at each end, if they were written */
};

/* Fill in the mesh's geometry, levels and blocks, and give its grids. */
HSLAB_NODISCARD enum hslab_status hslab_enzo_index(struct hslab_mesh *mesh,
                                                   struct hslab_enzo_grid **grids,
                                                   const struct hslab_file *parameters,
                                                   const struct hslab_file *hierarchy,
                                                   struct hslab_error *err);
