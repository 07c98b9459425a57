/* Where the rows that a pointer leads to have gone, once their product is in order of key. */
#pragma once

#include "events/index/index.h"
#include "events/relations/pointers.h"

/* What the values of a pointer show, as bits. */
enum {
    HSLAB_POINTS_TO_ROWS = 1, /* some row points to rows of its own event */
    HSLAB_POINTS_ASTRAY = 2,  /* some row points outside the table, or into another event */
    HSLAB_POINTS_TO_LOST = 4, /* some row points to rows that are left out, or no longer in place */
    HSLAB_ASTRAY_IN_A_SET = 8 /* as HSLAB_POINTS_ASTRAY, in a set that an old release merged */
};

/*
 * Find what sorted rows [first, first + n) of a pointer's holder point to, in the target's sorted
 * rows. Add to *signs what the values show. Unless that is only HSLAB_POINTS_TO_ROWS, moved is of
 * no use.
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
