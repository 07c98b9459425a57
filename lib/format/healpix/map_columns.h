/* Which columns of a FITS table are the components of its map. Columns count from 0. */
#pragma once

#include "format/fits/fits.h"
#include "sky/map.h"

struct hslab_map_columns {
    size_t count;                       /* 1 for I, 2 for Q and U, or 3 for all */
    size_t items[HSLAB_SKY_COMPONENTS]; /* in that order */
};

/* Choose from the header, among the columns from first on. */
struct hslab_map_columns hslab_guess_map_columns(const struct hslab_fits *fits, size_t first);

/* Find the columns in a comma-separated list of names, or of numbers that count from 1. */
HSLAB_NODISCARD enum hslab_status hslab_find_map_columns(struct hslab_map_columns *columns,
                                                         const struct hslab_fits *fits,
                                                         const char *fields,
                                                         struct hslab_error *err);
