/*
 * Joining by sorting, for tables of any size on any number of ranks:
 *
 *   1. Sort the left keys with their rows' numbers, and the right keys with the added columns.
 *   2. Read the two side by side as a table of pairs, which is in order of key; see pairs.h.
 *   3. Sort the pairs by the number of their left row, and fetch that row as each comes out.
 *
 * A sort divides equal keys among the ranks, and any rank can read any pair. So no step needs the
 * rows of one key on one rank, or in memory, however many they are.
 */
#pragma once

#include "table/join/plan.h"

/*
 * Give plan->result its rows and its stream. readable has the left's chosen columns, and any rank
 * can read any of its rows. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_join_by_merging(struct hslab_pool *pool,
                                                        struct hslab_join_plan *plan,
                                                        struct hslab_table *readable,
                                                        const struct hslab_world *world,
                                                        size_t memory, struct hslab_error *err);
