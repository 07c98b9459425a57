/* Finding the header among the leading lines of a text, by the rule in hslab-formats(5). */
#pragma once

#include "format/lines/sample.h"

/* The line that names the columns. */
struct hslab_header {
    struct hslab_sampled_line line; /* it has no cells if there is no header */
    bool in_comment;
    size_t title_lines; /* the number of the last line that was skipped as a title, or 0 */
};

/*
 * Infer the header of a sample that is not empty, and was taken from start. If expected is true,
 * the file has to have one, so a line of words needs no numbers below it to be taken for one. name
 * is the file's.
 */
HSLAB_NODISCARD enum hslab_status hslab_header_infer(struct hslab_pool *pool,
                                                     struct hslab_header *header,
                                                     const struct hslab_sample *sample,
                                                     struct hslab_scanner start, bool expected,
                                                     const char *name, struct hslab_error *err);

/* Take the line at a place, which may be a comment, as the header of a sample. */
HSLAB_NODISCARD enum hslab_status hslab_header_at(struct hslab_pool *pool,
                                                  struct hslab_header *header,
                                                  const struct hslab_sample *sample,
                                                  struct hslab_scanner place, const char *name,
                                                  struct hslab_error *err);
