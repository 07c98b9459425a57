/*
 * Reading HEALPix maps from FITS tables. A map is in RING or NESTED order. It has every pixel, or
 * else is partial, and its first column lists the pixels that it has.
 */
#pragma once

#include "format/fits/fits.h"
#include "sky/map.h"

/* The current table's COORDSYS: G, C or E, or 0 if it is not known. */
char hslab_fits_coordinates(const struct hslab_fits *fits);

/*
 * Make a readable map of the current table, which lasts as long as both pool and the open file.
 * fields lists its columns, by name or by number from 1, or is NULL to choose them from the header.
 */
HSLAB_NODISCARD enum hslab_status hslab_map_open(struct hslab_pool *pool, struct hslab_map *map,
                                                 const struct hslab_fits *fits, const char *fields,
                                                 struct hslab_error *err);
