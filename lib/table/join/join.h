/*
 * Joining a table, the left one, to the rows of another, the right one, that have the same keys.
 * The result is in the order of the left rows, and for each of those in the order of the right.
 */
#pragma once

#include "table/join/plan.h"

/*
 * Join the rows that pass the tables' filters, using about memory bytes on each rank. The result is
 * streamed, so both tables have to last until it is written or held. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_join(
    struct hslab_pool *pool, struct hslab_table **result, const struct hslab_world *world,
    struct hslab_table *left, struct hslab_table *right, const struct hslab_join_params *params,
    size_t memory, struct hslab_error *err);
