/*
 * A covering grid: one array with the cells of a single level, over the box around a mesh's
 * selection. Where the level has no block, the values come from coarser levels, as those of ghost
 * cells do. Cells of the box that are not selected are NaN, and integer fields then become float64.
 * A selection that runs through a periodic wall stays in one piece.
 */
#pragma once

#include "mesh/ghost/fill.h"

struct hslab_covering_params {
    size_t level;
    enum hslab_interpolation interpolation; /* how coarser cells fill finer ones */
};

/* Return the covering grid of the chosen columns of a mesh. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_cover_level(struct hslab_pool *pool,
                                                    struct hslab_mesh **result,
                                                    const struct hslab_world *world,
                                                    struct hslab_mesh *mesh,
                                                    const struct hslab_covering_params *params,
                                                    size_t memory, struct hslab_error *err);

/* The same after hslab_mesh_choose(), leaving the mesh's cache as it is. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_covering_create(struct hslab_pool *pool,
                                                        struct hslab_mesh **result,
                                                        struct hslab_mesh *mesh,
                                                        const struct hslab_covering_params *params,
                                                        struct hslab_error *err);
