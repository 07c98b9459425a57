/* The windows and the covariance of bandpowers, in hslab's HDF5. See hslab-formats(5). */
#pragma once

#include "io/hdf5/skeleton.h"
#include "spectra/spectra.h"

/* The members are private. */
struct hslab_matrix_writer {
    struct hslab_skeleton *skeleton;
    const struct hslab_spectra *spectra;
    size_t first_window, window_count; /* of datasets */
    size_t covariance;                 /* the number of its dataset */
    double *column;                    /* room for one of the covariance of two pairs */
};

/* Declare whichever the spectra have, as the datasets from number first on. */
HSLAB_NODISCARD enum hslab_status hslab_matrices_declare(struct hslab_pool *pool,
                                                         struct hslab_matrix_writer *writer,
                                                         struct hslab_skeleton *skeleton,
                                                         const struct hslab_spectra *spectra,
                                                         size_t first, struct hslab_error *err);

/* These two take what a struct hslab_spectra_sink is given. */
HSLAB_NODISCARD enum hslab_status hslab_windows_write(const struct hslab_matrix_writer *writer,
                                                      size_t pair, const double *values,
                                                      struct hslab_error *err);
HSLAB_NODISCARD enum hslab_status hslab_covariance_write(const struct hslab_matrix_writer *writer,
                                                         size_t first, size_t second,
                                                         const double *values,
                                                         struct hslab_error *err);
