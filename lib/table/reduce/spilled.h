/* Grouping through a spill file, for groups whose tallies do not fit in memory. */
#pragma once

#include "table/reduce/grouping.h"

/*
 * Partition the rows that pass a table's filter, and give a table that groups them as it is
 * streamed. What the plan points to has to last as long as that table. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_group_through_scratch(
    struct hslab_pool *pool, struct hslab_grouped *grouped, const struct hslab_world *world,
    struct hslab_table *table, const struct hslab_grouping_plan *plan, size_t memory,
    struct hslab_error *err);
