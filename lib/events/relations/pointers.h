/*
 * Pointers are columns of row numbers, by which one product points into another of its file. HDF5
 * does not mark them, so search.h finds them by their names, and the user can overrule that; see
 * declared.h.
 *
 * A name is only a hint. Unless a pointer is certain, its values have to bear it out; see
 * borrowed.h and ../index/evidence.h.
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
    bool certain;                   /* it is a well-known convention, or is declared */
    bool declared;                  /* by the user; its single rows may be of any event */
    bool confirmed;       /* the user has said that it counts rows from the start of the file */
    bool names_target;    /* it is called as hit_index, or hit_start with n_hits, is */
    bool names_rows;      /* it is called as hit_index is, in a table with no keys */
    int64_t base;         /* the number that it gives to the first row: 0 or 1 */
    bool zeros_mean_none; /* a range from 0 to 0 is in no place, as IceTray has it */
};

/* What one row points to, counted from the first row of the target's part. */
struct hslab_pointed_rows {
    int64_t begin, end; /* begin is negative if it points to nothing */
};

/* In a vector of row numbers, each component is a pointer of its own. */
static inline struct hslab_pointer hslab_pointer_component(const struct hslab_pointer *pointer,
                                                           size_t i)
{
    struct hslab_pointer part = *pointer;
    part.columns[0] = hslab_column_component(&pointer->columns[0], i);
    return part;
}

static inline bool hslab_ranges_follow_on(const struct hslab_pointer *pointer)
{
    return pointer->kind <= HSLAB_COUNTS;
}

/* Whether a column of a product is one of a pointer's. */
bool hslab_pointer_uses(const struct hslab_pointer *pointer, const struct hslab_product *product,
                        const char *column);

/*
 * Read what some rows of one part of the holder point to. The rows count from the part's first, and
 * have to start there for HSLAB_COUNTS. target_rows is the length of the target's part.
 */
HSLAB_NODISCARD enum hslab_status hslab_read_pointer(const struct hslab_pointer *pointer,
                                                     const struct hslab_part *part,
                                                     struct hslab_range rows, size_t target_rows,
                                                     struct hslab_pointed_rows *pointed,
                                                     struct hslab_error *err);
