/* Small tables from files: beams and spectra by l, and HEALPix's pixel windows and ring weights. */
#pragma once

#include "sky/sets.h"

#define HSLAB_MULTIPOLE_COLUMNS 4

/* Columns by l. Where the file starts above l = 0, the first values are 0. */
struct hslab_multipoles {
    double *columns[HSLAB_MULTIPOLE_COLUMNS];
    size_t count, length;
};

/* Read a FITS table, or text whose first column may be l. Further columns are ignored. */
HSLAB_NODISCARD enum hslab_status hslab_multipoles_read(struct hslab_pool *pool,
                                                        struct hslab_multipoles *table,
                                                        const char *name, struct hslab_error *err);

/* A beam up to lmax for each part: text is a Gaussian's FWHM in arcmin, or a file of b_l. */
HSLAB_NODISCARD enum hslab_status hslab_read_beam(struct hslab_pool *pool, const double **beams,
                                                  const char *text, size_t lmax,
                                                  struct hslab_error *err);

/* These two look under $HEALPIX/data or, without that, in Debian's healpy-data. */

/* The pixel window up to lmax for each part. */
HSLAB_NODISCARD enum hslab_status hslab_read_pixel_window(struct hslab_pool *pool,
                                                          const double **windows, size_t nside,
                                                          size_t lmax, struct hslab_error *err);

/* The weight of each pair of rings. */
HSLAB_NODISCARD enum hslab_status hslab_read_ring_weights(struct hslab_pool *pool,
                                                          const double **weights, size_t nside,
                                                          struct hslab_error *err);
