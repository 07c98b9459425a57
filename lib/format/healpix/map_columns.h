/* Which columns of a FITS table are the components of its map, or the weights of a mask. */
#pragma once

#include "format/fits/column.h"
#include "sky/sets.h"

/* The columns to choose among: all of a table's, but for the pixel numbers of a partial map. */
struct hslab_map_candidates {
    const struct hslab_fits_column *items;
    size_t count; /* at least 1 */
};

/* The places of the chosen ones among those. */
struct hslab_map_columns {
    size_t count;                       /* 1 for I, 2 for Q and U, or 3 for all */
    size_t items[HSLAB_SKY_COMPONENTS]; /* in that order */
};

enum hslab_stokes { HSLAB_STOKES_I, HSLAB_STOKES_Q, HSLAB_STOKES_U, HSLAB_NOT_STOKES };

/* The names that hslab gives their columns. */
extern const char *const hslab_stokes_names[HSLAB_SKY_COMPONENTS];

/* The Stokes parameter that a column or an extension is named for. */
enum hslab_stokes hslab_stokes_named(const char *name);

/* Choose by the columns' names and, where those say nothing, by their order. */
struct hslab_map_columns hslab_guess_map_columns(struct hslab_map_candidates candidates,
                                                 bool says_polarised);

/* The same for a mask. It has two columns, which may be the same: one for each part of a set. */
struct hslab_map_columns hslab_guess_mask_columns(struct hslab_map_candidates candidates);

/* Find the columns in a comma-separated list of names, or of numbers that count from 1. */
HSLAB_NODISCARD enum hslab_status hslab_find_map_columns(struct hslab_map_columns *columns,
                                                         struct hslab_map_candidates candidates,
                                                         const char *fields,
                                                         struct hslab_error *err);
