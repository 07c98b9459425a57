/*
 * Finding the columns that may be pointers, by their names:
 *
 *     hits/_indices, hits_indices, __I3Index__/hits    a table of ranges in hits
 *     cumulative_length                                the ends of ranges in flattened_data
 *     last_hit, hit_start, hit_stop, n_hits, hit_row   and the like, in any table, for hits
 *     hit_range, leading_hit_index, firstHit           likewise
 *     parent_index, first_daughter                     and the like, for the column's own table
 *     start and stop, or start and count               for any table
 */
#pragma once

#include "events/relations/pointers.h"

/* Fill in events->pointers, with the likelier first where one column has several meanings. */
HSLAB_NODISCARD enum hslab_status hslab_find_pointers(struct hslab_events *events,
                                                      struct hslab_error *err);
