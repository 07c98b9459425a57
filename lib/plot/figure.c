#include "plot/figure.h"

#include <math.h>

#include "table/region.h"

#define MARGIN 0.04 /* of an axis, around curves */

struct hslab_panel *hslab_figure_add(struct hslab_figure *figure, struct hslab_error *err)
{
    return HSLAB_GROW(figure->pool, figure->panels, figure->panel_count, err)
               ? NULL
               : &figure->panels[figure->panel_count++];
}

struct hslab_curve *hslab_panel_add(struct hslab_figure *figure, struct hslab_panel *panel,
                                    struct hslab_error *err)
{
    return HSLAB_GROW(figure->pool, panel->curves, panel->curve_count, err)
               ? NULL
               : &panel->curves[panel->curve_count++];
}

static bool shows(const struct hslab_axis *axis, double value)
{
    return isfinite(value) && (!axis->log || value > 0);
}

static void clear(struct hslab_axis *axis)
{
    axis->low = INFINITY;
    axis->high = -INFINITY;
}

static void cover(struct hslab_axis *axis, double value)
{
    axis->low = value < axis->low ? value : axis->low;
    axis->high = value > axis->high ? value : axis->high;
}

/* Leave a margin, and give some length to an axis with one value or none. */
static void widen(struct hslab_axis *axis, double margin)
{
    if (axis->low > axis->high)
        axis->low = axis->high = 1;
    const double size = fmax(fabs(axis->low), fabs(axis->high));
    const bool flat = axis->high - axis->low <= 1e-12 * size;
    if (axis->log) {
        const double factor = flat ? 2 : exp((log(axis->high) - log(axis->low)) * margin);
        axis->low /= factor;
        axis->high *= factor;
        return;
    }
    const double room = !flat ? axis->high * margin - axis->low * margin : size > 0 ? size / 10 : 1;
    axis->low -= room;
    axis->high += room;
}

/* Each returns whether there is anything to see. */
static bool scale_image(struct hslab_panel *panel)
{
    clear(&panel->colour);
    for (double *p = panel->pixels; p < panel->pixels + panel->size[0] * panel->size[1]; p++)
        cover(&panel->colour, *p = shows(&panel->colour, *p) ? *p : NAN);
    const bool any = panel->colour.low <= panel->colour.high;
    widen(&panel->colour, 0);
    return any;
}

static bool scale_curves(struct hslab_panel *panel)
{
    clear(&panel->x);
    clear(&panel->y);
    for (struct hslab_curve *c = panel->curves; c < panel->curves + panel->curve_count; c++)
        for (double(*p)[2] = c->points; p < c->points + c->count; p++) {
            if (!shows(&panel->x, (*p)[0]) || !shows(&panel->y, (*p)[1]))
                (*p)[0] = (*p)[1] = NAN;
            cover(&panel->x, (*p)[0]);
            cover(&panel->y, (*p)[1]);
        }
    const bool any = panel->y.low <= panel->y.high, bars = panel->x.categories.count;
    if (bars && !panel->y.log)
        cover(&panel->y, 0);
    widen(&panel->x, MARGIN / 2);
    widen(&panel->y, MARGIN);
    if (bars) {
        panel->x.low = -0.6;
        panel->x.high = (double)panel->x.categories.count - 0.4;
    }
    return any;
}

enum hslab_status hslab_figure_scale(struct hslab_figure *figure, const char *range,
                                     struct hslab_error *err)
{
    double low = -INFINITY, high = INFINITY;
    bool any = false, log = false;
    if (range && hslab_parse_ranges("--range", range, &low, &high, 1, err))
        return HSLAB_FAILED;
    for (struct hslab_panel *p = figure->panels; p < figure->panels + figure->panel_count; p++) {
        struct hslab_axis *values = p->pixels ? &p->colour : &p->y;
        any |= p->pixels ? scale_image(p) : scale_curves(p);
        log |= values->log || p->x.log;
        values->low = isinf(low) ? values->low : low;
        values->high = isinf(high) ? values->high : high;
        if (range && !(values->low < values->high && shows(values, values->low)))
            return hslab_fail(err,
                              "--range %s makes the scale run from %g to %g, but it has to rise%s",
                              range, values->low, values->high, values->log ? " from above 0" : "");
    }
    if (!any)
        return hslab_fail(err, "%s: has no %s values to draw", figure->name,
                          log ? "positive" : "finite");
    return HSLAB_OK;
}
