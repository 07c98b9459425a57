/* Files that hold one bare array, which is raw binary (raw.h) or a .npy file (npy.h). */
#pragma once

#include "format/array/raw.h"
#include "format/format.h"
#include "io/dataset.h"

/* Whether a file is raw binary that the view describes, or a .npy file. */
bool hslab_is_binary_array(const struct hslab_evidence *evidence);

/*
 * Open a file of either sort. If *fortran is then true, the dataset's axes are the array's in
 * reverse. A raw file with no --shape has one axis or, if columns is not 0, a second of that
 * length.
 */
HSLAB_NODISCARD enum hslab_status hslab_binary_open(struct hslab_pool *pool,
                                                    struct hslab_dataset **dataset, bool *fortran,
                                                    struct hslab_file *file,
                                                    const struct hslab_view *view, size_t columns,
                                                    struct hslab_error *err);
