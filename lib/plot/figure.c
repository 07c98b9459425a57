#include "plot/figure.h"

#include <math.h>

#include "table/region.h"

#define MARGIN 0.04    /* around curves, as a part of the axis */
#define BAR_MARGIN 0.6 /* from the middle of the outermost category to the edge */

struct hslab_panel *hslab_figure_add(struct hslab_figure *figure, struct hslab_error *err)
{
    if (HSLAB_GROW(figure->pool, figure->panels, figure->panel_count, err))
        return NULL;
    return &figure->panels[figure->panel_count++];
}

struct hslab_curve *hslab_panel_add(struct hslab_figure *figure, struct hslab_panel *panel,
                                    struct hslab_error *err)
{
    if (HSLAB_GROW(figure->pool, panel->curves, panel->curve_count, err))
        return NULL;
    return &panel->curves[panel->curve_count++];
}

static bool can_show(const struct hslab_axis *axis, double value)
{
    return isfinite(value) && (!axis->log || value > 0);
}

static void make_empty(struct hslab_axis *axis)
{
    axis->low = INFINITY;
    axis->high = -INFINITY;
}

static bool is_empty(const struct hslab_axis *axis)
{
    return axis->low > axis->high;
}

/* Extend an axis to a value. A NaN changes nothing. */
static void extend(struct hslab_axis *axis, double value)
{
    if (value < axis->low)
        axis->low = value;
    if (value > axis->high)
        axis->high = value;
}

/* Leave a margin, and give some length to an axis with one value or none. */
static void widen(struct hslab_axis *axis, double margin)
{
    if (is_empty(axis)) {
        axis->low = 1;
        axis->high = 1;
    }
    const double magnitude = fmax(fabs(axis->low), fabs(axis->high));
    const bool one_value = axis->high - axis->low <= 1e-12 * magnitude;
    if (axis->log) {
        const double factor = one_value ? 2 : exp((log(axis->high) - log(axis->low)) * margin);
        axis->low /= factor;
        axis->high *= factor;
        return;
    }

    double room = axis->high * margin - axis->low * margin; /* the difference could overflow */
    if (one_value)
        room = magnitude > 0 ? magnitude / 10 : 1;
    axis->low -= room;
    axis->high += room;
}

/* Returns whether there is anything to see. */
static bool scale_image(struct hslab_panel *panel)
{
    make_empty(&panel->colour);
    for (size_t i = 0; i < panel->size[0] * panel->size[1]; i++) {
        if (!can_show(&panel->colour, panel->pixels[i]))
            panel->pixels[i] = NAN;
        extend(&panel->colour, panel->pixels[i]);
    }
    const bool visible = !is_empty(&panel->colour);
    widen(&panel->colour, 0);
    return visible;
}

static void extend_to_curve(struct hslab_panel *panel, struct hslab_curve *curve)
{
    for (size_t i = 0; i < curve->count; i++) {
        double *point = curve->points[i];
        if (!can_show(&panel->x, point[0]) || !can_show(&panel->y, point[1])) {
            point[0] = NAN;
            point[1] = NAN;
        }
        extend(&panel->x, point[0]);
        extend(&panel->y, point[1]);
    }
}

/* Returns whether there is anything to see. */
static bool scale_curves(struct hslab_panel *panel)
{
    make_empty(&panel->x);
    make_empty(&panel->y);
    for (size_t c = 0; c < panel->curve_count; c++)
        extend_to_curve(panel, &panel->curves[c]);
    const bool visible = !is_empty(&panel->y);

    const size_t bars = panel->x.categories.count;
    if (bars > 0 && !panel->y.log)
        extend(&panel->y, 0);
    widen(&panel->x, MARGIN / 2);
    widen(&panel->y, MARGIN);
    if (bars > 0) {
        panel->x.low = -BAR_MARGIN;
        panel->x.high = (double)bars - (1 - BAR_MARGIN);
    }
    return visible;
}

/* Fix the ends of an axis that --range gives. An end that was left out is infinite. */
static enum hslab_status apply_range(struct hslab_axis *axis, const char *range,
                                     struct hslab_error *err)
{
    double low = -INFINITY;
    double high = INFINITY;
    if (hslab_parse_ranges("--range", range, &low, &high, 1, err))
        return HSLAB_FAILED;
    if (!isinf(low))
        axis->low = low;
    if (!isinf(high))
        axis->high = high;
    if (axis->low < axis->high && can_show(axis, axis->low))
        return HSLAB_OK;
    return hslab_fail(err, "--range %s makes the scale run from %g to %g, but it has to rise%s",
                      range, axis->low, axis->high, axis->log ? " from above 0" : "");
}

enum hslab_status hslab_figure_scale(struct hslab_figure *figure, const char *range,
                                     struct hslab_error *err)
{
    bool visible = false;
    bool logarithmic = false;
    for (size_t p = 0; p < figure->panel_count; p++) {
        struct hslab_panel *panel = &figure->panels[p];
        struct hslab_axis *values = panel->pixels ? &panel->colour : &panel->y;
        visible |= panel->pixels ? scale_image(panel) : scale_curves(panel);
        logarithmic |= values->log || panel->x.log;
        if (range && apply_range(values, range, err))
            return HSLAB_FAILED;
    }
    if (!visible)
        return hslab_fail(err, "%s: has no %s values to draw", figure->name,
                          logarithmic ? "positive" : "finite");
    return HSLAB_OK;
}
