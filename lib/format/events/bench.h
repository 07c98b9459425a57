/* Measuring every layout on the user's own events. */
#pragma once

#include "events/layouts/write.h"

/*
 * Write each layout to scratch, read it back and remove it. *text, in pool, is a table with a row
 * for each, and is only whole on rank 0. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_bench_layouts(struct hslab_pool *pool,
                                                      const struct hslab_world *world,
                                                      struct hslab_event_index *index,
                                                      struct hslab_layout_params params,
                                                      const char **text, struct hslab_error *err);
