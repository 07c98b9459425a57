/* numpy's .npy files, each of which holds one array. */
#pragma once

#include "io/dataset.h"

bool hslab_file_is_npy(const struct hslab_file *file);

/*
 * Fill in a zeroed dataset, whose file is set, from the file's header. *fortran tells whether the
 * first axis is the fastest.
 */
HSLAB_NODISCARD enum hslab_status hslab_npy_describe(struct hslab_dataset *dataset, bool *fortran,
                                                     struct hslab_error *err);

/*
 * Values of float16 are described by their bits, as uint16, so that they can be sliced. If *dataset
 * is like that, replace it by one that gives float32.
 */
HSLAB_NODISCARD enum hslab_status hslab_npy_widen_halves(struct hslab_pool *pool,
                                                         struct hslab_dataset **dataset,
                                                         struct hslab_error *err);
