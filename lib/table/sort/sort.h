/*
 * Sorting a table stably. The result is a streamed table with the input's chosen columns: no row
 * moves until it is written or held, so the input has to last until then.
 */
#pragma once

#include "table/sort/ordering.h"

struct hslab_sort_params {
    const char *keys;            /* comma-separated columns, each perhaps with :desc, or NULL */
    enum hslab_curve_kind curve; /* orders the rows whose keys are equal, or HSLAB_NO_CURVE */
    const char *position;        /* the columns that the curve goes by, or NULL for the usual */
    bool row_numbers;            /* add a column that says where in the input each row was */
    const char *prefix;          /* of that column's name, or NULL */
};

/*
 * Sort the rows that pass a table's filter. If they need more than memory bytes on a rank, they go
 * through a spill file. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_sort(struct hslab_pool *pool,
                                                   struct hslab_table **result,
                                                   const struct hslab_world *world,
                                                   struct hslab_table *table,
                                                   const struct hslab_sort_params *params,
                                                   size_t memory, struct hslab_error *err);

/*
 * The same for an ordering's table, which must have no filter and not be streamed. The ordering is
 * copied, but its table and the arrays of its key have to last as long as the result. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_sort_by(struct hslab_pool *pool,
                                                      struct hslab_table **result,
                                                      const struct hslab_world *world,
                                                      const struct hslab_ordering *ordering,
                                                      size_t memory, struct hslab_error *err);
