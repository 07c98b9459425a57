/* What a picture shows, apart from how it is drawn. */
#pragma once

#include "array/calendar.h"
#include "base/names.h"

/* How a place along an axis is labelled. */
enum hslab_axis_marks {
    HSLAB_MARK_NUMBERS,
    HSLAB_MARK_POWERS,     /* places are the logarithms of the values */
    HSLAB_MARK_CATEGORIES, /* which stand at 0, 1 ... */
    HSLAB_MARK_DATES,
    HSLAB_MARK_LONGITUDES, /* those on the equator of Mollweide's projection, from -2 to 2 */
    HSLAB_MARK_LATITUDES   /* those of that projection, from -1 to 1 */
};

struct hslab_panel_axis {
    const char *label;
    bool log;
    enum hslab_axis_marks marks;
    double low, high; /* set by an image, and otherwise by hslab_figure_finish() */
    struct hslab_names categories;
    struct hslab_clock clock; /* for dates */
};

enum hslab_curve_style {
    HSLAB_LINE,
    HSLAB_POINTS,
    HSLAB_BARS,
    HSLAB_THEORY /* a thin black line */
};

struct hslab_curve_point {
    double x, y;
    double error; /* of y, or 0 */
};

struct hslab_curve {
    const char *name; /* for the key, or NULL */
    enum hslab_curve_style style;
    size_t colour; /* curves are numbered from 0, but for theories */
    bool has_errors;
    double shift; /* added to x, so that the error bars of several curves stand side by side */
    struct hslab_curve_point *points;
    size_t count;
};

/* Curves, or an image. */
struct hslab_panel {
    const char *heading; /* or NULL */
    struct hslab_panel_axis x, y, colour;
    struct hslab_curve *curves;
    size_t curve_count;
    double *pixels; /* y is the faster axis; NaN is left blank */
    size_t size[2];
    bool square; /* x and y are to one scale */
};

struct hslab_colour_map;

/* The panels of a figure are all of one sort and shape, and have the same curves. */
struct hslab_figure {
    struct hslab_pool *pool;
    const char *name; /* of the input, for messages */
    const char *title;
    struct hslab_panel *panels;
    size_t panel_count;
    size_t thinning; /* if above 1, only one in this many rows is shown */

    const struct hslab_colour_map *colour_map;
    bool reversed; /* the colours run the other way */
};

struct hslab_plot_params {
    const char *x, *range, *title;
    const char *colour_map;
    const char *x_label, *y_label;
    struct hslab_names labels; /* of the values, by panel; the last serves for the rest */
    bool log, log_x;
    bool named; /* the user chose the columns */
};

static inline bool hslab_panel_is_sky(const struct hslab_panel *panel)
{
    return panel->x.marks == HSLAB_MARK_LONGITUDES;
}

/* Append an empty panel or curve. The pointer holds until the next is added. NULL on failure. */
HSLAB_NODISCARD struct hslab_panel *hslab_figure_add(struct hslab_figure *figure,
                                                     struct hslab_error *err);
HSLAB_NODISCARD struct hslab_curve *hslab_panel_add(struct hslab_figure *figure,
                                                    struct hslab_panel *panel,
                                                    struct hslab_error *err);

/* The width of a panel over its height, when x and y are to one scale. */
double hslab_panel_aspect(const struct hslab_panel *panel);

/* How many curves the key names: 0 if there is only one, or too many to tell apart. */
size_t hslab_key_entries(const struct hslab_figure *figure);

/*
 * Give a filled figure the user's labels and colours, blank the values that its axes cannot show,
 * and fit the axes to the rest. Fails if nothing is left to draw.
 */
HSLAB_NODISCARD enum hslab_status hslab_figure_finish(struct hslab_figure *figure,
                                                      const struct hslab_plot_params *params,
                                                      struct hslab_error *err);

/* Where Mollweide's projection puts a latitude in radians, from -1 to 1, and the inverse's sine. */
double hslab_mollweide_height(double latitude);
double hslab_mollweide_sine(double height);
