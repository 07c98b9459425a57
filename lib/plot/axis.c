#include "plot/axis.h"

#include <math.h>

#define MOST_DECADE_TICKS 8
#define LISTED_TICKS 21 /* gnuplot ignores those that are beyond the axis */
#define MOST_UPRIGHT_CATEGORIES 6

static void set_categories(const struct hslab_gnuplot *gnuplot, struct hslab_names names,
                           bool as_text)
{
    const bool slanted = names.count > MOST_UPRIGHT_CATEGORIES && !as_text;
    fprintf(gnuplot->script, "set xtics noenhanced %s (", slanted ? "rotate by 45 right" : "");
    for (size_t i = 0; i < names.count; i++) {
        hslab_gnuplot_quote(gnuplot, names.items[i], true);
        fprintf(gnuplot->script, " %zu%s", i, i + 1 < names.count ? ", " : ")\n");
    }
}

/* Tick i of a logarithmic axis that is too short for powers of ten to mark it. */
static double short_axis_tick(double low, double decades, int i)
{
    static const double multiples[] = {1, 2, 5};
    if (decades > 0.8)
        return multiples[i % 3] * pow(10, floor(log10(low)) + floor(i / 3.0));

    /* The axis is nearly linear, so about six ticks are evenly spaced, at round numbers. */
    const double high = low * pow(10, decades);
    const double unit = pow(10, floor(log10((high - low) / 2)));
    const double first = ceil(low / unit);
    const double step = ceil((high - low) / unit / 6);
    return (first + i * step) * unit;
}

static void list_ticks(FILE *script, const char *name, const struct hslab_axis *axis,
                       double decades)
{
    const double low = axis->log ? axis->low : pow(10, axis->low);
    fprintf(script, "set %stics (", name);
    for (int i = 0; i < LISTED_TICKS; i++) {
        const double value = short_axis_tick(low, decades, i);
        const double place = axis->log ? value : log10(value);
        fprintf(script, "'%.12g' %.17g%s", value, place, i + 1 < LISTED_TICKS ? ", " : ")\n");
    }
}

/* Put the ticks at powers of ten, and return the format of their labels. */
static const char *set_decade_ticks(FILE *script, const char *name, const struct hslab_axis *axis,
                                    double decades, bool as_text)
{
    const double step = ceil(decades / MOST_DECADE_TICKS);
    fprintf(script, "set %stics %g\n", name, axis->log ? pow(10, step) : step);
    if (axis->log)
        return as_text ? "%g" : "10^{%T}";
    return as_text ? "1e%g" : "10^{%g}";
}

void hslab_script_axis(const struct hslab_gnuplot *gnuplot, const char *name,
                       const struct hslab_axis *axis, bool as_text)
{
    /* Undo what the panel before may have set. */
    FILE *script = gnuplot->script;
    fprintf(script, "unset logscale %s\n", name);
    fprintf(script, "set %srange [%.17g:%.17g]\n", name, axis->low, axis->high);
    fprintf(script, "set %stics autofreq\nset m%stics default\n", name, name);
    if (axis->log)
        fprintf(script, "set logscale %s\n", name);

    const char *format = as_text ? "%g" : "%h";
    if (axis->log || axis->powers) {
        const double decades =
            axis->powers ? axis->high - axis->low : log10(axis->high) - log10(axis->low);
        if (decades >= 2)
            format = set_decade_ticks(script, name, axis, decades, as_text);
        else
            list_ticks(script, name, axis, decades);
    }
    fprintf(script, "set format %s '%s'\n", name, format);
    if (axis->categories.count > 0)
        set_categories(gnuplot, axis->categories, as_text);
}
