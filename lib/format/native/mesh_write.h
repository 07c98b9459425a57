/* The writer of meshes. hslab-formats(5) describes its two layouts, "array" and "blocks". */
#pragma once

#include "mesh/mesh.h"
#include "pipe/result.h"

/*
 * A result that writes the chosen fields of all the blocks of a mesh that an algorithm returned;
 * see mesh/result.h. To write what is selected of an input, pass it through mesh/copy.h first.
 */
struct hslab_result hslab_mesh_result(struct hslab_mesh *mesh);

/* TRANSITIONAL: everything below. */

/* Gives a field over a block grown by the halo, in the field's type and the mesh's order. */
struct hslab_block_source {
    enum hslab_status (*fill)(void *context, size_t field, size_t block, void *out,
                              struct hslab_error *err);
    void *context;
    size_t halo;
    bool wraps; /* the halo makes every axis periodic */
};

/*
 * Write the selected blocks and the chosen fields, each rank a share of the blocks. If the
 * selection may leave out any cell, the result is a partial mesh. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_write_blocks(struct hslab_output *out,
                                                     struct hslab_mesh *mesh,
                                                     const struct hslab_block_source *source,
                                                     struct hslab_error *err);

/*
 * Start out as the mesh's level 0 in C order, with a dataset for each chosen field, ready for
 * writing. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_array_create(struct hslab_output *out,
                                                     const struct hslab_mesh *mesh,
                                                     struct hslab_error *err);

/*
 * List the blocks that hslab_write_blocks() writes and where each starts, then the total, and share
 * them out as it does. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_share_written(struct hslab_pool *pool,
                                                      struct hslab_blocks *owners, size_t **blocks,
                                                      size_t **offsets,
                                                      const struct hslab_world *world,
                                                      const struct hslab_mesh *mesh, size_t halo,
                                                      struct hslab_error *err);

/* Take the domain, periodicity and units from the attributes that hslab gives a file's root. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_read_geometry(struct hslab_mesh *mesh,
                                                           struct hslab_file *file,
                                                           struct hslab_error *err);
