#include "plot/render.h"

#include <math.h>
#include <strings.h>

#include "plot/axis.h"

#define MOST_SIDE 16384
#define MOST_IN_KEY 10     /* curves; there are as many colours */
#define MOST_MARKED 40     /* points of a line that are each marked */
#define PANEL_HEIGHT 900.0 /* in pixels, for which the sizes of type and lines are chosen */
#define PIXELS_PER_INCH 150.0

/* From the lowest value to the highest, for images in text. */
static const char shades[] = ".:-=+*#%@";

/* Characters around a panel of text. */
enum { LEFT = 12, RIGHT = 3, TOP = 2, BOTTOM = 4 };

struct drawing {
    struct hslab_gnuplot gnuplot;
    const struct hslab_figure *figure;
    struct hslab_medium medium;
    bool as_text;
    size_t rows, columns; /* of panels */
};

enum hslab_status hslab_medium_of(struct hslab_medium *medium, const char *name,
                                  struct hslab_error *err)
{
    static const char *const endings[] = {
        [HSLAB_PNG] = ".png", [HSLAB_SVG] = ".svg", [HSLAB_PDF] = ".pdf"};
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < HSLAB_LENGTH(endings); i++) {
        if (strcasecmp(dot, endings[i]) == 0) {
            medium->format = (enum hslab_picture_format)i;
            return HSLAB_OK;
        }
    }
    return hslab_misuse(err, "%s: a picture's name ends in .png, .svg or .pdf", name);
}

/* Panels of text are printed one below the other, and the size is that of each. */
static void lay_out_text(struct drawing *drawing)
{
    size_t *size = drawing->medium.size;
    drawing->columns = 1;
    drawing->rows = drawing->figure->panel_count;
    if (size[0] == 0)
        size[0] = 80;
    if (size[1] == 0)
        size[1] = drawing->figure->panels[0].pixels ? 36 : 24;
    size[0] = hslab_max(size[0], LEFT + RIGHT + 16);
    size[1] = hslab_max(size[1], TOP + BOTTOM + 4);
}

/* The panels of a picture stand in a square grid. */
static void lay_out_picture(struct drawing *drawing)
{
    drawing->columns = (size_t)ceil(sqrt((double)drawing->figure->panel_count));
    drawing->rows = hslab_ceil_div(drawing->figure->panel_count, drawing->columns);
    size_t *size = drawing->medium.size;
    if (size[0] != 0)
        return;

    const struct hslab_panel *first = &drawing->figure->panels[0];
    double aspect = 1.35;
    if (first->square)
        aspect = (first->x.high - first->x.low) / (first->y.high - first->y.low);
    const double height = aspect > 1.6 ? 1200 / aspect : 750;
    const double side_margins = first->pixels ? 400 : 200; /* an image has a colour bar */
    const double top_and_bottom_margins = 170;
    const double shrink = drawing->columns > 1 ? 0.75 : 1;
    size[0] = (size_t)((height * aspect + side_margins) * shrink) * drawing->columns;
    size[1] = (size_t)((height + top_and_bottom_margins) * shrink) * drawing->rows;
}

static void set_terminal(const struct drawing *drawing)
{
    FILE *script = drawing->gnuplot.script;
    const size_t *size = drawing->medium.size;
    const double width = (double)size[0] / (double)drawing->columns;
    const double height = (double)size[1] / (double)drawing->rows;
    const double scale =
        sqrt(width * height / 1.3) / PANEL_HEIGHT * (drawing->columns > 1 ? 1.25 : 1);

    fputs("set encoding utf8\nset terminal ", script);
    switch (drawing->medium.format) {
    case HSLAB_PNG:
        fprintf(script, "pngcairo size %zu,%zu font 'Sans,%.1f' linewidth %g pointscale %g\n",
                size[0], size[1], 19 * scale, 1.6 * scale, 1.6 * scale);
        break;
    case HSLAB_SVG:
        fprintf(script, "svg size %zu,%zu dynamic background 'white' ", size[0], size[1]);
        fprintf(script, "font 'sans-serif,%.1f' linewidth %g\n", 25 * scale, 1.6 * scale);
        fputs("set pointsize 0.9\n", script);
        break;
    case HSLAB_PDF:
        fprintf(script, "pdfcairo size %gin,%gin font 'Sans,%.1f' linewidth %g pointscale %g\n",
                (double)size[0] / PIXELS_PER_INCH, (double)size[1] / PIXELS_PER_INCH, 18 * scale,
                1.5 * scale, 0.75 * scale);
        break;
    default:
        fprintf(script, "dumb size %zu,%zu nofeed noenhanced aspect 1 %s\n", size[0], size[1],
                drawing->medium.format == HSLAB_TEXT ? "mono" : "ansirgb");
    }
}

