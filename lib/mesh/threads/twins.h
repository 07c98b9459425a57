/*
 * Only one thread may use a mesh, since it has caches, cursors and a format's reader. So each
 * thread gets a twin: a copy with the same blocks and fields, but memory and expressions of its
 * own. Twins take turns to ask the original where a block's values lie, and then use them in the
 * file's mapping side by side. While they work, nothing else may read the original.
 *
 * An algorithm that returns a lazy mesh is run on each twin as well. The writer then has each
 * thread compute blocks through its own result, so no producer has to know of threads.
 */
#pragma once

#include "mesh/mesh.h"

/*
 * Whether twins pay for reading some columns of a mesh's table. They do not if those have to be
 * decoded, which only one thread at a time can do. The first selected block stands for all.
 */
bool hslab_mesh_suits_twins(struct hslab_mesh *mesh, const struct hslab_column *columns,
                            size_t count);

/* Make a twin of a mesh or of another twin, in a subpool of pool. Read it only if that suits. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_twin(struct hslab_pool *pool, struct hslab_mesh **twin,
                                                  struct hslab_mesh *mesh, struct hslab_error *err);
