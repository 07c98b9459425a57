/* Turning cells of text into the values of a column. */
#pragma once

#include "format/lines/scan.h"
#include "table/table.h"

/* The cells of one column, in rows whose cells lie one after another. */
struct hslab_column_cells {
    const char *base;
    const struct hslab_cell_place *places; /* of the first cell */
    size_t stride;                         /* from one row's place to the next's */
    char decimal_mark;
};

/*
 * Store the values of a range of the rows, the first of them at out. Returns the first row whose
 * cell does not suit the column, or SIZE_MAX. That can only be an array: the survey has checked the
 * other cells. Any thread may call.
 */
size_t hslab_convert_cells(char *out, const struct hslab_column *column,
                           const struct hslab_column_cells *cells, struct hslab_range rows);
