/* The options that shape a mesh, parsed from their text. */
#pragma once

#include "mesh/mesh.h"
#include "pipe/manifest.h"

/*
 * The shape of a mesh's blocks: from --block, where one number serves every axis, or the default.
 */
HSLAB_NODISCARD enum hslab_status hslab_block_shape(const struct hslab_mesh *mesh, const char *text,
                                                    size_t *shape, struct hslab_error *err);

/* Apply --domain and --periodic. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_apply_view(struct hslab_mesh *mesh,
                                                        const struct hslab_view *view,
                                                        struct hslab_error *err);
