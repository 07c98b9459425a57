/* Where the rows that a pointer leads to have gone, once their product is in order of key. */
#pragma once

#include "events/index/index.h"
#include "events/relations/pointers.h"

/* What the values of a pointer show, as bits. */
enum {
    HSLAB_POINTS_TO_ROWS = 1,         /* some row points to rows of its own event */
    HSLAB_POINTS_ASTRAY = 2,          /* or outside the table, or to a range of another event */
    HSLAB_POINTS_TO_LOST = 4,         /* or to rows that are left out, or no longer in place */
    HSLAB_ASTRAY_IN_A_SET = 8,        /* or astray, in a set that an old release may have merged */
    HSLAB_POINTS_TO_OTHER_EVENT = 16, /* or to one row of another event */
    HSLAB_EXCEEDS_ITS_EVENT = 32,     /* some number is too high to count within its event */
    HSLAB_NUMBER_CHANGES = 64         /* some number changes, other than a range of a whole event */
};

#define HSLAB_SIGNS 7

/* Whether a pointer may lead to a target whose rows belong to the file, as those of a geometry do.
 */
static inline bool hslab_points_into_file_rows(const struct hslab_pointer *pointer,
                                               const struct hslab_indexed_product *target)
{
    if (target->has_event_rows || target->product->keys.found > 0 || target->rows.rows == 0)
        return false;
    const bool is_pair = pointer->columns[1].name != NULL;
    return pointer->names_target || (is_pair && !pointer->certain);
}

/*
 * Find what sorted rows [first, first + n) of a pointer's holder point to, in the target's sorted
 * rows. Add to *signs what the values show. moved is of use only if they bear the pointer out.
 */
HSLAB_NODISCARD enum hslab_status hslab_move_pointer(const struct hslab_pointer *pointer,
                                                     struct hslab_indexed_product *holder,
                                                     struct hslab_indexed_product *target,
                                                     size_t first, size_t n,
                                                     struct hslab_pointed_rows *moved,
                                                     unsigned *signs, struct hslab_error *err);

/* Point *moved, in pool, at the text of a reference in a part, with the rows that they now are. */
HSLAB_NODISCARD enum hslab_status hslab_move_reference(struct hslab_pool *pool, const char **moved,
                                                       const char *text,
                                                       struct hslab_event_index *index,
                                                       const struct hslab_part *part,
                                                       struct hslab_error *err);
