/* Integrals and weighted means of a mesh's selected cells along any direction. */
#pragma once

#include "mesh/project/project.h"
#include "mesh/project/sight.h"

/*
 * As hslab_project(), but along a tilted sight, which takes the place of params->frame.axis. If
 * centred is true, coordinates are measured from the selection's centre. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_project_tilted(
    struct hslab_pool *pool, struct hslab_mesh **result, const struct hslab_world *world,
    struct hslab_mesh *mesh, const struct hslab_project_params *params,
    const struct hslab_sight *sight, bool centred, struct hslab_error *err);
