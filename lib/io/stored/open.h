/* Finding out how an HDF5 dataset is stored, and choosing its reader. See stored.h. */
#pragma once

#include "io/stored/stored.h"

/* Open a dataset until pool is released. No elements are read. (*stored)->id is left valid. */
HSLAB_NODISCARD enum hslab_status hslab_stored_open(struct hslab_pool *pool,
                                                    struct hslab_stored **stored,
                                                    struct hslab_file *file, const char *path,
                                                    struct hslab_error *err);
