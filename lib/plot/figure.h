/* What a picture shows, apart from how it is drawn. */
#pragma once

#include "base/names.h"

struct hslab_axis {
    const char *label;
    bool log;
    bool powers;                   /* coordinates are the logarithms of the values */
    double low, high;              /* set by an image, and otherwise by hslab_figure_scale() */
    struct hslab_names categories; /* if there are any, they stand at 0, 1 ... */
};

enum hslab_curve_style { HSLAB_LINE, HSLAB_POINTS, HSLAB_BARS };

struct hslab_curve {
    const char *name;
    enum hslab_curve_style style;
    double (*points)[2]; /* x and y */
    size_t count;
};

/* Curves, or an image. */
struct hslab_panel {
    struct hslab_axis x, y, colour;
    struct hslab_curve *curves;
    size_t curve_count;
    double *pixels; /* y is the faster axis; NaN is left blank */
    size_t size[2];
    bool square; /* x and y are to one scale */
};

struct hslab_figure {
    struct hslab_pool *pool;
    const char *name; /* of the input, for messages */
    const char *title;
    struct hslab_panel *panels;
    size_t panel_count;
    size_t thinning; /* if above 1, only one in this many rows is shown */
};

struct hslab_plot_params {
    const char *x, *range, *title;
    bool log, log_x;
    bool named; /* the user chose the columns */
};

/* Append an empty panel or curve. The pointer holds until the next is added. NULL on failure. */
HSLAB_NODISCARD struct hslab_panel *hslab_figure_add(struct hslab_figure *figure,
                                                     struct hslab_error *err);
HSLAB_NODISCARD struct hslab_curve *hslab_panel_add(struct hslab_figure *figure,
                                                    struct hslab_panel *panel,
                                                    struct hslab_error *err);

/*
 * Blank the values that the axes cannot show, and fit the axes to the rest. range, which is
 * LOW:HIGH or NULL, fixes the ends of the values' axis. Fails if nothing is left to draw.
 */
HSLAB_NODISCARD enum hslab_status hslab_figure_scale(struct hslab_figure *figure, const char *range,
                                                     struct hslab_error *err);
