/* Images of particles: each field's sum per area, or its weighted mean, along a line of sight. */
#pragma once

#include "mesh/mesh.h"
#include "mesh/project/sight.h"
#include "pipe/view.h"

struct hslab_image_params {
    struct hslab_sight sight;

    /* The texts of the options with these names, or NULL. */
    const char *size, *extent, *smooth, *weight;

    bool mean; /* give a mean even with no weight */

    /* The view of the table, for its centre and for whether it names the fields. */
    const struct hslab_view *view;
};

/*
 * Return an array with a float64 field for each of the table's chosen columns. If the view names
 * none, they are its columns of single numbers, but for positions, ids and smoothing lengths; and
 * if it has none of those, the field is count. The table must last as long as the result.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_project_particles(
    struct hslab_pool *pool, struct hslab_mesh **result, const struct hslab_world *world,
    struct hslab_table *table, const struct hslab_image_params *params, struct hslab_error *err);
