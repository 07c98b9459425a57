/* Tallying a rank's rows in threads, each of which has a grouping of its own until they merge. */
#pragma once

#include "table/reduce/grouping.h"

struct hslab_grouping_limits {
    size_t threads;
    size_t tally_bytes; /* for all the threads together */
    size_t keys;        /* for each thread */
};

/*
 * Tally this rank's share of the rows that pass, in a grouping that has just been started. If a
 * limit is exceeded, this sets the flag in the tallies' allowance, and may or may not fail.
 */
HSLAB_NODISCARD enum hslab_status hslab_grouping_add_share(struct hslab_grouping *grouping,
                                                           const struct hslab_world *world,
                                                           struct hslab_table *table,
                                                           struct hslab_grouping_limits limits,
                                                           struct hslab_error *err);
