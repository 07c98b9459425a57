/* Writing meshes. See hslab-formats(5). */
#pragma once

#include "mesh/mesh.h"
#include "store/output.h"

/* Gives a field over a block grown by the halo, in the field's type and the mesh's order. */
struct hslab_block_source {
    enum hslab_status (*fill)(void *context, size_t field, size_t block, void *out,
                              struct hslab_error *err);
    void *context;
    size_t halo;
};

/* Write the mesh's blocks and chosen fields, each rank a share of the blocks. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_write_blocks(struct hslab_output *out,
                                                     const struct hslab_mesh *mesh,
                                                     const struct hslab_block_source *source,
                                                     struct hslab_error *err);

/*
 * Start out as the mesh's level 0 in C order, with field f as dataset f, ready for writing.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_array_create(struct hslab_output *out,
                                                     const struct hslab_mesh *mesh,
                                                     struct hslab_error *err);
