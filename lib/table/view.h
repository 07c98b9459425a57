/* How a view grows along a pipe, and what it does to a table's rows. */
#pragma once

#include "pipe/manifest.h"
#include "table/table.h"

/* Add the options of one stage to the view that the stage has been handed. */
HSLAB_NODISCARD enum hslab_status hslab_view_extend(struct hslab_pool *pool,
                                                    struct hslab_view *view,
                                                    const struct hslab_view *stage,
                                                    struct hslab_error *err);

/*
 * The name of an option in the view that needs a mesh, or NULL if there is none. If the input
 * has_rows, the steps that work on any table are allowed.
 */
const char *hslab_view_mesh_option(const struct hslab_view *view, bool has_rows);

/*
 * Define, filter and choose a table's columns as the view says. --sphere, --box and --index count
 * only if apply_regions is true. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_use_view(const struct hslab_world *world,
                                                       struct hslab_table *table,
                                                       const struct hslab_view *view,
                                                       bool apply_regions, struct hslab_error *err);
