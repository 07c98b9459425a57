#include "plot/figure.h"

#include <float.h>
#include <math.h>

#include "plot/colours.h"
#include "table/region.h"

#define MARGIN 0.04    /* around curves, as a part of the axis */
#define BAR_MARGIN 0.6 /* from the middle of the outermost category to the edge */
#define THINNEST 60.0  /* the aspect beyond which a frame would be too thin to show anything */

/* A logarithmic colour scale of more decades than this leaves out its faintest pixels. */
#define MOST_WHOLE_DECADES 6
#define FAINTEST 0.05 /* the part of the pixels that may be left out */
#define TAIL_BINS 256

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

double hslab_panel_aspect(const struct hslab_panel *panel)
{
    return (panel->x.high - panel->x.low) / (panel->y.high - panel->y.low);
}

size_t hslab_key_entries(const struct hslab_figure *figure)
{
    const struct hslab_panel *panel = &figure->panels[0];
    size_t entries = 0;
    for (size_t c = 0; c < panel->curve_count; c++) {
        if (panel->curves[c].colour >= HSLAB_CURVE_COLOURS)
            return 0;
        if (panel->curves[c].name)
            entries++;
    }
    return entries > 1 ? entries : 0;
}

/* The height is the sine of an angle t, for which 2 t + sin(2 t) = pi sin(latitude). */
double hslab_mollweide_sine(double height)
{
    const double angle = asin(height);
    return (2 * angle + sin(2 * angle)) / M_PI;
}

double hslab_mollweide_height(double latitude)
{
    double low = -1;
    double high = 1;
    while (high - low > 1e-9) {
        const double middle = (low + high) / 2;
        if (hslab_mollweide_sine(middle) < sin(latitude))
            low = middle;
        else
            high = middle;
    }
    return (low + high) / 2;
}

static bool can_show(const struct hslab_panel_axis *axis, double value)
{
    return isfinite(value) && (!axis->log || value > 0);
}

static void make_empty(struct hslab_panel_axis *axis)
{
    axis->low = INFINITY;
    axis->high = -INFINITY;
}

static bool is_empty(const struct hslab_panel_axis *axis)
{
    return axis->low > axis->high;
}

/* Extend an axis to a value. A NaN changes nothing. */
static void extend(struct hslab_panel_axis *axis, double value)
{
    if (value < axis->low)
        axis->low = value;
    if (value > axis->high)
        axis->high = value;
}

/* Leave a margin, and give some length to an axis with one value or none. */
static void widen(struct hslab_panel_axis *axis, double margin)
{
    if (is_empty(axis)) {
        axis->low = 1;
        axis->high = 1;
    }
    const double magnitude = fmax(fabs(axis->low), fabs(axis->high));
    const bool one_value = axis->high - axis->low <= 1e-12 * magnitude;
    if (axis->log) {
        const double factor = one_value ? 2 : exp((log(axis->high) - log(axis->low)) * margin);
        axis->low = fmax(axis->low / factor, DBL_MIN);
        axis->high *= factor;
        return;
    }

    double room = axis->high * margin - axis->low * margin; /* the difference could overflow */
    if (one_value)
        room = magnitude > 0 ? magnitude / 10 : 1;
    axis->low -= room;
    axis->high += room;
}

/*
 * The edge of a smoothed particle fades through many decades, which would take up most of the
 * colours. So end the scale a decade below the faintest few pixels.
 */
static void cut_faint_tail(struct hslab_panel *panel)
{
    struct hslab_panel_axis *colour = &panel->colour;
    const double lowest = log10(colour->low);
    const double decades = log10(colour->high) - lowest;
    if (decades <= MOST_WHOLE_DECADES)
        return;

    size_t counts[TAIL_BINS + 1] = {0};
    size_t total = 0;
    for (size_t i = 0; i < panel->size[0] * panel->size[1]; i++) {
        if (isnan(panel->pixels[i]))
            continue;
        counts[(size_t)((log10(panel->pixels[i]) - lowest) / decades * TAIL_BINS)]++;
        total++;
    }
    size_t bin = 0;
    size_t below = counts[0];
    while ((double)below < FAINTEST * (double)total)
        below += counts[++bin];
    const double faint = lowest + decades * (double)bin / TAIL_BINS;
    const double kept = fmin(faint - 1, lowest + decades - MOST_WHOLE_DECADES);
    colour->low = fmax(colour->low, pow(10, kept));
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
    if (visible && panel->colour.log)
        cut_faint_tail(panel);
    widen(&panel->colour, 0);
    return visible;
}

