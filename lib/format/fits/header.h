/*
 * The header of one part of a FITS file. It is a series of cards: lines of fixed length, most of
 * which give a keyword and its value, as in
 *
 *     TTYPE1  = 'TEMPERATURE'        / a comment
 *     HIERARCH a longer keyword = 0.3
 */
#pragma once

#include "base/size.h"

#define HSLAB_FITS_CARD ((size_t)80)
#define HSLAB_FITS_KEY ((size_t)8) /* the bytes of a card that hold an ordinary keyword */

/* A FITS file is a series of blocks of this many bytes. */
#define HSLAB_FITS_BLOCK ((size_t)2880)

struct hslab_fits_header {
    const char *cards; /* those before END */
    size_t count;
};

/* A keyword or a value, without quotes or surrounding space. */
struct hslab_keyword {
    char text[HSLAB_FITS_CARD + 1];
};

struct hslab_card {
    struct hslab_keyword key, value; /* both are empty on a card that has no value */
    bool quoted;
};

struct hslab_card hslab_fits_card(const struct hslab_fits_header *header, size_t index);

/* The value of an ordinary keyword as it is written. It is empty if the keyword is absent. */
struct hslab_keyword hslab_fits_value(const struct hslab_fits_header *header, const char *key);

/* A numbered keyword, such as a column's: TTYPE with index 0 is TTYPE1. */
struct hslab_keyword hslab_fits_numbered(const char *root, size_t index);

/* The value of a numbered keyword. */
struct hslab_keyword hslab_fits_numbered_value(const struct hslab_fits_header *header,
                                               const char *root, size_t index);

/* Set *count from a keyword. Returns false if that is absent, or is no whole number from 0 up. */
bool hslab_fits_count_of(const struct hslab_fits_header *header, const char *key, size_t *count);

/* Whether a keyword describes how the file is laid out, and so is no fact about its data. */
bool hslab_fits_is_structural(const char *key);