static void set_style(const struct drawing *drawing)
{
    /* Viridis, by Nathaniel Smith and Stefan van der Walt, and then Paul Tol's colours. */
    FILE *script = drawing->gnuplot.script;
    fputs("set palette defined (0 '#440154', 1 '#472d7b', 2 '#3b528b', 3 '#2c728e', 4 '#21918c', "
          "5 '#28ae80', 6 '#5ec962', 7 '#addc30', 8 '#fde725')\n"
          "colours = '4477aa ee6677 228833 ccbb44 66ccee aa3377 ee7733 332288 44aa99 777777'\n"
          "do for [i = 1:10] { set linetype i linecolor rgb '#'.word(colours, i) }\n"
          "set linetype cycle 10\nset style fill solid noborder\n"
          "set tics out nomirror\nset key noenhanced Left reverse samplen 2\n",
          script);
    if (drawing->as_text) {
        fputs("set tics scale 0\n", script);
        fprintf(script, "set lmargin %d\nset rmargin %d\n", LEFT, RIGHT);
        fprintf(script, "set tmargin %d\nset bmargin %d\n", TOP, BOTTOM);
    }
}

/* Set the title or the label that gnuplot calls by this name. */
static void set_text(const struct drawing *drawing, const char *name, const char *text)
{
    fprintf(drawing->gnuplot.script, "set %s ", name);
    hslab_gnuplot_quote(&drawing->gnuplot, text, false);
    fputs(" noenhanced\n", drawing->gnuplot.script);
}

/* Where a value is along an axis, from 0 to 1. */
static double fraction(const struct hslab_axis *axis, double value)
{
    if (axis->log)
        return log(value / axis->low) / log(axis->high / axis->low);
    return (value - axis->low) / (axis->high - axis->low);
}

/* The corner with the fewest points. Bars rise from below, so they leave only the upper ones. */
static const char *emptiest_corner(const struct hslab_panel *panel)
{
    static const char *const names[] = {"top right", "top left", "bottom right", "bottom left"};
    size_t counts[4] = {0};
    for (size_t c = 0; c < panel->curve_count; c++) {
        const struct hslab_curve *curve = &panel->curves[c];
        for (size_t i = 0; i < curve->count; i++) {
            const double x = fraction(&panel->x, curve->points[i][0]);
            const double y = fraction(&panel->y, curve->points[i][1]);
            if (fabs(x - 0.5) > 0.1 && fabs(y - 0.5) > 0.2)
                counts[(y < 0.5 ? 2 : 0) + (x < 0.5 ? 1 : 0)]++;
        }
    }

    const size_t corners = panel->x.categories.count > 0 ? 2 : 4;
    size_t best = 0;
    for (size_t corner = 1; corner < corners; corner++) {
        if (counts[corner] < counts[best])
            best = corner;
    }
    return names[best];
}

