/* The plain scientific datasets of an HDF4 file, which is what early versions of Enzo wrote. */
#pragma once

#include "io/dataset.h"

bool hslab_file_is_hdf4(const struct hslab_file *file);

/* Each dataset's path is its name. Compressed and chunked ones are unreadable. */
HSLAB_NODISCARD enum hslab_status hslab_hdf4_datasets(struct hslab_pool *pool,
                                                      struct hslab_dataset **datasets,
                                                      size_t *count, struct hslab_file *file,
                                                      struct hslab_error *err);
