/*
 * Pointers are columns of row numbers, by which one product points into another of its file. HDF5
 * does not mark them, so they are found by their names:
 *
 *     hits/_indices, hits_indices, __I3Index__/hits    a table of ranges in hits
 *     cumulative_length                                the ends of ranges in flattened_data
 *     last_hit, hit_start, hit_stop, n_hits, hit_row   and the like, in any table, for hits
 *     start and stop, or start and count               for any table
 *
 * A name is only a hint. Unless a pointer is certain, its values have to bear it out; see
 * borrowed.h and ../index/renumber.h.
 */
#pragma once

#include "events/events.h"

enum hslab_pointer_kind {
    /* The ranges of these follow one another, and cover the whole target. */
    HSLAB_LAST_ROWS,
    HSLAB_ENDS,
    HSLAB_STARTS,
    HSLAB_COUNTS, /* which are no row numbers, and never change */

    HSLAB_STARTS_AND_STOPS,
    HSLAB_FIRST_AND_LAST_ROWS,
    HSLAB_STARTS_AND_COUNTS,
    HSLAB_SINGLE_ROWS
};

struct hslab_pointer {
    struct hslab_product *holder, *target;
    enum hslab_pointer_kind kind;
    struct hslab_column columns[2]; /* of the holder's table; the second is for kinds with two */
    bool certain;                   /* it is a well-known convention */
    bool names_rows;                /* it is called as hit_row or hit_index is */
    bool zeros_mean_none;           /* a range from 0 to 0 is in no place, as IceTray has it */
};

/* What one row points to, counted from the first row of the target's part. */
struct hslab_pointed_rows {
    int64_t begin, end; /* begin is negative if it points to nothing */
};

static inline bool hslab_ranges_follow_on(const struct hslab_pointer *pointer)
{
    return pointer->kind <= HSLAB_COUNTS;
}

/* Fill in events->pointers, with the likelier first where one column has several meanings. */
HSLAB_NODISCARD enum hslab_status hslab_find_pointers(struct hslab_events *events,
                                                      struct hslab_error *err);

/*
 * Read what some rows of one part of the holder point to. The rows count from the part's first, and
 * have to start there for HSLAB_COUNTS. target_rows is the length of the target's part.
 */
HSLAB_NODISCARD enum hslab_status hslab_read_pointer(const struct hslab_pointer *pointer,
                                                     const struct hslab_part *part,
                                                     struct hslab_range rows, size_t target_rows,
                                                     struct hslab_pointed_rows *pointed,
                                                     struct hslab_error *err);
