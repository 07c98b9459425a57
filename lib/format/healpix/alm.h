/*
 * HEALPix's FITS files of coefficients. There is a table for each component, with the columns
 * INDEX, REAL and IMAG. The index is l^2 + l + m + 1. Rows come in any order, and zeros may be
 * left out.
 */
#pragma once

#include "format/fits/fits.h"
#include "sky/sets.h"

/* Whether the current table holds coefficients. */
bool hslab_is_alm_table(const struct hslab_fits *fits);

/*
 * Fill in a set's form, components, limits, nside and coordinates, from the current table and those
 * after it. The limits are found by reading every index.
 */
HSLAB_NODISCARD enum hslab_status hslab_alm_fits_describe(struct hslab_set *set,
                                                          struct hslab_fits *fits,
                                                          struct hslab_error *err);

/* Read this rank's rows of a set into components, which are zeroed and have a layout by l. */
HSLAB_NODISCARD enum hslab_status hslab_alm_fits_read(const struct hslab_set *set,
                                                      struct hslab_complex *const *components,
                                                      const struct hslab_alm_layout *layout,
                                                      const struct hslab_world *gang,
                                                      struct hslab_error *err);