static void extend_to_curve(struct hslab_panel *panel, struct hslab_curve *curve)
{
    for (size_t i = 0; i < curve->count; i++) {
        struct hslab_curve_point *point = &curve->points[i];
        if (!can_show(&panel->x, point->x) || !can_show(&panel->y, point->y)) {
            point->x = NAN;
            point->y = NAN;
        }
        extend(&panel->x, point->x + curve->shift);
        extend(&panel->y, point->y);
        extend(&panel->y, point->y + point->error);

        /* On a logarithmic scale, a bar that nearly reaches 0 would take up all the room. */
        if (!panel->y.log || point->error < 0.9 * point->y)
            extend(&panel->y, point->y - point->error);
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
    widen(&panel->x, MARGIN);
    widen(&panel->y, MARGIN);
    if (bars > 0) {
        panel->x.low = -BAR_MARGIN;
        panel->x.high = (double)bars - (1 - BAR_MARGIN);
    }
    return visible;
}

/* Fix the ends of an axis that --range gives. An end that was left out is infinite. */
static enum hslab_status apply_range(struct hslab_panel_axis *axis, const char *range,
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

static void apply_labels(struct hslab_figure *figure, size_t p,
                         const struct hslab_plot_params *params)
{
    struct hslab_panel *panel = &figure->panels[p];
    struct hslab_panel_axis *values = panel->pixels ? &panel->colour : &panel->y;
    if (params->x_label)
        panel->x.label = params->x_label;
    if (params->y_label)
        panel->y.label = params->y_label;
    if (params->labels.count > 0)
        values->label = params->labels.items[hslab_min(p, params->labels.count - 1)];
}

/* Put 0 at the neutral middle of a colour map, if the values lie on both sides of it. */
static void centre_on_zero(struct hslab_panel_axis *axis)
{
    if (axis->low >= 0 || axis->high <= 0)
        return;
    axis->high = fmax(axis->high, -axis->low);
    axis->low = -axis->high;
}

static enum hslab_status check_options(struct hslab_figure *figure,
                                       const struct hslab_plot_params *params,
                                       struct hslab_error *err)
{
    if (figure->panel_count == 0)
        return hslab_fail(err, "%s: has no column of numbers to draw; name some with -f",
                          figure->name);
    if (params->colour_map && !figure->panels[0].pixels)
        return hslab_misuse(err, "--colormap is for images, but %s makes curves", figure->name);
    if (params->labels.count > figure->panel_count)
        return hslab_misuse(err, "--label is given %zu times, but there is no panel %zu",
                            params->labels.count, params->labels.count);
    return hslab_find_colour_map(&figure->colour_map, &figure->reversed, params->colour_map, err);
}

enum hslab_status hslab_figure_finish(struct hslab_figure *figure,
                                      const struct hslab_plot_params *params,
                                      struct hslab_error *err)
{
    if (check_options(figure, params, err))
        return HSLAB_FAILED;
    figure->title = params->title;

    bool visible = false;
    bool logarithmic = false;
    for (size_t p = 0; p < figure->panel_count; p++) {
        struct hslab_panel *panel = &figure->panels[p];
        struct hslab_panel_axis *values = panel->pixels ? &panel->colour : &panel->y;
        apply_labels(figure, p, params);
        visible |= panel->pixels ? scale_image(panel) : scale_curves(panel);
        logarithmic |= values->log || panel->x.log;
        if (figure->colour_map->diverges)
            centre_on_zero(values);
        if (params->range && apply_range(values, params->range, err))
            return HSLAB_FAILED;
        if (!isfinite(values->low) || !isfinite(values->high) ||
            !isfinite(panel->x.high - panel->x.low))
            return hslab_fail(err, "%s: has values that are too large to draw", figure->name);

        const double aspect = hslab_panel_aspect(panel);
        const double thinnest = panel->pixels ? THINNEST : 5;
        if (aspect > thinnest || aspect < 1 / thinnest)
            panel->square = false;
    }
    if (!visible)
        return hslab_fail(err, "%s: has no %s values to draw", figure->name,
                          logarithmic ? "positive" : "finite");
    return HSLAB_OK;
}
