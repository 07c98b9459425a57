/*
 * Where the parts of a picture go. The panels stand in a grid of equal cells, below any title and
 * key. Each cell is a panel's frame with margins that just hold its labels and its colour bar.
 * Lengths are in pixels, and heights count upwards.
 */
#pragma once

#include "plot/ticks.h"

/* Sizes of type, as parts of its height, the em. */
#define HSLAB_DIGIT_WIDTH 0.636
#define HSLAB_LINE_HEIGHT 1.3

enum hslab_margin {
    HSLAB_LEFT_MARGIN,
    HSLAB_RIGHT_MARGIN,
    HSLAB_BOTTOM_MARGIN,
    HSLAB_TOP_MARGIN,
    HSLAB_MARGINS
};

struct hslab_panel_ticks {
    struct hslab_ticks x, y, colour;
};

struct hslab_picture_layout {
    double size[2]; /* of the whole picture */
    double em;
    size_t rows, columns;
    double frame[2];               /* the width and height of each panel's frame */
    double margins[HSLAB_MARGINS]; /* around each frame */
    double corner[2];              /* the top left of the grid of cells */

    /* How far from the frame these stand. Labels are placed by their middles. */
    double x_label, y_label, heading;
    double bar, bar_thickness, bar_label;
    double bar_length;
    bool bar_below; /* the colour bar is under the frame, and not to its right */

    double title_height; /* of its middle */
    double key_top;
    size_t key_rows;

    struct hslab_panel_ticks *ticks; /* by panel */
};

/* Lay out a finished figure. size is the picture's, or zeros for one that suits the figure. */
HSLAB_NODISCARD enum hslab_status hslab_lay_out(struct hslab_pool *pool,
                                                struct hslab_picture_layout *layout,
                                                const struct hslab_figure *figure,
                                                const size_t *size, struct hslab_error *err);

/* Set corner to the lower left of a panel's frame. */
void hslab_frame_corner(const struct hslab_picture_layout *layout, size_t panel, double *corner);
