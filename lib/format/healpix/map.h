/* HEALPix maps in FITS files, read a ring at a time. */
#pragma once

#include "format/fits/fits.h"
#include "sky/healpix.h"

/* The current table's COORDSYS: G, C or E, or 0 if it is not known. */
char hslab_fits_coordinates(const struct hslab_fits *fits);

struct hslab_map {
    const char *name;
    size_t nside, components; /* 1, 2 or 3: I, or Q and U, or all three */
    bool nested, iau;
    char coordinates; /* G, C or E, or 0 if not known */
    struct hslab_keyword unit;
    double bad; /* the value of a bad pixel, besides NaN and HEALPix's own */
    struct hslab_fits_column columns[3];
    uint32_t *rows; /* in a partial map, 1 + the row of each pixel, or 0 if it has none */
};

/* Read the current table as a map. fields lists columns by name or by number from 1, or is NULL. */
HSLAB_NODISCARD enum hslab_status hslab_map_open(struct hslab_pool *pool, struct hslab_map *map,
                                                 const struct hslab_fits *fits, const char *fields,
                                                 struct hslab_error *err);

/*
 * One component on a pair's northern (0) or southern (1) ring. Bad pixels are NaN; U is as in
 * HEALPix.
 */
void hslab_map_read(const struct hslab_map *map, size_t component, size_t pair, size_t side,
                    double *out);
