/*
 * A mesh as a table: a row for each selected leaf cell, chunk by chunk, block by block and in the
 * order of storage, or else along a ray.
 */
#pragma once

#include "mesh/mesh.h"

/*
 * Fill in mesh->table, for a mesh with a selection. Its first columns are the stored fields, and
 * derived ones follow. If ghosts is true, the cells of the stored halo are rows too.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_as_table(struct hslab_mesh *mesh, bool ghosts,
                                                      struct hslab_error *err);

/*
 * For tools that work block by block, once the table is complete: choose the fields that are its
 * chosen columns, adding computed ones as needed.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_choose(struct hslab_mesh *mesh,
                                                    struct hslab_error *err);

/* After that, add a field of bytes that are 1 in the cells of selected blocks that pass the tests.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_add_mask(struct hslab_mesh *mesh, unsigned tests,
                                                      size_t *field, struct hslab_error *err);
