/*
 * Reading columns that have no expression. hslab_table_read() is built on this, and so is the
 * evaluation of expressions, whose operands are such columns.
 */
#pragma once

#include "table/table.h"

/* hslab_table_read() for a column with no expression. */
HSLAB_NODISCARD enum hslab_status hslab_table_read_stored(struct hslab_table *table,
                                                          const struct hslab_column *column,
                                                          size_t first, size_t n,
                                                          struct hslab_rows *rows,
                                                          struct hslab_error *err);

/* Convert n rows that have just been read from a column of numbers to doubles. */
HSLAB_NODISCARD enum hslab_status hslab_rows_to_doubles(struct hslab_rows *rows,
                                                        const struct hslab_column *column, size_t n,
                                                        struct hslab_error *err);
