/* Views as they grow along a pipe, and what they do to rows. */
#pragma once

#include "pipe/manifest.h"
#include "table/table.h"

/* Add one stage's options, and its --path, to the view that it has been handed. */
HSLAB_NODISCARD enum hslab_status hslab_view_extend(struct hslab_pool *pool,
                                                    struct hslab_view *view,
                                                    const struct hslab_view *stage,
                                                    const char *path, struct hslab_error *err);

/* An option of the view that only meshes have, or NULL. rows allows those that tables have too. */
const char *hslab_view_mesh_option(const struct hslab_view *view, bool rows);

/* Define, filter and choose a table's columns. A mesh applies the regions itself. */
HSLAB_NODISCARD enum hslab_status hslab_view_rows(struct hslab_table *table,
                                                  const struct hslab_view *view, bool regions,
                                                  struct hslab_error *err);
