/*
 * How many rows a table of points had before any were cut out of it, which gives their mean
 * spacing. The count is a constant of the table, so it passes through every tool and file. A table
 * that lacks the constant has never been cut.
 */
#pragma once

#include "table/table.h"

/* The name of the constant. Its value is 0 if rows were cut, but it is not known how many. */
#define HSLAB_UNCUT_ROWS "uncut_rows"

HSLAB_NODISCARD enum hslab_status hslab_set_uncut_rows(struct hslab_table *table, double rows,
                                                       struct hslab_error *err);

/* Record the count of a table of points that is being cut, unless an earlier cut has done so. */
HSLAB_NODISCARD enum hslab_status hslab_record_uncut_rows(struct hslab_table *table,
                                                          struct hslab_error *err);

/* For a result that has its input's facts but rows of another kind: mark the count as unknown. */
HSLAB_NODISCARD enum hslab_status hslab_forget_uncut_rows(struct hslab_table *table,
                                                          struct hslab_error *err);

/* The number of rows before any cut, or 0 if it is not known. Call it before applying the filter.
 */
size_t hslab_uncut_rows(const struct hslab_table *table);
