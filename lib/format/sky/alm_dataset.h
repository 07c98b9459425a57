/*
 * The coefficients of one set or mask in hslab's HDF5 files: a dataset of float64, by component,
 * coefficient, and real or imaginary part. Coefficients are in whole rows of l, as in sky/alm.h.
 */
#pragma once

#include "io/dataset.h"
#include "io/hdf5/skeleton.h"
#include "sky/sets.h"

/* Formats for the paths of those datasets, given the number of the set or mask in its file. */
#define HSLAB_ALM_PATH "/alm/%zu"
#define HSLAB_MASK_PATH "/masks/%zu"

/*
 * Check a dataset's type and shape, and point alm at all its rows: in the file's mapping if
 * possible, else in pool.
 */
HSLAB_NODISCARD enum hslab_status hslab_alm_dataset_load(struct hslab_pool *pool,
                                                         struct hslab_coefficients *alm,
                                                         struct hslab_file *file, const char *path,
                                                         size_t components, size_t lmax,
                                                         size_t mmax, struct hslab_error *err);

HSLAB_NODISCARD enum hslab_status hslab_alm_dataset_declare(struct hslab_skeleton *skeleton,
                                                            const char *path, size_t components,
                                                            size_t lmax, size_t mmax,
                                                            struct hslab_error *err);

/* Write what a gang holds to the declared dataset with a number. Collective over the gang. */
HSLAB_NODISCARD enum hslab_status hslab_alm_dataset_write(
    struct hslab_skeleton *skeleton, size_t dataset, const struct hslab_coefficients *alm,
    size_t components, size_t lmax, size_t mmax, const struct hslab_world *gang,
    struct hslab_error *err);
