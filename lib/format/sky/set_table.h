/*
 * What hslab's HDF5 files of coefficients and of spectra both record about their sets: lmax and
 * mmax, a few datasets with a row for each set, and the coefficients of the masks. See
 * hslab-formats(5).
 */
#pragma once

#include "io/hdf5/skeleton.h"
#include "sky/sets.h"

/* Declare the table as a file's first datasets. *next is set to the number of the next dataset. */
HSLAB_NODISCARD enum hslab_status hslab_set_table_declare(struct hslab_skeleton *skeleton,
                                                          const struct hslab_sky *sky, size_t *next,
                                                          struct hslab_error *err);

/* Write this rank's share: each gang writes the masks that it holds, and rank 0 all the rest. */
HSLAB_NODISCARD enum hslab_status hslab_set_table_write(struct hslab_skeleton *skeleton,
                                                        const struct hslab_sky *sky,
                                                        struct hslab_error *err);

/* Append a file's sets and masks to the sky's. No coefficients are loaded. */
HSLAB_NODISCARD enum hslab_status hslab_set_table_read(struct hslab_sky *sky,
                                                       struct hslab_file *file,
                                                       struct hslab_error *err);
