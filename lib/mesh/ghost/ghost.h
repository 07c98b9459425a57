/* Giving every block of a mesh its halo. */
#pragma once

#include "mesh/ghost/fill.h"
#include "pipe/output.h"

/* Parse --boundary: a name or a number. */
HSLAB_NODISCARD enum hslab_status hslab_parse_boundary(struct hslab_ghost_params *params,
                                                       const char *text, struct hslab_error *err);

/* Write the chosen fields as blocks with halos. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_ghost(struct hslab_output *out, struct hslab_mesh *mesh,
                                              const struct hslab_ghost_params *params,
                                              size_t memory, struct hslab_error *err);
