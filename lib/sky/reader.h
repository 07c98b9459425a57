/*
 * How algorithms get at the data of a sky without knowing any file format. format/sky/open.c fills
 * this in. Each function puts its results in the pool that it is given, and none is collective.
 */
#pragma once

#include "sky/sets.h"

/* An open file of masks. The components of its map are the weights for each part of a set. */
struct hslab_mask_file {
    const char *name; /* as the user gave it */
    struct hslab_map map;
    uint64_t identities[HSLAB_PARTS]; /* equal for one column of one file, by any name; never 0 */
};

/* Where a function takes memory, any one thing that it needs beyond that goes into a scratch file.
 */
struct hslab_sky_reader {
    enum hslab_status (*open_map)(struct hslab_pool *pool, struct hslab_map *map,
                                  const struct hslab_set *set, size_t memory,
                                  struct hslab_error *err);
    enum hslab_status (*open_mask)(struct hslab_pool *pool, struct hslab_mask_file *mask,
                                   const char *name, size_t memory, struct hslab_error *err);

    /*
     * Fill in the beams, mean_power and alm of a set of coefficients, in the sky's pool. It gets at
     * least the rows that a layout by l gives to this rank. Coefficients that the file lacks are 0.
     */
    enum hslab_status (*load_set)(struct hslab_sky *sky, struct hslab_set *set,
                                  const struct hslab_alm_layout *layout, struct hslab_error *err);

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
