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

/*
 * After that, add a field of bytes that are 1 in the cells of selected blocks that pass the tests.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_add_mask(struct hslab_mesh *mesh, unsigned tests,
                                                      size_t *field, struct hslab_error *err);

/*
 * After that too: the field with a column's values, as they are or in float64, without choosing it.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_find_field(struct hslab_mesh *mesh, const char *name,
                                                        size_t *field, struct hslab_error *err);
HSLAB_NODISCARD enum hslab_status hslab_mesh_real_field(struct hslab_mesh *mesh, const char *name,
                                                        size_t *field, struct hslab_error *err);

/* And add and choose a field that a tool makes, unless its name is taken. prefix may be NULL. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_add_made(struct hslab_mesh *mesh, const char *prefix,
                                                      struct hslab_field field,
                                                      struct hslab_error *err);