/* Write the "using" and "with" clauses for curve c of a panel. */
static void put_curve_style(const struct drawing *drawing, const struct hslab_panel *panel,
                            size_t c)
{
    FILE *script = drawing->gnuplot.script;
    const struct hslab_curve *curve = &panel->curves[c];
    if (curve->style == HSLAB_BARS) {
        /* The bars of a category stand side by side, and together are 0.8 wide. */
        const double bars = (double)panel->curve_count;
        fprintf(script, "using ($1 + %g):2:(%g) with boxes", 0.8 * (((double)c + 0.5) / bars - 0.5),
                0.8 / bars);
        return;
    }

    fputs("using 1:2 with ", script);
    if (drawing->as_text && curve->style == HSLAB_LINE) {
        fputs("lines", script);
    } else if (drawing->as_text) {
        fputs(panel->curve_count > 1 ? "points" : "points pointtype '*'", script);
    } else if (curve->style == HSLAB_POINTS) {
        const double size = 3 / pow((double)curve->count, 0.3); /* smaller in a crowd */
        fprintf(script, "points pointtype 7 pointsize %g", fmax(fmin(size, 1), 0.12));
    } else {
        fputs(curve->count > MOST_MARKED ? "lines" : "linespoints pointtype 7", script);
        fputs(" linewidth 2", script);
    }
}

static void draw_curves(const struct drawing *drawing, const struct hslab_panel *panel)
{
    FILE *script = drawing->gnuplot.script;
    FILE *data = drawing->gnuplot.data;
    const size_t count = panel->curve_count;
    const bool has_key = count > 1 && count <= MOST_IN_KEY && panel == &drawing->figure->panels[0];
    fprintf(script, "set key %s\n", has_key ? emptiest_corner(panel) : "off");
    if (!drawing->as_text)
        fputs("set grid linetype 1 linecolor '#e8e8e8'\n", script);

    fputs("plot ", script);
    for (size_t c = 0; c < count; c++) {
        const struct hslab_curve *curve = &panel->curves[c];
        fprintf(script, "'%s' binary skip=%ld record=%zu format='%%2float64' ", HSLAB_GNUPLOT_DATA,
                ftell(data), curve->count);
        fwrite(curve->points, sizeof *curve->points, curve->count, data);
        put_curve_style(drawing, panel, c);
        fprintf(script, " linetype %zu title ", c + 1);
        hslab_gnuplot_quote(&drawing->gnuplot, curve->name, false);
        fputs(c + 1 < count ? ", " : "\n", script);
    }
}

/* Write an image, resampled to a size with x the faster axis, and start its plot command. */
static void put_pixels(const struct drawing *drawing, const struct hslab_panel *panel,
                       const size_t *size)
{
    FILE *script = drawing->gnuplot.script;
    FILE *data = drawing->gnuplot.data;
    const double dx = (panel->x.high - panel->x.low) / (double)size[0];
    const double dy = (panel->y.high - panel->y.low) / (double)size[1];
    fputs("unset key\n", script);
    fprintf(script, "plot '%s' binary skip=%ld array=(%zu,%zu) format='%%float64' ",
            HSLAB_GNUPLOT_DATA, ftell(data), size[0], size[1]);
    fprintf(script, "dx=%.17g dy=%.17g origin=(%.17g,%.17g) ", dx, dy, panel->x.low + dx / 2,
            panel->y.low + dy / 2);

    for (size_t j = 0; j < size[1]; j++) {
        for (size_t i = 0; i < size[0]; i++) {
            /* The panel's pixel that lies under the centre of pixel (i, j). */
            const size_t x = (2 * i + 1) * panel->size[0] / (2 * size[0]);
            const size_t y = (2 * j + 1) * panel->size[1] / (2 * size[1]);
            fwrite_unlocked(&panel->pixels[x * panel->size[1] + y], sizeof(double), 1, data);
        }
    }
}

static void draw_image(const struct drawing *drawing, const struct hslab_panel *panel)
{
    FILE *script = drawing->gnuplot.script;
    hslab_script_axis(&drawing->gnuplot, "cb", &panel->colour, false);
    set_text(drawing, "cblabel", panel->colour.label);
    fprintf(script, "set rmargin 16\nset size %s\n", panel->square ? "ratio -1" : "noratio");

    /* gnuplot needs two pixels along an axis, to tell their size. */
    const size_t size[] = {hslab_max(panel->size[0], 2), hslab_max(panel->size[1], 2)};
    put_pixels(drawing, panel, size);
    fputs("with image\n", script);
}

