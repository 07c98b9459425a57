/*
 * HEALPix's FITS files of coefficients. There is a table for each component, with the columns
 * INDEX, REAL and IMAG. The index is l^2 + l + m + 1. Rows come in any order, and zeros may be
 * left out.
 */
#pragma once

#include "format/fits/fits.h"
#include "sky/sets.h"

/* hslab sets these keywords to T if the set had a mask or a beam, which the file does not hold. */
#define HSLAB_MASK_KEY "HSLMASK"
#define HSLAB_BEAM_KEY "HSLBEAM"

/* Whether the current table holds coefficients, given that it is sky data. */
bool hslab_may_be_alm_table(const struct hslab_fits *fits);

/* Whether its columns' names leave no doubt of that. */
bool hslab_is_alm_table(const struct hslab_fits *fits);

/*
 * Describe a set from the current table and those after it. The limits are found by reading every
 * index. The unit lasts as long as the file is open.
 */
HSLAB_NODISCARD enum hslab_status hslab_alm_fits_describe(struct hslab_set *set,
                                                          struct hslab_fits *fits,
                                                          struct hslab_error *err);

/* Read this rank's rows of a set into components, which are zeroed and have a layout by l. */
HSLAB_NODISCARD enum hslab_status hslab_alm_fits_read(const struct hslab_set *set,
                                                      struct hslab_complex *const *components,
                                                      const struct hslab_alm_layout *layout,
                                                      const struct hslab_world *gang, size_t memory,
                                                      struct hslab_error *err);
