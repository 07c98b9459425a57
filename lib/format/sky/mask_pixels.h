/*
 * The pixels of effective masks in hslab's HDF5 files, which the errors of bandpowers need. A mask
 * whose nside is 0 has none. See hslab-formats(5).
 */
#pragma once

#include "io/hdf5/skeleton.h"
#include "sky/sets.h"

/* Set the nside and iterations of a stored mask from its file, or leave them 0. */
HSLAB_NODISCARD enum hslab_status hslab_mask_pixels_describe(struct hslab_mask *mask,
                                                             struct hslab_error *err);

/* Set mask->pixels for a stored mask that has them: in the file's mapping, or else in pool. */
HSLAB_NODISCARD enum hslab_status hslab_mask_pixels_load(struct hslab_pool *pool,
                                                         struct hslab_mask *mask,
                                                         struct hslab_error *err);

/* Declare a dataset for each mask that has pixels, and add their number to *count. */
HSLAB_NODISCARD enum hslab_status hslab_mask_pixels_declare(struct hslab_skeleton *skeleton,
                                                            const struct hslab_sky *sky,
                                                            size_t *count, struct hslab_error *err);

/*
 * Write this rank's share of its gang's masks, to the datasets from number first on. Those that are
 * not stored are read again from their maps and mask files. Not collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_mask_pixels_write(struct hslab_skeleton *skeleton,
                                                          const struct hslab_sky *sky, size_t first,
                                                          struct hslab_error *err);
