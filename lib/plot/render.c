#include "plot/render.h"

#include <math.h>
#include <strings.h>

#include "plot/gnuplot.h"

#define MOST_SIDE 16384
#define MOST_IN_KEY 10     /* curves; there are as many colours */
#define MOST_MARKED 40     /* points of a line that are each marked */
#define PANEL_HEIGHT 900.0 /* in pixels, for which the sizes of type and lines are chosen */
#define PIXELS_PER_INCH 150.0

static const char shades[] = ".:-=+*#%@";

/* Characters around a panel of text. */
enum { LEFT = 12, RIGHT = 3, TOP = 2, BOTTOM = 4 };

struct drawing {
    struct hslab_gnuplot gnuplot;
    FILE *script;
    const struct hslab_figure *figure;
    struct hslab_medium medium;
    bool text;
    size_t rows, columns; /* of panels */
};

enum hslab_status hslab_medium_of(struct hslab_medium *medium, const char *name,
                                  struct hslab_error *err)
{
    static const char *const endings[] = {".png", ".svg", ".pdf"};
    const char *dot = strrchr(name, '.');
    for (medium->format = HSLAB_PNG; dot && medium->format < HSLAB_TEXT; medium->format++)
        if (!strcasecmp(dot, endings[medium->format]))
            return HSLAB_OK;
    return hslab_misuse(err, "%s: a picture's name ends in .png, .svg or .pdf", name);
}

static void choose_size(struct drawing *d)
{
    const struct hslab_panel *first = d->figure->panels;
    size_t *size = d->medium.size;
    d->columns = d->text ? 1 : (size_t)ceil(sqrt((double)d->figure->panel_count));
    d->rows = hslab_ceil_div(d->figure->panel_count, d->columns);
    if (d->text) {
        size[0] = hslab_max(size[0] ? size[0] : 80, LEFT + RIGHT + 16);
        size[1] = hslab_max(size[1] ? size[1] : first->pixels ? 36 : 24, TOP + BOTTOM + 4);
    }
    if (size[0])
        return;
    const double aspect =
        first->square ? (first->x.high - first->x.low) / (first->y.high - first->y.low) : 1.35;
    const double shrink = d->columns > 1 ? 0.75 : 1, height = aspect > 1.6 ? 1200 / aspect : 750;
    size[0] = (size_t)((height * aspect + (first->pixels ? 400 : 200)) * shrink) * d->columns;
    size[1] = (size_t)((height + 170) * shrink) * d->rows;
}

static void set_terminal(const struct drawing *d)
{
    const size_t *size = d->medium.size;
    const double width = (double)size[0] / (double)d->columns,
                 height = (double)size[1] / (double)d->rows;
    const double scale = sqrt(width * height / 1.3) / PANEL_HEIGHT * (d->columns > 1 ? 1.25 : 1);
    fputs("set encoding utf8\nset terminal ", d->script);
    if (d->text)
        fprintf(d->script, "dumb size %zu,%zu nofeed noenhanced aspect 1 %s\n", size[0], size[1],
                d->medium.format == HSLAB_TEXT ? "mono" : "ansirgb");
    else if (d->medium.format == HSLAB_PNG)
        fprintf(d->script, "pngcairo size %zu,%zu font 'Sans,%.1f' linewidth %g pointscale %g\n",
                size[0], size[1], 19 * scale, 1.6 * scale, 1.6 * scale);
    else if (d->medium.format == HSLAB_SVG)
        fprintf(d->script,
                "svg size %zu,%zu dynamic background 'white' font 'sans-serif,%.1f' linewidth "
                "%g\nset pointsize 0.9\n",
                size[0], size[1], 25 * scale, 1.6 * scale);
    else
        fprintf(d->script, "pdfcairo size %gin,%gin font 'Sans,%.1f' linewidth %g pointscale %g\n",
                (double)size[0] / PIXELS_PER_INCH, (double)size[1] / PIXELS_PER_INCH, 18 * scale,
                1.5 * scale, 0.75 * scale);
    /* Viridis, by Nathaniel Smith and Stefan van der Walt, and then Paul Tol's colours. */
    fputs("set palette defined (0 '#440154', 1 '#472d7b', 2 '#3b528b', 3 '#2c728e', 4 '#21918c', "
          "5 '#28ae80', 6 '#5ec962', 7 '#addc30', 8 '#fde725')\n"
          "colours = '4477aa ee6677 228833 ccbb44 66ccee aa3377 ee7733 332288 44aa99 777777'\n"
          "do for [i = 1:10] { set linetype i linecolor rgb '#'.word(colours, i) }\n"
          "set linetype cycle 10\nset style fill solid noborder\n"
          "set tics out nomirror\nset key noenhanced Left reverse samplen 2\n",
          d->script);
    if (d->text)
        fprintf(
            d->script,
            "set tics scale 0\nset lmargin %d\nset rmargin %d\nset tmargin %d\nset bmargin %d\n",
            LEFT, RIGHT, TOP, BOTTOM);
}

