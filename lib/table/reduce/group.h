/* A row of aggregates for each distinct key of a table, or for each bin. */
#pragma once

#include "table/reduce/grouping.h"

struct hslab_group_params {
    const char *by;   /* comma-separated columns, which make up the key, or NULL for one group */
    const char *bins; /* as for hslab_binning_create(), or NULL */
    struct hslab_aggregates aggregates;
};

/*
 * Group the rows that pass the table's filter, and give the groups in order of key. If a rank's
 * groups need more than memory bytes, the rows go through a spill file. The result may be
 * streamed. There has to be at least one aggregate, and their array has to last as long as the
 * result. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_group(struct hslab_pool *pool,
                                                    struct hslab_grouped *grouped,
                                                    const struct hslab_world *world,
                                                    struct hslab_table *table,
                                                    const struct hslab_group_params *params,
                                                    size_t memory, struct hslab_error *err);
