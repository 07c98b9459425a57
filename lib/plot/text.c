#include "plot/text.h"

#include <math.h>

#include "plot/marks.h"

#define LINE 2.0 /* the height of a character over its width */

/* From the lowest value to the highest. */
static const char shades[] = ".:-=+*#%@";

/* Characters around a frame, and the fewest within it. */
enum { LEFT = 12, RIGHT = 5, TOP = 2, BOTTOM = 4, LEAST_WIDTH = 16, LEAST_HEIGHT = 4 };

/* The key stands under the frame, with a line for each curve. */
static size_t bottom_margin(const struct hslab_figure *figure)
{
    return BOTTOM + hslab_key_entries(figure);
}

/* Set frame to the characters within a panel's frame. */
static void choose_frame(size_t *frame, const struct hslab_panel *panel, const size_t *size)
{
    const size_t width = size[0] > 0 ? size[0] : 80;
    const size_t usual_height = panel->pixels ? 36 : 24;
    const size_t height = size[1] > 0 ? size[1] : usual_height;
    frame[0] = hslab_max(width, LEFT + RIGHT + LEAST_WIDTH) - LEFT - RIGHT;
    frame[1] = hslab_max(height, TOP + BOTTOM + LEAST_HEIGHT) - TOP - BOTTOM;
    if (!panel->square)
        return;

    const double columns_per_line = hslab_panel_aspect(panel) * LINE;
    const double lines = fmin((double)frame[1], (double)frame[0] / columns_per_line);
    frame[0] = hslab_max((size_t)rint(lines * columns_per_line), LEAST_WIDTH);
    frame[1] = hslab_max((size_t)rint(lines), LEAST_HEIGHT);
}

/* gnuplot's text has no images, so each character is a label that shows its pixel's shade. */
static enum hslab_status draw_shades(struct hslab_gnuplot *gnuplot, const struct hslab_panel *panel,
                                     const size_t *frame, struct hslab_error *err)
{
    FILE *script = gnuplot->script;
    const struct hslab_panel_axis *colour = &panel->colour;
    fputs("set label ", script);
    hslab_gnuplot_quote(gnuplot, colour->label, false);
    fprintf(script, ".': %.3g %s %.3g%s' at character 0, character 0\n", colour->low, shades,
            colour->high, colour->log ? " (log)" : "");

    /* part(v) is where the value v lies on the scale, from 0 to just under 1. */
    const double low = colour->log ? log(colour->low) : colour->low;
    const double high = colour->log ? log(colour->high) : colour->high;
    fputs("unset key\nunset colorbox\nset cbrange [0:1]\n", script);
    fputs("clamp(t) = t < 0 ? 0 : t > 0.999 ? 0.999 : t\n", script);
    fprintf(script, "part(v) = clamp((%s(v) - %.17e) / %.17e)\n", colour->log ? "log" : "", low,
            high - low);
    fprintf(script, "shade(i) = '%s'[i:i]\n", shades);

    /* With two labels for each character along an axis, rounding leaves no gaps. */
    const size_t size[] = {2 * frame[0], 2 * frame[1]};
    if (hslab_script_image(gnuplot, panel, size, err))
        return HSLAB_FAILED;
    fprintf(script, "using ($1 == $1 ? shade(int(1 + %zu * part($1))) : ''):(part($1)) ",
            strlen(shades));
    fputs("with labels textcolor palette\n", script);
    return HSLAB_OK;
}

/* Characters cannot be turned, so the label of y stands above the frame. */
static void set_labels(const struct hslab_gnuplot *gnuplot, const struct hslab_figure *figure,
                       const struct hslab_panel *panel, const size_t *frame)
{
    FILE *script = gnuplot->script;
    const size_t top = bottom_margin(figure) + frame[1];
    fputs("unset label\nset xlabel ", script);
    hslab_gnuplot_quote(gnuplot, panel->x.label, false);
    fputs("\nset label ", script);
    hslab_gnuplot_quote(gnuplot, figure->title, false);
    fprintf(script, " at graph 0.5, character %zu center\nset label ", top + 2);
    if (panel->heading) {
        hslab_gnuplot_quote(gnuplot, panel->heading, false);
        fputs(".' '.", script);
    }
    hslab_gnuplot_quote(gnuplot, panel->y.label, false);
    fprintf(script, " at character 1, character %zu\n", top + 1);
}

static enum hslab_status draw_panel(struct hslab_gnuplot *gnuplot,
                                    const struct hslab_figure *figure,
                                    const struct hslab_panel *panel, const size_t *frame,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_tick_room across = {(double)frame[0], .horizontal = true, .plain = true};
    const struct hslab_tick_room up = {(double)frame[1] * LINE, .plain = true};
    struct hslab_ticks x, y;
    if (hslab_choose_ticks(&local, &x, &panel->x, across, err) ||
        hslab_choose_ticks(&local, &y, &panel->y, up, err))
        return HSLAB_FAILED;
    hslab_script_axis(gnuplot, "x", &panel->x, &x);
    hslab_script_axis(gnuplot, "y", &panel->y, &y);
    set_labels(gnuplot, figure, panel, frame);
    if (panel->pixels)
        return draw_shades(gnuplot, panel, frame, err);

    const size_t entries = hslab_key_entries(figure);
    if (entries > 0)
        fprintf(gnuplot->script, "set key at graph 0, character %zu left top maxrows %zu\n",
                entries, entries);
    else
        fputs("unset key\n", gnuplot->script);
    hslab_script_curves(gnuplot, panel, true);
    return HSLAB_OK;
}

enum hslab_status hslab_script_text(struct hslab_gnuplot *gnuplot,
                                    const struct hslab_figure *figure, const size_t *size,
                                    bool coloured, struct hslab_error *err)
{
    FILE *script = gnuplot->script;
    size_t frame[2];
    choose_frame(frame, &figure->panels[0], size);
    const size_t width = hslab_max(frame[0] + LEFT + RIGHT, size[0] > 0 ? size[0] : 80);
    const size_t top = TOP + (figure->title ? 1 : 0);
    fprintf(script,
            "set encoding utf8\nset terminal dumb size %zu,%zu nofeed noenhanced aspect 1 %s\n",
            width, frame[1] + top + bottom_margin(figure), coloured ? "ansirgb" : "mono");
    fprintf(script, "set lmargin %d\nset rmargin %zu\n", LEFT, width - LEFT - frame[0]);
    fprintf(script, "set tmargin %zu\nset bmargin %zu\n", top, bottom_margin(figure));
    fputs("set style fill solid noborder\nset tics out nomirror scale 0\nset errorbars 0\n"
          "set key noenhanced Left reverse samplen 2\n",
          script);
    hslab_script_palette(gnuplot, figure);

    for (size_t p = 0; p < figure->panel_count; p++) {
        if (draw_panel(gnuplot, figure, &figure->panels[p], frame, err))
            return HSLAB_FAILED;
        fputs("set print '-'\nprint ''\n", script); /* gnuplot does not end the last line */
    }
    return HSLAB_OK;
}
