/* Grouping by many distinct keys: the rows are sorted in memory, and tallied a few at a time. */
#pragma once

#include "table/reduce/grouping.h"

/* The most memory that this takes on one rank, for a grouping with no bins of so many rows. */
size_t hslab_sorted_group_bytes(const struct hslab_grouping *grouping, size_t rows, size_t threads);

/* The result is streamed. The table's filter is applied, and its choice is changed. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_group_by_sorting(struct hslab_pool *pool,
                                                         struct hslab_grouped *grouped,
                                                         const struct hslab_world *world,
                                                         struct hslab_table *table,
                                                         const struct hslab_grouping_plan *plan,
                                                         size_t threads, struct hslab_error *err);
