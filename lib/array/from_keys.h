/*
 * Turning a table into an array, for save --axes. The distinct values of each key column, in rising
 * order, are the coordinates of an axis, and each row's keys name its cell.
 */
#pragma once

#include "array/array.h"

/*
 * Return the array for a comma-separated list of keys. Its fields are the table's other chosen
 * columns. Cells that have no row are missing, and reading a cell that has two fails. Values are
 * fetched from the table when they are read, with about `memory` bytes. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_array_from_keys(struct hslab_pool *pool,
                                                        struct hslab_ndarray **result,
                                                        const struct hslab_world *world,
                                                        struct hslab_table *table, const char *keys,
                                                        size_t memory, struct hslab_error *err);
