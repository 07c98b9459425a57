/* The rows of a join in order of key, worked out as they are read from its two sorted sides. */
#pragma once

#include "table/join/plan.h"

/* Two tables that any rank can read. Each is in order of its last columns: its keys' words. */
struct hslab_sorted_sides {
    struct hslab_table *left;  /* its first column is each row's number in the left table */
    struct hslab_table *right; /* its first columns are the added ones */
    size_t words;
};

/*
 * Make a table in pool with a row for each of the join's: the number of its left row, and then the
 * added columns. Any rank can read any of them. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_join_pairs(struct hslab_pool *pool,
                                                   struct hslab_table **pairs,
                                                   const struct hslab_world *world,
                                                   const struct hslab_join_plan *plan,
                                                   const struct hslab_sorted_sides *sides,
                                                   struct hslab_error *err);
