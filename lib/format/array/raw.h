/* Raw binary: a file that holds only an array's values, which the user describes with options. */
#pragma once

#include "format/format.h"
#include "io/dataset.h"

extern const struct hslab_format_option hslab_dtype_option;
extern const struct hslab_format_option hslab_shape_option;
extern const struct hslab_format_option hslab_offset_option;
extern const struct hslab_format_option hslab_order_option;

/*
 * Fill in a zeroed dataset, whose file is set, from a view that has --dtype. *fortran tells whether
 * the first axis is the fastest. Without --shape the array has one axis or, if columns is not 0, a
 * second of that length.
 */
HSLAB_NODISCARD enum hslab_status hslab_raw_describe(struct hslab_dataset *dataset, bool *fortran,
                                                     const struct hslab_view *view, size_t columns,
                                                     struct hslab_error *err);
