/*
 * HEALPix maps as a table, with a row for each pixel in RING order. Bad pixels are missing values,
 * and pixel, lon and lat are derived columns. Several maps of one nside stand side by side.
 */
#pragma once

#include "pipe/manifest.h"
#include "sky/map.h"
#include "table/table.h"

/* The format's open_table(); see format/format.h. */
HSLAB_NODISCARD enum hslab_status hslab_open_map_rows(struct hslab_table *table,
                                                      struct hslab_manifest *manifest,
                                                      struct hslab_error *err);

/*
 * Whether a table was opened in that way, and still has a row for each pixel: applying its filter
 * ends that.
 */
bool hslab_is_map_rows(const struct hslab_table *table);

/* What a map of such a table's chosen columns would say of itself. It has no pixels to read. */
struct hslab_map hslab_map_of_rows(const struct hslab_table *table);

/*
 * Copy a column of up to HSLAB_BATCH pixels to out, with NaN for those that are missing or that the
 * table's filter rejects. rows is working space.
 */
HSLAB_NODISCARD enum hslab_status hslab_read_pixels(struct hslab_table *table,
                                                    const struct hslab_column *column, size_t first,
                                                    size_t n, struct hslab_rows *rows, double *out,
                                                    struct hslab_error *err);
