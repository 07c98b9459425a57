/* Reading the text of an AMReX plotfile: lines, and the numbers and boxes on them. */
#pragma once

#include "base/error.h"
#include "mesh/box.h"

/* A place in a text file. Set file and rest, and zero the other members. */
struct hslab_amrex_lines {
    const char *file; /* its name, for messages */
    char *rest;       /* the text after the current line, which reading modifies; NULL at the end */
    char *line;       /* what has not yet been scanned of the current line */
    size_t number;    /* of the current line, counting from 1 */
};

/* Move to the next line that is not blank, and return it. At the end of the file it is "". */
char *hslab_amrex_next_line(struct hslab_amrex_lines *lines);

void hslab_amrex_skip_lines(struct hslab_amrex_lines *lines, size_t count);

/* Fail with "FILE: line N: expected WANTED". */
HSLAB_NODISCARD static inline enum hslab_status hslab_amrex_expected(
    const struct hslab_amrex_lines *lines, const char *wanted, struct hslab_error *err)
{
    return hslab_fail(err, "%s: line %zu: expected %s", lines->file, lines->number, wanted);
}

/* Read the whole number that starts the next line. wanted describes it, for the message. */
HSLAB_NODISCARD enum hslab_status hslab_amrex_next_count(struct hslab_amrex_lines *lines,
                                                         const char *wanted, size_t *count,
                                                         struct hslab_error *err);

/*
 * The scanners read from *text and advance it, skipping brackets and commas. Each returns whether
 * the text held what was asked for.
 */
bool hslab_amrex_scan_reals(char **text, double *values, size_t count);
bool hslab_amrex_scan_integers(char **text, int64_t *values, size_t count);

/*
 * Scan a box of cells that is not empty, such as ((0,0) (15,15) (0,0)). Its indices are made to
 * count from origin, which has three.
 */
bool hslab_amrex_scan_box(char **text, struct hslab_box *box, size_t dimensions,
                          const int64_t *origin);
