/* Giving every block of a mesh a layer of ghost cells. fill.h says where their values come from. */
#pragma once

#include "mesh/ghost/fill.h"

/* Set the boundary rule in params from the text of --boundary, which is a name or a number. */
HSLAB_NODISCARD enum hslab_status hslab_parse_boundary(struct hslab_ghost_params *params,
                                                       const char *text, struct hslab_error *err);

/* Return the selected blocks of a mesh, with its chosen columns and ghost cells. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_add_ghosts(struct hslab_pool *pool,
                                                   struct hslab_mesh **result,
                                                   const struct hslab_world *world,
                                                   struct hslab_mesh *mesh,
                                                   const struct hslab_ghost_params *params,
                                                   size_t memory, struct hslab_error *err);
