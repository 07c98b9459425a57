/* Filling the ghost cells that lie beyond the walls of the domain, from the cells inside. */
#pragma once

#include "mesh/ghost/fill.h"

/*
 * Fill the rest of a patch of a level, by the rule params->boundary. The patch holds a field's
 * values, and its cells in the box `filled` have theirs. Along each axis, that box ends either
 * where the patch does or at a wall. Returns false if an extrapolated integer does not fit.
 */
bool hslab_fill_beyond_walls(const struct hslab_mesh *mesh, size_t level,
                             const struct hslab_patch *patch, const struct hslab_field *field,
                             struct hslab_box filled, const struct hslab_ghost_params *params);
