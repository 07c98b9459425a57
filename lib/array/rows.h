/*
 * An array as a table, with a row for each cell, in C order. Its columns are the fields, the
 * coordinate of each axis, and for an axis of time year, month and day. A field takes the place of
 * any other column with its name.
 */
#pragma once

#include "array/array.h"

/* Fill in a table that has only its pool and name, and make it array->table. */
HSLAB_NODISCARD enum hslab_status hslab_array_as_table(struct hslab_ndarray *array,
                                                       struct hslab_table *table,
                                                       struct hslab_error *err);

/* Whether a column of an array's table is the coordinate of one of its axes. */
bool hslab_is_coordinate(const struct hslab_ndarray *array, const struct hslab_column *column);

/*
 * Return an array with the same axes, whose fields are some columns of an array's table, defined
 * ones too. Cells that the table's filter leaves out are missing.
 */
HSLAB_NODISCARD enum hslab_status hslab_array_of_columns(struct hslab_pool *pool,
                                                         struct hslab_ndarray **result,
                                                         struct hslab_ndarray *array,
                                                         const struct hslab_column *columns,
                                                         size_t count, struct hslab_error *err);

/* The same for the table's chosen columns, but for coordinates, which the axes have. */
HSLAB_NODISCARD enum hslab_status hslab_array_of_chosen(struct hslab_pool *pool,
                                                        struct hslab_ndarray **result,
                                                        struct hslab_ndarray *array,
                                                        struct hslab_error *err);
