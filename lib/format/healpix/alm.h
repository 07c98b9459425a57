/* HEALPix's files of coefficients: a table for each component, of l^2 + l + m + 1 and the value. */
#pragma once

#include "format/fits/fits.h"
#include "sky/sets.h"

bool hslab_is_alm_table(const struct hslab_fits *fits);

/*
 * Fill in a set's form, components, limits, nside and coordinates. The limits come from the
 * indices.
 */
HSLAB_NODISCARD enum hslab_status hslab_alm_fits_describe(struct hslab_set *set,
                                                          struct hslab_fits *fits,
                                                          struct hslab_error *err);

/* Read this rank's rows of a set into zeroed components. */
HSLAB_NODISCARD enum hslab_status hslab_alm_fits_read(const struct hslab_set *set,
                                                      struct hslab_complex *const *components,
                                                      const struct hslab_alm_layout *layout,
                                                      const struct hslab_world *gang,
                                                      struct hslab_error *err);
