/* The domain of the part of an array that --index takes, and whether two domains agree. */
#pragma once

#include "io/cut.h"
#include "mesh/mesh.h"

/*
 * Set an axis of a started mesh, and its geometry, for what a cut takes from an axis of the whole
 * array. Each cell stays centred where it was, and is as wide as the cut's step. If whole lacks the
 * axis, cells are 1 wide. Fails where the part's cells would not be those of any mesh.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_cut_axis(struct hslab_mesh *mesh, size_t axis,
                                                      const struct hslab_mesh *whole,
                                                      size_t whole_axis,
                                                      const struct hslab_cut *cut,
                                                      struct hslab_error *err);

/* Whether two arrays of one shape have their cells in the same places, and wrap alike. */
bool hslab_mesh_same_domain(const struct hslab_mesh *a, const struct hslab_mesh *b);
