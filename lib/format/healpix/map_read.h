/* Reading the pixels of a HEALPix map in a FITS file, a ring at a time. */
#pragma once

#include "format/healpix/map.h"

/*
 * Make a described map readable, for as long as its file is open. The inflated file, if it is
 * gzipped, and the index of a partial map go into scratch files if they take more than memory.
 */
HSLAB_NODISCARD enum hslab_status hslab_map_load(struct hslab_map *map,
                                                 const struct hslab_stored_map *stored,
                                                 size_t memory, struct hslab_error *err);

/* Like read_ring() of a map that was loaded so, for n pixels from RING index first on. */
void hslab_map_read_pixels(const struct hslab_map *map, size_t component, size_t first, size_t n,
                           double *out);
