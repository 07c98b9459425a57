/* Computing a table's defined columns and its filter, a batch of rows at a time. */
#pragma once

#include "table/table.h"

/*
 * Fill out with rows [first, first + n) of a column that has an expression. The table can be any
 * that has the same columns and graph as the one for which the column was defined.
 */
HSLAB_NODISCARD enum hslab_status hslab_evaluate(struct hslab_table *table,
                                                 const struct hslab_column *column, size_t first,
                                                 size_t n, void *out, struct hslab_error *err);

/*
 * Find which of rows [first, first + n) pass the table's filter, where n <= HSLAB_BATCH. kept,
 * which has room for n, gets their offsets from first, and *count their number.
 */
HSLAB_NODISCARD enum hslab_status hslab_filter(struct hslab_table *table, size_t first, size_t n,
                                               uint32_t *kept, size_t *count,
                                               struct hslab_error *err);
