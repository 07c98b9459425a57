/* Sorting a table stably. */
#pragma once

#include "pipe/output.h"
#include "table/sort/ordering.h"

struct hslab_sort_params {
    const char *keys;            /* columns, each perhaps with :desc, or NULL */
    enum hslab_curve_kind curve; /* orders rows whose keys are equal */
    const char *position;
    bool row_numbers;
    const char *prefix;
};

/*
 * Write the chosen columns in order. What does not fit in memory goes through scratch. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_sort(struct hslab_output *out,
                                                   struct hslab_table *table,
                                                   const struct hslab_sort_params *params,
                                                   size_t memory, struct hslab_error *err);

/* The same for an ordering's table, which has no filter. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_write_sorted(struct hslab_output *out,
                                                     struct hslab_ordering *ordering, size_t memory,
                                                     struct hslab_error *err);
