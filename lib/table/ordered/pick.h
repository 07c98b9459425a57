/* Keeping one whole row for each distinct key of a table, or for each bin that has any. */
#pragma once

#include "table/reduce/grouping.h"

struct hslab_pick_params {
    const char *by;   /* comma-separated columns, or NULL to keep one row of all */
    const char *bins; /* as for hslab_binning_create(), or NULL */
    const char *rule; /* first, last, min:FIELD or max:FIELD */
    bool shows_named; /* choose the keys and that field too, if they are not chosen */
};

/*
 * Give the chosen columns of the rows that are picked, in order of key, among those that pass the
 * table's filter. The first row wins a tie, and a value that is missing or NaN loses to any other.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_pick(struct hslab_pool *pool,
                                                   struct hslab_grouped *picked,
                                                   const struct hslab_world *world,
                                                   struct hslab_table *table,
                                                   const struct hslab_pick_params *params,
                                                   size_t memory, struct hslab_error *err);