/* gnuplot's text has no images, so each character is a label that shows its pixel's shade. */
static void draw_shades(const struct drawing *drawing, const struct hslab_panel *panel)
{
    FILE *script = drawing->gnuplot.script;
    const struct hslab_axis *colour = &panel->colour;
    fputs("set label 1 ", script);
    hslab_gnuplot_quote(&drawing->gnuplot, colour->label, false);
    fprintf(script, ".': %.3g %s %.3g%s' at screen 0.5, character 0 center\n", colour->low, shades,
            colour->high, colour->log ? " (log)" : "");

    /* part(v) is where the value v lies on the scale, from 0 to just under 1. */
    const double low = colour->log ? log(colour->low) : colour->low;
    const double high = colour->log ? log(colour->high) : colour->high;
    fputs("unset colorbox\nset cbrange [0:1]\n", script);
    fputs("clamp(t) = t < 0 ? 0 : t > 0.999 ? 0.999 : t\n", script);
    fprintf(script, "part(v) = clamp((%s(v) - %.17e) / %.17e)\n", colour->log ? "log" : "", low,
            high - low);
    fprintf(script, "shade(i) = '%s'[i:i]\n", shades);

    /* With two labels for each character along an axis, rounding leaves no gaps. */
    const size_t size[] = {2 * (drawing->medium.size[0] - LEFT - RIGHT),
                           2 * (drawing->medium.size[1] - TOP - BOTTOM)};
    put_pixels(drawing, panel, size);
    fprintf(script, "using ($1 == $1 ? shade(int(1 + %zu * part($1))) : ''):(part($1)) ",
            strlen(shades));
    fputs("with labels textcolor palette\n", script);
}

static void draw_panel(const struct drawing *drawing, const struct hslab_panel *panel)
{
    set_text(drawing, "title", drawing->figure->title);
    hslab_script_axis(&drawing->gnuplot, "x", &panel->x, drawing->as_text);
    hslab_script_axis(&drawing->gnuplot, "y", &panel->y, drawing->as_text);
    set_text(drawing, "xlabel", panel->x.label);
    set_text(drawing, "ylabel", panel->y.label);
    if (!panel->pixels)
        draw_curves(drawing, panel);
    else if (drawing->as_text)
        draw_shades(drawing, panel);
    else
        draw_image(drawing, panel);
}

enum hslab_status hslab_render(const struct hslab_figure *figure, struct hslab_medium medium,
                               struct hslab_span *picture, struct hslab_error *err)
{
    if (medium.size[0] > MOST_SIDE || medium.size[1] > MOST_SIDE)
        return hslab_misuse(err, "--size can be at most %d", MOST_SIDE);

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct drawing drawing = {
        .figure = figure,
        .medium = medium,
        .as_text = medium.format == HSLAB_TEXT || medium.format == HSLAB_COLOUR_TEXT,
    };
    if (hslab_gnuplot_start(&local, &drawing.gnuplot, err))
        return HSLAB_FAILED;
    if (drawing.as_text)
        lay_out_text(&drawing);
    else
        lay_out_picture(&drawing);
    set_terminal(&drawing);
    set_style(&drawing);

    FILE *script = drawing.gnuplot.script;
    const bool multiplot = figure->panel_count > 1 && !drawing.as_text;
    if (multiplot)
        fprintf(script, "set multiplot layout %zu,%zu\n", drawing.rows, drawing.columns);
    for (size_t p = 0; p < figure->panel_count; p++)
        draw_panel(&drawing, &figure->panels[p]);
    if (multiplot)
        fputs("unset multiplot\n", script);
    return hslab_gnuplot_run(figure->pool, &drawing.gnuplot, picture, err);
}
