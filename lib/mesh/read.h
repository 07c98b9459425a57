/*
 * The values of a mesh, one field of one block at a time. Where a file holds them as they are
 * needed, they are used in its mapping. Otherwise they are decoded or computed, and cached.
 */
#pragma once

#include "mesh/mesh.h"

/*
 * Set *patch to the values of a field over at least a block and its ghost cells. The patch is
 * read-only, and lasts until the next call for the same field. If the mesh has owners, the block
 * must be this rank's.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_read(struct hslab_mesh *mesh, size_t field,
                                                  size_t block, struct hslab_patch *patch,
                                                  struct hslab_error *err);

/*
 * Put the same values into the caller's patch, which is contiguous in the mesh's order of axes and
 * covers exactly the block and its ghost cells. A producer fills it directly, with no copy.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_read_into(struct hslab_mesh *mesh, size_t field,
                                                       size_t block,
                                                       const struct hslab_patch *patch,
                                                       struct hslab_error *err);

/*
 * Run the collective step of a field's producer, if it has one. Such a field can be read only
 * between this call and the next one for the mesh, since the fields share their working memory.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_prepare_field(struct hslab_mesh *mesh, size_t field,
                                                           struct hslab_error *err);

/* For tools that revisit blocks: let the cached blocks of all chosen fields take about bytes. */
void hslab_mesh_allow_cache(struct hslab_mesh *mesh, size_t bytes);