static void set_text(const struct drawing *d, const char *what, const char *text)
{
    fprintf(d->script, "set %s ", what);
    hslab_gnuplot_quote(&d->gnuplot, text, false);
    fputs(" noenhanced\n", d->script);
}

static void set_categories(const struct drawing *d, struct hslab_names names)
{
    fprintf(d->script, "set xtics noenhanced %s (",
            names.count > 6 && !d->text ? "rotate by 45 right" : "");
    for (size_t i = 0; i < names.count; i++) {
        hslab_gnuplot_quote(&d->gnuplot, names.items[i], true);
        fprintf(d->script, " %zu%s", i, i + 1 < names.count ? ", " : ")\n");
    }
}

static void set_axis(const struct drawing *d, const char *name, const struct hslab_axis *axis)
{
    FILE *s = d->script;
    const double decades = axis->powers ? axis->high - axis->low
                           : axis->log  ? log10(axis->high) - log10(axis->low)
                                        : 0;
    const char *format = d->text ? "%g" : "%h";
    fprintf(
        s,
        "unset logscale %s\nset %srange [%.17g:%.17g]\nset %stics autofreq\nset m%stics default\n",
        name, name, axis->low, axis->high, name, name);
    if (axis->log)
        fprintf(s, "set logscale %s\n", name);
    if (decades >= 2) {
        format = axis->log ? (d->text ? "%g" : "10^{%T}") : (d->text ? "1e%g" : "10^{%g}");
        fprintf(s, "set %stics %g\n", name,
                axis->log ? pow(10, ceil(decades / 8)) : ceil(decades / 8));
    } else if (axis->log || axis->powers) { /* too short for powers of ten to mark it */
        const double low = axis->log ? axis->low : pow(10, axis->low),
                     high = low * pow(10, decades);
        const double step = pow(10, floor(log10((high - low) / 2)));
        fprintf(s, "set %stics (", name);
        for (int i = 0; i <= 20; i++) {
            static const double usual[] = {1, 2, 5};
            const double value =
                decades > 0.8 ? usual[i % 3] * pow(10, floor(log10(low)) + floor(i / 3.0))
                              : (ceil(low / step) + i * ceil((high - low) / step / 6)) * step;
            fprintf(s, "'%.12g' %.17g%s", value, axis->log ? value : log10(value),
                    i < 20 ? ", " : ")\n");
        }
    }
    fprintf(s, "set format %s '%s'\n", name, format);
    if (axis->categories.count)
        set_categories(d, axis->categories);
}

static double fraction(const struct hslab_axis *axis, double value)
{
    return axis->log ? log(value / axis->low) / log(axis->high / axis->low)
                     : (value - axis->low) / (axis->high - axis->low);
}

/* The corner with the fewest points. Bars rise from below, so they leave only the upper ones. */
static const char *emptiest_corner(const struct hslab_panel *panel)
{
    static const char *const names[] = {"top right", "top left", "bottom right", "bottom left"};
    size_t counts[4] = {0}, best = 0;
    for (const struct hslab_curve *c = panel->curves; c < panel->curves + panel->curve_count; c++)
        for (size_t i = 0; i < c->count; i++) {
            const double x = fraction(&panel->x, c->points[i][0]),
                         y = fraction(&panel->y, c->points[i][1]);
            if (fabs(x - 0.5) > 0.1 && fabs(y - 0.5) > 0.2)
                counts[2 * (y < 0.5) + (x < 0.5)]++;
        }
    for (size_t k = 1; k < (panel->x.categories.count ? 2 : 4); k++)
        best = counts[k] < counts[best] ? k : best;
    return names[best];
}

static void draw_curves(const struct drawing *d, const struct hslab_panel *panel)
{
    const size_t n = panel->curve_count;
    const bool key = n > 1 && n <= MOST_IN_KEY && panel == d->figure->panels;
    fprintf(d->script, "set key %s\n%s\nplot ", key ? emptiest_corner(panel) : "off",
            d->text ? "" : "set grid linetype 1 linecolor '#e8e8e8'");
    for (size_t i = 0; i < n; i++) {
        const struct hslab_curve *c = &panel->curves[i];
        fprintf(d->script, "'%s' binary skip=%ld record=%zu format='%%2float64' ",
                HSLAB_GNUPLOT_DATA, ftell(d->gnuplot.data), c->count);
        fwrite(c->points, sizeof *c->points, c->count, d->gnuplot.data);
        if (c->style == HSLAB_BARS)
            fprintf(d->script, "using ($1 + %g):2:(%g) with boxes",
                    0.8 * (((double)i + 0.5) / (double)n - 0.5), 0.8 / (double)n);
        else if (d->text)
            fprintf(d->script, "using 1:2 with %s",
                    c->style == HSLAB_LINE ? "lines"
                    : n > 1                ? "points"
                                           : "points pointtype '*'");
        else if (c->style == HSLAB_POINTS)
            fprintf(d->script, "using 1:2 with points pointtype 7 pointsize %g",
                    fmax(fmin(3 / pow((double)c->count, 0.3), 1), 0.12));
        else
            fprintf(d->script, "using 1:2 with %s linewidth 2",
                    c->count > MOST_MARKED ? "lines" : "linespoints pointtype 7");
        fprintf(d->script, " linetype %zu title ", i + 1);
        hslab_gnuplot_quote(&d->gnuplot, c->name, false);
        fputs(i + 1 < n ? ", " : "\n", d->script);
    }
}

