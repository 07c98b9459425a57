/*
 * Joining by lookup. Every rank indexes the right table, and keeps its added columns in memory. It
 * then goes through its share of the left rows, which never move, and of which there may be any
 * number. Threads share all of that but reading and writing.
 */
#pragma once

#include "table/join/plan.h"

/* Whether the right table fits in this much memory. */
bool hslab_lookup_fits(const struct hslab_join_plan *plan, size_t memory);

/*
 * Give plan->result its rows and its stream, unless the keys cannot be indexed. *joined says which.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_join_by_lookup(struct hslab_pool *pool,
                                                       struct hslab_join_plan *plan,
                                                       const struct hslab_world *world,
                                                       size_t memory, bool *joined,
                                                       struct hslab_error *err);
