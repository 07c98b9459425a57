/*
 * Choosing the ticks of an axis, so that their labels do not overprint. gnuplot's own choice takes
 * no heed of the room that there is. Lengths are counted in widths of a digit.
 */
#pragma once

#include "plot/figure.h"

struct hslab_tick {
    double place;
    const char *label; /* NULL for a minor tick. A number's is in gnuplot's enhanced text. */
};

struct hslab_ticks {
    struct hslab_tick *items;
    size_t count;
    double widest; /* of the labels */
    bool slanted;  /* the labels are too wide to stand side by side */
};

/* The room that an axis has. */
struct hslab_tick_room {
    double length;
    bool horizontal;
    bool plain; /* labels cannot have exponents or be slanted */
};

HSLAB_NODISCARD enum hslab_status hslab_choose_ticks(struct hslab_pool *pool,
                                                     struct hslab_ticks *ticks,
                                                     const struct hslab_panel_axis *axis,
                                                     struct hslab_tick_room room,
                                                     struct hslab_error *err);

/* About how wide a text is. NULL has no width. */
double hslab_text_width(const char *text);
