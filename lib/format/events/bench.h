/*
 * Measuring every layout on the user's own events. Each is written to scratch by all the ranks, and
 * read back by rank 0, which times the opening, the longest product, and a sample of single events.
 */
#pragma once

#include "events/layouts/write.h"

/*
 * Set *text, in pool, to a table with a line for each layout. Only rank 0 has the right figures.
 * params->layout is ignored. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_bench_layouts(struct hslab_pool *pool, const char **text,
                                                      const struct hslab_world *world,
                                                      struct hslab_event_index *index,
                                                      const struct hslab_layout_params *params,
                                                      struct hslab_error *err);
