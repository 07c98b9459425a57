/*
 * What the headers of a FITS file say about a HEALPix map. A map is in RING or NESTED order. It has
 * every pixel, or else is partial, and one column lists the pixels that it has. Its components are
 * columns of one table, or each has a table of its own. map_read.h reads the pixels.
 */
#pragma once

#include "format/fits/column.h"
#include "sky/sets.h"

/* HEALPix's value for a bad pixel. */
#define HSLAB_UNSEEN (-1.6375e30)

struct hslab_stored_component {
    const char *name;
    const struct hslab_fits_column *values;
    const struct hslab_fits_column *pixels; /* the pixel of each value, or NULL if it has all */
    bool negated; /* it is U with the IAU's sign, which is the opposite of HEALPix's */
    double bad;   /* the header's value for a bad pixel; NaN and HSLAB_UNSEEN are bad too */
};

struct hslab_stored_map {
    struct hslab_fits *fits; /* whose pool holds the rest */
    size_t nside;
    bool nested;
    char coordinates; /* G, C or E, or 0 if not known */
    const char *unit; /* or NULL if not known */
    size_t component_count;
    struct hslab_stored_component *components;
    size_t extensions;        /* that the components are in */
    bool says_polarised;      /* its header says so, and the components include I, Q and U */
    struct hslab_facts facts; /* what the headers do not state */
};

/* Whether the current table's header says that it is a map of one nside. */
bool hslab_says_it_is_map(const struct hslab_fits *fits);

/* The current table's COORDSYS: G, C or E, or 0 if it is not known. */
char hslab_fits_coordinates(const struct hslab_fits *fits);

/* A column's unit, or NULL if it is not known. */
const char *hslab_known_unit(const struct hslab_fits_column *column);

/*
 * Describe the map in the current table, and perhaps those after it. fields lists its columns, by
 * name or by number from 1, or is NULL to choose them from the header.
 */
HSLAB_NODISCARD enum hslab_status hslab_describe_map(struct hslab_stored_map *map,
                                                     struct hslab_fits *fits, const char *fields,
                                                     struct hslab_error *err);

/*
 * The same with every column that has a number for each pixel, whatever it stands for. fields lists
 * some of them, or is NULL.
 */
HSLAB_NODISCARD enum hslab_status hslab_describe_map_columns(struct hslab_stored_map *map,
                                                             struct hslab_fits *fits,
                                                             const char *fields,
                                                             struct hslab_error *err);

/* The same for a mask, whose two components are the weights for each part of a set. */
HSLAB_NODISCARD enum hslab_status hslab_describe_mask(struct hslab_stored_map *mask,
                                                      struct hslab_fits *fits,
                                                      struct hslab_error *err);
