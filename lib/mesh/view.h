/* The options that shape a mesh, parsed from their text: --block, --domain and --periodic. */
#pragma once

#include "mesh/mesh.h"
#include "pipe/manifest.h"

/*
 * Give the three sides of a mesh's blocks, in cells. text is the value of --block, in which one
 * number serves every axis, or NULL for the default. Axes that the mesh lacks get 1.
 */
HSLAB_NODISCARD enum hslab_status hslab_block_shape(const struct hslab_mesh *mesh, const char *text,
                                                    size_t *shape, struct hslab_error *err);

/* Apply the view's --domain and --periodic, where it has them, to a mesh that has been started. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_apply_view(struct hslab_mesh *mesh,
                                                        const struct hslab_view *view,
                                                        struct hslab_error *err);
