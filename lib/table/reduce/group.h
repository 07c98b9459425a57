/* A row of aggregates for each distinct key, or for each bin. */
#pragma once

#include "pipe/output.h"
#include "table/reduce/aggregate.h"

struct hslab_group_params {
    const char *by;   /* comma-separated keys */
    const char *bins; /* LO:HI:N[:log] for each, or NULL */
    struct hslab_aggregates aggregates;
};

/* Write the groups in order of key, and count the rows that are in no bin. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_table_group(struct hslab_output *out,
                                                    struct hslab_table *table,
                                                    const struct hslab_group_params *params,
                                                    size_t memory, size_t *outside,
                                                    struct hslab_error *err);
