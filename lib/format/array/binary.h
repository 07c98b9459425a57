/* Arrays in files other than HDF5, whose values lie in the mapping as they are. */
#pragma once

#include "format/format.h"
#include "io/dataset.h"

/* The options that describe raw binary. */
extern const struct hslab_format_option hslab_dtype_option;
extern const struct hslab_format_option hslab_shape_option;
extern const struct hslab_format_option hslab_offset_option;
extern const struct hslab_format_option hslab_order_option;

/* Whether a file is raw binary that the view describes, or one of numpy's. */
bool hslab_is_binary_array(const struct hslab_evidence *evidence);

/*
 * Open such a file. If *fortran is then true, the dataset's axes are the array's in reverse. A raw
 * file with no --shape has one axis or, if columns is not 0, a second of that length.
 */
HSLAB_NODISCARD enum hslab_status hslab_binary_open(struct hslab_pool *pool,
                                                    struct hslab_dataset **dataset, bool *fortran,
                                                    struct hslab_file *file,
                                                    const struct hslab_view *view, size_t columns,
                                                    struct hslab_error *err);
