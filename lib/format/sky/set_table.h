/* What files of coefficients and of spectra record about their sets. See hslab-formats(5). */
#pragma once

#include "sky/sets.h"

/* Declare the table as a file's first datasets, and give the number of the next. */
HSLAB_NODISCARD enum hslab_status hslab_set_table_declare(struct hslab_skeleton *skeleton,
                                                          const struct hslab_sky *sky, size_t *next,
                                                          struct hslab_error *err);

/* Write this rank's part: rank 0 the table, and each gang the masks of its sets. */
HSLAB_NODISCARD enum hslab_status hslab_set_table_write(struct hslab_skeleton *skeleton,
                                                        const struct hslab_sky *sky,
                                                        const struct hslab_world *gang,
                                                        struct hslab_range sets, bool first_rank,
                                                        struct hslab_error *err);

/* Append a file's sets and masks to the sky's. */
HSLAB_NODISCARD enum hslab_status hslab_set_table_read(struct hslab_sky *sky,
                                                       struct hslab_file *file,
                                                       struct hslab_error *err);

/* Write this rank's rows of one component, which starts at coefficient first of a dataset. */
HSLAB_NODISCARD enum hslab_status hslab_write_rows(struct hslab_skeleton *skeleton, size_t dataset,
                                                   size_t first, const struct hslab_complex *values,
                                                   const size_t *rows, size_t lmax, size_t mmax,
                                                   const struct hslab_world *gang,
                                                   struct hslab_error *err);

/* Point alm at the whole components in a dataset, mapped if possible. */
HSLAB_NODISCARD enum hslab_status hslab_load_rows(struct hslab_pool *pool,
                                                  struct hslab_coefficients *alm,
                                                  struct hslab_dataset *dataset, size_t lmax,
                                                  size_t mmax, struct hslab_error *err);
