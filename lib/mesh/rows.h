/* A mesh as a table: a row for each leaf cell, block by block, in the order of storage. */
#pragma once

#include "mesh/mesh.h"
#include "table/table.h"

/*
 * Fill in a table that has its pool. Its first columns are the mesh's fields; derived ones follow.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_as_table(struct hslab_table *table,
                                                      struct hslab_mesh *mesh,
                                                      struct hslab_error *err);

/* Choose the fields that are the chosen columns of the mesh's table. */
void hslab_mesh_choose(struct hslab_mesh *mesh, const struct hslab_table *table);
