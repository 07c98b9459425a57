/* The plain scientific datasets of an HDF4 file, which is what early versions of Enzo wrote. */
#pragma once

#include "io/dataset.h"

bool hslab_file_is_hdf4(const struct hslab_file *file);

/*
 * Make an array of all the datasets in a file. The path of each is its name. Those that are
 * compressed or chunked are listed too, but are marked as unreadable.
 */
HSLAB_NODISCARD enum hslab_status hslab_hdf4_datasets(struct hslab_pool *pool,
                                                      struct hslab_dataset **datasets,
                                                      size_t *count, struct hslab_file *file,
                                                      struct hslab_error *err);
