/* The least or greatest value behind each pixel of an image. */
#pragma once

#include "mesh/cursor.h"
#include "mesh/project/frame.h"

/* A window of such an image. Set all but the last members, and zero those. */
struct hslab_extreme_window {
    struct hslab_pool *pool;
    const struct hslab_frame *frame;
    struct hslab_window window;
    const struct hslab_column *column;
    bool greatest;
    double *pixels; /* they start as NaN, and stay so where there is no value */

    /* Private. */
    struct hslab_rows values;
    struct hslab_buffer columns;
};

/* Take in the cells that a cursor has selected. NaN is passed over. */
HSLAB_NODISCARD enum hslab_status hslab_extremes_add(struct hslab_extreme_window *extremes,
                                                     struct hslab_cursor *cursor,
                                                     struct hslab_error *err);
