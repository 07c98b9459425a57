/*
 * Judging by its values whether a column is the pointer that its name suggests. It is if each of
 * its rows points to rows of its own event. Numbers that count within each event are no pointer. If
 * the values allow both readings, or neither, only the user can tell.
 */
#pragma once

#include "events/index/index.h"
#include "events/relations/pointers.h"

enum hslab_verdict {
    HSLAB_NO_POINTER,
    HSLAB_COUNTS_WITHIN_EVENTS,
    HSLAB_DOUBTFUL_POINTER,
    HSLAB_TRUE_POINTER
};

/* It is an error if a true pointer cannot be kept right. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_judge_pointer(const struct hslab_pointer *pointer,
                                                      struct hslab_indexed_product *holder,
                                                      struct hslab_indexed_product *target,
                                                      enum hslab_verdict *verdict,
                                                      struct hslab_error *err);