/* Write an image at a size, with x the faster axis, and start the command that plots it. */
static void put_pixels(const struct drawing *d, const struct hslab_panel *panel, const size_t *size)
{
    const double dx = (panel->x.high - panel->x.low) / (double)size[0];
    const double dy = (panel->y.high - panel->y.low) / (double)size[1];
    fprintf(d->script,
            "unset key\nplot '%s' binary skip=%ld array=(%zu,%zu) format='%%float64' dx=%.17g "
            "dy=%.17g origin=(%.17g,%.17g) ",
            HSLAB_GNUPLOT_DATA, ftell(d->gnuplot.data), size[0], size[1], dx, dy,
            panel->x.low + dx / 2, panel->y.low + dy / 2);
    for (size_t j = 0; j < size[1]; j++)
        for (size_t i = 0; i < size[0]; i++) {
            const size_t x = (2 * i + 1) * panel->size[0] / (2 * size[0]),
                         y = (2 * j + 1) * panel->size[1] / (2 * size[1]);
            fwrite_unlocked(&panel->pixels[x * panel->size[1] + y], sizeof(double), 1,
                            d->gnuplot.data);
        }
}

static void draw_image(const struct drawing *d, const struct hslab_panel *panel)
{
    set_axis(d, "cb", &panel->colour);
    set_text(d, "cblabel", panel->colour.label);
    fprintf(d->script, "set rmargin 16\nset size %s\n", panel->square ? "ratio -1" : "noratio");
    /* gnuplot takes the size of a pixel from two of them. */
    put_pixels(d, panel, (size_t[]){hslab_max(panel->size[0], 2), hslab_max(panel->size[1], 2)});
    fputs("with image\n", d->script);
}

/* gnuplot's text has no images, so each character is a label that shows its pixel's shade. */
static void draw_shades(const struct drawing *d, const struct hslab_panel *panel)
{
    const struct hslab_axis *c = &panel->colour;
    const size_t size[] = {2 * (d->medium.size[0] - LEFT - RIGHT),
                           2 * (d->medium.size[1] - TOP - BOTTOM)};
    const double low = c->log ? log(c->low) : c->low, high = c->log ? log(c->high) : c->high;
    fputs("set label 1 ", d->script);
    hslab_gnuplot_quote(&d->gnuplot, c->label, false);
    fprintf(d->script, ".': %.3g %s %.3g%s' at screen 0.5, character 0 center\n", c->low, shades,
            c->high, c->log ? " (log)" : "");
    fprintf(d->script,
            "unset colorbox\nset cbrange [0:1]\nclamp(t) = t < 0 ? 0 : t > 0.999 ? 0.999 : t\n"
            "part(v) = clamp((%s(v) - %.17e) / %.17e)\nshade(i) = '%s'[i:i]\n",
            c->log ? "log" : "", low, high - low, shades);
    put_pixels(d, panel, size);
    fprintf(d->script,
            "using ($1 == $1 ? shade(int(1 + %zu * part($1))) : ''):(part($1)) with labels "
            "textcolor palette\n",
            strlen(shades));
}

enum hslab_status hslab_render(const struct hslab_figure *figure, struct hslab_medium medium,
                               struct hslab_span *picture, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct drawing d = {.figure = figure, .medium = medium, .text = medium.format >= HSLAB_TEXT};
    if (medium.size[0] > MOST_SIDE || medium.size[1] > MOST_SIDE)
        return hslab_misuse(err, "--size can be at most %d", MOST_SIDE);
    if (hslab_gnuplot_start(&local, &d.gnuplot, err))
        return HSLAB_FAILED;
    d.script = d.gnuplot.script;
    choose_size(&d);
    set_terminal(&d);
    const bool several = figure->panel_count > 1 && !d.text;
    if (several)
        fprintf(d.script, "set multiplot layout %zu,%zu\n", d.rows, d.columns);
    for (const struct hslab_panel *p = figure->panels; p < figure->panels + figure->panel_count;
         p++) {
        set_text(&d, "title", figure->title);
        set_axis(&d, "x", &p->x);
        set_axis(&d, "y", &p->y);
        set_text(&d, "xlabel", p->x.label);
        set_text(&d, "ylabel", p->y.label);
        (!p->pixels ? draw_curves : d.text ? draw_shades : draw_image)(&d, p);
    }
    fputs(several ? "unset multiplot\n" : "", d.script);
    return hslab_gnuplot_run(figure->pool, &d.gnuplot, picture, err);
}
