/*
 * A mesh as a table, with a row for each selected leaf cell. The rows go chunk by chunk, block by
 * block, and within a block in the order of storage. If a ray is selected, they go along the ray.
 */
#pragma once

#include "mesh/mesh.h"

/*
 * Fill in mesh->table, for a mesh that has a selection. Its first columns are the mesh's fields,
 * and those of derived.h follow. If ghosts is true, the blocks' ghost cells are rows too.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_as_table(struct hslab_mesh *mesh, bool ghosts,
                                                      struct hslab_error *err);

/*
 * The column by which a mean of the rows has to be weighed so that the sizes of the cells do not
 * change it. NULL if all the cells are alike, or if the values are samples at an array's
 * coordinates.
 */
const char *hslab_mesh_usual_weight(const struct hslab_mesh *mesh);
