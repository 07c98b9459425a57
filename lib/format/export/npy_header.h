/* The header of a .npy file; see format/array/npy.c. */
#pragma once

#include "par/collective.h"
#include "table/table.h"

/* The bytes that a value of a column takes in the file. */
size_t hslab_npy_value_size(const struct hslab_column *column);

/*
 * Make all that precedes the values of an array of some shape. Its items are records of the
 * columns if records is true, and otherwise values of the only column.
 */
HSLAB_NODISCARD enum hslab_status hslab_npy_header(struct hslab_pool *pool,
                                                   struct hslab_span *header,
                                                   const struct hslab_column *columns, size_t count,
                                                   bool records, const size_t *shape, size_t rank,
                                                   struct hslab_error *err);
