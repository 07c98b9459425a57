/*
 * Expressions over a table's columns, as --define and --where give them; hslab-chunk(1) has the
 * syntax. parse.c turns the text into a graph of nodes (node.h), which evaluate.c computes for a
 * batch of rows when they are read.
 */
#pragma once

#include "table/table.h"

/* Add the column that text, of the form NAME=EXPRESSION, describes. */
HSLAB_NODISCARD enum hslab_status hslab_table_define(struct hslab_table *table, const char *text,
                                                     struct hslab_error *err);

/* The NAME of NAME=EXPRESSION, escaped as an item of a comma-separated list. NULL on failure. */
HSLAB_NODISCARD const char *hslab_defined_name(struct hslab_pool *pool, const char *text,
                                               struct hslab_error *err);

/* Narrow the table's filter to the rows where an expression is true. */
HSLAB_NODISCARD enum hslab_status hslab_table_where(struct hslab_table *table, const char *text,
                                                    struct hslab_error *err);

/*
 * A column as an expression would name it: `NAME`, or `NAME`[i] if of_vector is true. NULL on
 * failure.
 */
HSLAB_NODISCARD const char *hslab_column_quoted(struct hslab_pool *pool,
                                                const struct hslab_column *column, bool of_vector,
                                                struct hslab_error *err);
