/*
 * The one pass over a whole text table, which its opening needs. It checks and counts the rows,
 * finds what each column holds, and leaves marks from which any row can be found again. The ranks
 * and their threads each take a portion of the bytes.
 */
#pragma once

#include "format/lines/layout.h"
#include "par/world.h"

/* What may be true of an integer besides its kind. These are counted after the kinds. */
enum {
    HSLAB_TRAIT_NEGATIVE = HSLAB_CELL_KINDS,
    HSLAB_TRAIT_ABOVE_INT64,
    HSLAB_TRAIT_OUT_OF_RANGE, /* of 64 bits, or of the column's declared type */
    HSLAB_TRAIT_INEXACT,      /* float64 would change its digits */
    HSLAB_TRAIT_RESERVED,     /* it is the value that would stand for a missing one */
    HSLAB_CENSUS_ENTRIES
};
#define HSLAB_TRAIT(trait) (1U << HSLAB_TRAIT_##trait)

/* What the cells of a column hold. */
struct hslab_census {
    size_t counts[HSLAB_CENSUS_ENTRIES];
    size_t first_rows[HSLAB_CENSUS_ENTRIES]; /* where each count is not 0 */
    size_t longest;                          /* cell, in bytes */
};

/* How many cells are of a set of kinds and traits, and the first row with one. */
size_t hslab_census_count(const struct hslab_census *census, unsigned kinds);
size_t hslab_census_first(const struct hslab_census *census, unsigned kinds);

/* The start of a line. */
struct hslab_mark {
    size_t offset; /* from the start of the file */
    size_t row;    /* how many come before it */
    size_t line;
};

struct hslab_survey {
    size_t rows;
    struct hslab_census *columns;
    struct hslab_mark *marks; /* in order, from the start of the body; then one for its end */
    size_t mark_count;        /* without that last one */
};

/*
 * declared has the type of each column if the file states them, and is otherwise NULL. Every rank
 * gets the whole survey. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_survey_take(struct hslab_pool *pool,
                                                    struct hslab_survey *survey,
                                                    const struct hslab_world *world,
                                                    const struct hslab_text_layout *layout,
                                                    const struct hslab_type *declared,
                                                    struct hslab_error *err);

/* The index of the last mark that is not after a row. */
size_t hslab_mark_before(const struct hslab_survey *survey, size_t row);

/* A scanner over the body, from a mark on. */
struct hslab_scanner hslab_scan_from(const struct hslab_text_layout *layout,
                                     struct hslab_mark mark);

/* Give back the memory that reading a range of the file's bytes has taken. Any thread may call. */
void hslab_text_drop_pages(const struct hslab_text_layout *layout, size_t begin, size_t end);
