/* The writer of maps. A map is always written as FITS, in RING order, as healpy reads it. */
#pragma once

#include "format/fits/write.h"
#include "pipe/result.h"
#include "sky/map.h"

/*
 * Fail if a map cannot be written under a name, which is NULL for a scratch file. The writer checks
 * this too; a tool calls it to refuse before the work is done.
 */
HSLAB_NODISCARD enum hslab_status hslab_map_check_output(const char *name, struct hslab_error *err);

/* The result for a streamed map. */
struct hslab_result hslab_map_result(struct hslab_map *map);

/* Add the keywords that make the latest table a map like this one. */
HSLAB_NODISCARD enum hslab_status hslab_map_keywords(struct hslab_fits_writer *writer,
                                                     const struct hslab_map *map,
                                                     struct hslab_error *err);

/* Put HEALPix's value for a bad pixel in place of each NaN. */
void hslab_mark_unseen(double *values, size_t n);
