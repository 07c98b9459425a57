/* Expressions over a table's columns, evaluated a batch at a time. See hslab-chunk(1). */
#pragma once

#include "table/table.h"

/* Add the column that NAME=EXPRESSION describes. */
HSLAB_NODISCARD enum hslab_status hslab_table_define(struct hslab_table *table, const char *text,
                                                     struct hslab_error *err);

/* The name in such a text, as an item for a list of names. NULL on failure. */
HSLAB_NODISCARD const char *hslab_defined_name(struct hslab_pool *pool, const char *text,
                                               struct hslab_error *err);

/* Narrow the table's filter to the rows where an expression is true. */
HSLAB_NODISCARD enum hslab_status hslab_table_where(struct hslab_table *table, const char *text,
                                                    struct hslab_error *err);

/* A column as an expression would name it. NULL on failure. */
HSLAB_NODISCARD const char *hslab_column_quoted(struct hslab_pool *pool,
                                                const struct hslab_column *column, bool of_vector,
                                                struct hslab_error *err);

/* Compute rows of a defined column. Any table with the same columns will do. */
HSLAB_NODISCARD enum hslab_status hslab_evaluate(struct hslab_table *table,
                                                 const struct hslab_column *column, size_t first,
                                                 size_t n, void *out, struct hslab_error *err);

/* List which of n <= HSLAB_BATCH rows from first pass the table's filter, counting from 0. */
HSLAB_NODISCARD enum hslab_status hslab_filter(struct hslab_table *table, size_t first, size_t n,
                                               uint32_t *kept, size_t *count,
                                               struct hslab_error *err);
