/*
 * The factors that the sky tools look up: beams, pixel windows and ring weights. The last two come
 * with HEALPix, and are looked for under $HEALPIX/data or, without that, in Debian's healpy-data.
 */
#pragma once

#include "base/pool.h"

/* Set each part's beam, by l up to lmax. text is a Gaussian's FWHM in arcmin, or a file of b_l. */
HSLAB_NODISCARD enum hslab_status hslab_read_beam(struct hslab_pool *pool, const double **beams,
                                                  const char *text, size_t lmax,
                                                  struct hslab_error *err);

/* Set each part's pixel window, by l up to lmax. */
HSLAB_NODISCARD enum hslab_status hslab_read_pixel_window(struct hslab_pool *pool,
                                                          const double **windows, size_t nside,
                                                          size_t lmax, struct hslab_error *err);

/* Give the quadrature weight of each pair of rings. */
HSLAB_NODISCARD enum hslab_status hslab_read_ring_weights(struct hslab_pool *pool,
                                                          const double **weights, size_t nside,
                                                          struct hslab_error *err);
