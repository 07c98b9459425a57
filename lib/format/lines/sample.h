/* The leading lines of a text, from which its separator and its header are inferred. */
#pragma once

#include "format/lines/kinds.h"

/* A line that is not blank, not a comment, and more than separators. */
struct hslab_sampled_line {
    struct hslab_scanner start, after;
    enum hslab_line_kind kind; /* after a fault there are no cells */
    struct hslab_text_cell *cells;
    size_t count;          /* of cells */
    size_t used;           /* the same without any empty ones at the end */
    size_t filled;         /* cells that are not empty */
    size_t numbers, words; /* a bool or a NaN counts as a number, and NA as neither */
};

struct hslab_sample {
    char separator;
    struct hslab_sampled_line *lines;
    size_t count;
    size_t usual_width; /* the commonest number of cells */
    size_t fitting;     /* how many lines have that many */
    size_t needed;      /* the most cells that one of those uses */
    size_t words;       /* in all lines */
};

/* The cells that count as numbers in a sample. */
#define HSLAB_VALUE_CELLS (HSLAB_NUMBER_CELLS | HSLAB_CELLS(NAN) | HSLAB_CELLS(BOOL))

/* Describe the one line that starts at a place, whatever its kind. */
HSLAB_NODISCARD enum hslab_status hslab_sample_line(struct hslab_pool *pool,
                                                    struct hslab_sampled_line *line,
                                                    struct hslab_scanner start,
                                                    struct hslab_error *err);

/*
 * Sample the lines from a place on. If start.separator is NUL, choose the separator that cuts them
 * most evenly. name is the file's.
 */
HSLAB_NODISCARD enum hslab_status hslab_sample_take(struct hslab_pool *pool,
                                                    struct hslab_sample *sample,
                                                    struct hslab_scanner start, const char *name,
                                                    struct hslab_error *err);
