/*
 * How algorithms get at the data of a sky without knowing any file format. format/sky/open.c fills
 * this in. Each function puts its results in the pool that it is given, and none is collective.
 */
#pragma once

#include "sky/sets.h"

struct hslab_sky_reader {
    /* Open a map or a mask. fields lists the columns to use, or is NULL for the usual ones. */
    enum hslab_status (*open_map)(struct hslab_pool *pool, struct hslab_map *map, const char *file,
                                  const char *fields, struct hslab_error *err);

    /*
     * Fill in set->alm for a set of coefficients, with at least the rows that a layout by l gives
     * to this rank of the gang. Coefficients that the file lacks are 0.
     */
    enum hslab_status (*load_set)(struct hslab_pool *pool, struct hslab_set *set,
                                  const struct hslab_alm_layout *layout,
                                  const struct hslab_world *gang, struct hslab_error *err);

    /* Fill in mask->alm for a stored mask, with every row. */
    enum hslab_status (*load_mask)(struct hslab_pool *pool, struct hslab_mask *mask,
                                   struct hslab_error *err);

    /* Set each part's beam, by l up to lmax. text is a Gaussian's FWHM in arcmin, or a file. */
    enum hslab_status (*read_beam)(struct hslab_pool *pool, const double **beams, const char *text,
                                   size_t lmax, struct hslab_error *err);

    /* Set each part's pixel window, by l up to lmax. */
    enum hslab_status (*read_pixel_window)(struct hslab_pool *pool, const double **windows,
                                           size_t nside, size_t lmax, struct hslab_error *err);

    /* Give HEALPix's quadrature weights, by pair of rings. */
    enum hslab_status (*read_ring_weights)(struct hslab_pool *pool, const double **weights,
                                           size_t nside, struct hslab_error *err);
};
