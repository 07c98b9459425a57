#include "plot/marks.h"

#include <math.h>

#include "plot/colours.h"

#define MOST_MARKED 40 /* points of a line that are each marked */

void hslab_script_axis(const struct hslab_gnuplot *gnuplot, const char *name,
                       const struct hslab_panel_axis *axis, const struct hslab_ticks *ticks)
{
    /* The panel before may have had a logarithmic scale, on which this range is not allowed. */
    FILE *script = gnuplot->script;
    fprintf(script, "unset logscale %s\n", name);
    fprintf(script, "set %srange [%.17g:%.17g]\n", name, axis->low, axis->high);
    if (axis->log)
        fprintf(script, "set logscale %s\n", name);
    if (ticks->count == 0) {
        fprintf(script, "unset %stics\n", name);
        return;
    }

    const bool has_names = axis->marks == HSLAB_MARK_CATEGORIES;
    fprintf(script, "set %stics %s%s(", name, has_names ? "noenhanced " : "",
            ticks->slanted ? "rotate by 45 right " : "");
    for (size_t i = 0; i < ticks->count; i++) {
        const struct hslab_tick *tick = &ticks->items[i];
        hslab_gnuplot_quote(gnuplot, tick->label, true);
        fprintf(script, " %.17g%s", tick->place, tick->label ? "" : " 1");
        fputs(i + 1 < ticks->count ? ", " : ")\n", script);
    }
}

void hslab_script_palette(const struct hslab_gnuplot *gnuplot, const struct hslab_figure *figure)
{
    const size_t stride = strlen("RRGGBB ");
    const char *colours = figure->colour_map->colours;
    fputs("set palette defined (", gnuplot->script);
    for (size_t i = 0; i * stride < strlen(colours); i++)
        fprintf(gnuplot->script, "%s%zu '#%.6s'", i > 0 ? ", " : "", i, colours + i * stride);
    fputs(figure->reversed ? ")\nset palette negative\n" : ")\n", gnuplot->script);
}

/* The bars of a category stand side by side, and together are 0.8 wide. */
static void put_bars(FILE *script, const struct hslab_panel *panel, size_t c)
{
    const double bars = (double)panel->curve_count;
    const double offset = 0.8 * (((double)c + 0.5) / bars - 0.5);
    fprintf(script, "using ($1 + %g):2:(%g) with boxes", offset, 0.8 / bars);
}

/* gnuplot drops a point whose bar goes below 0 on a logarithmic scale, so bars end at the frame. */
static void put_error_bars(FILE *script, const struct hslab_panel *panel,
                           const struct hslab_curve *curve)
{
    fprintf(script, "using ($1 + %g):2:", curve->shift);
    if (panel->y.log)
        fprintf(script, "($2 > $3 ? $2 - $3 : %.17g):($2 + $3) ", panel->y.low);
    else
        fputs("3 ", script);
    fputs("with yerrorbars ", script);
}

/* Where there are several curves, gnuplot may use stars for a line. */
static char text_symbol(const struct hslab_panel *panel, const struct hslab_curve *curve)
{
    if (panel->curve_count == 1)
        return '*';
    return "ox+scvzune"[curve->colour % HSLAB_CURVE_COLOURS];
}

/* Write the "using" and "with" clauses for curve c of a panel. */
static void put_style(FILE *script, const struct hslab_panel *panel, size_t c, bool as_text)
{
    const struct hslab_curve *curve = &panel->curves[c];
    const double crowd_size = fmax(fmin(3 / pow((double)curve->count, 0.3), 1), 0.12);
    if (curve->style == HSLAB_BARS) {
        put_bars(script, panel, c);
    } else if (curve->has_errors) {
        put_error_bars(script, panel, curve);
        if (as_text)
            fprintf(script, "pointtype '%c'", text_symbol(panel, curve));
        else
            fprintf(script, "pointtype 7 pointsize %g * dot linewidth %g", 1.2 * crowd_size,
                    1 + crowd_size);
    } else if (curve->style == HSLAB_POINTS && as_text) {
        fprintf(script, "using 1:2 with points pointtype '%c'", text_symbol(panel, curve));
    } else if (curve->style == HSLAB_POINTS) {
        fprintf(script, "using 1:2 with points pointtype 7 pointsize %g * dot", crowd_size);
    } else if (as_text || curve->style == HSLAB_THEORY) {
        fputs("using 1:2 with lines", script);
    } else if (curve->count > MOST_MARKED) {
        fputs("using 1:2 with lines linewidth 1.5", script);
    } else {
        fputs("using 1:2 with linespoints pointtype 7 pointsize 0.7 * dot linewidth 1.5", script);
    }
}

void hslab_script_curves(struct hslab_gnuplot *gnuplot, const struct hslab_panel *panel,
                         bool as_text)
{
    FILE *script = gnuplot->script;
    fputs("plot ", script);
    for (size_t c = 0; c < panel->curve_count; c++) {
        const struct hslab_curve *curve = &panel->curves[c];
        const size_t columns = sizeof *curve->points / sizeof(double);
        hslab_gnuplot_rows(gnuplot, (const double *)curve->points, curve->count, columns);
        put_style(script, panel, c, as_text);

        const bool is_theory = curve->style == HSLAB_THEORY;
        fprintf(script, " linecolor '%s' title ",
                is_theory ? "black" : hslab_curve_colour(curve->colour));
        hslab_gnuplot_quote(gnuplot, curve->name, false);
        fputs(c + 1 < panel->curve_count ? ", \\\n     " : "\n", script);
    }
}

/* The panel's pixels that pixel i of n stands for along a side: all within it, or that under it. */
static struct hslab_range pixels_under(const struct hslab_panel *panel, size_t side, size_t i,
                                       size_t n)
{
    const size_t own = panel->size[side];
    if (own > n)
        return (struct hslab_range){(i * own + n / 2) / n, ((i + 1) * own + n / 2) / n};
    const size_t middle = (2 * i + 1) * own / (2 * n);
    return (struct hslab_range){middle, middle + 1};
}

/* The mean of those of some pixels that are not blank, or NaN. */
static double mean_of_pixels(const struct hslab_panel *panel, struct hslab_range across,
                             struct hslab_range up)
{
    double sum = 0;
    size_t count = 0;
    for (size_t x = across.begin; x < across.end; x++) {
        for (size_t y = up.begin; y < up.end; y++) {
            const double value = panel->pixels[x * panel->size[1] + y];
            if (isnan(value))
                continue;
            sum += value;
            count++;
        }
    }
    return count > 0 ? sum / (double)count : NAN;
}

enum hslab_status hslab_script_image(struct hslab_gnuplot *gnuplot, const struct hslab_panel *panel,
                                     const size_t *size, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    double *values;
    if (HSLAB_BULK(&local, values, size[0] * size[1], err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < size[0]; i++) {
        const struct hslab_range across = pixels_under(panel, 0, i, size[0]);
        for (size_t j = 0; j < size[1]; j++) {
            const struct hslab_range up = pixels_under(panel, 1, j, size[1]);
            values[j * size[0] + i] = mean_of_pixels(panel, across, up);
        }
    }

    const double step[] = {
        (panel->x.high - panel->x.low) / (double)size[0],
        (panel->y.high - panel->y.low) / (double)size[1],
    };
    const double origin[] = {panel->x.low + step[0] / 2, panel->y.low + step[1] / 2};
    fputs("plot ", gnuplot->script);
    hslab_gnuplot_grid(gnuplot, values, size, origin, step);
    return HSLAB_OK;
}
