#include "plot/render.h"

#include <math.h>
#include <strings.h>

#include "io/file.h"
#include "pipe/file_type.h"
#include "plot/layout.h"
#include "plot/marks.h"
#include "plot/text.h"

#define MOST_SIDE 16384
#define PIXELS_PER_INCH 150.0
#define TITLE_SCALE 1.1
#define LEAST_SCALE 0.5 /* of type that is made smaller to fit */

struct drawing {
    struct hslab_gnuplot *gnuplot;
    const struct hslab_figure *figure;
    struct hslab_medium medium;
    struct hslab_picture_layout layout;
};

enum hslab_status hslab_medium_from_name(struct hslab_medium *medium, struct hslab_error *err)
{
    static const char *const endings[] = {
        [HSLAB_PNG] = ".png", [HSLAB_SVG] = ".svg", [HSLAB_PDF] = ".pdf"};
    for (size_t i = 0; i < HSLAB_LENGTH(endings); i++) {
        if (strcasecmp(hslab_suffix(medium->name), endings[i]) == 0) {
            medium->format = (enum hslab_picture_format)i;
            return HSLAB_OK;
        }
    }
    return hslab_misuse(err, "%s: a picture's name ends in .png, .svg or .pdf", medium->name);
}

/* Each terminal has its own units for type, lines and points. */
static void set_terminal(const struct drawing *drawing, enum hslab_picture_format format)
{
    FILE *script = drawing->gnuplot->script;
    const double *size = drawing->layout.size;
    const double em = drawing->layout.em;
    if (format == HSLAB_SVG) {
        fprintf(script, "set terminal svg size %g,%g dynamic background 'white' ", size[0],
                size[1]);
        fprintf(script, "font 'sans-serif,%.1f' linewidth %.2f\n", em, em / 15);
    } else if (format == HSLAB_PDF) {
        fprintf(script, "set terminal pdfcairo size %gin,%gin ", size[0] / PIXELS_PER_INCH,
                size[1] / PIXELS_PER_INCH);
        fprintf(script, "font 'Sans,%.1f' linewidth %.2f pointscale %.2f\n", 0.72 * em, em / 16,
                em / 32);
    } else {
        fprintf(script, "set terminal pngcairo size %g,%g ", size[0], size[1]);
        fprintf(script, "font 'Sans,%.1f' linewidth %.2f pointscale %.2f\n", 0.75 * em, em / 15,
                em / 15);
    }
}

/* The height of type, in the units of the terminal's font. */
static double font_size(const struct drawing *drawing)
{
    if (drawing->medium.format == HSLAB_SVG)
        return drawing->layout.em;
    return (drawing->medium.format == HSLAB_PDF ? 0.72 : 0.75) * drawing->layout.em;
}

/* A script draws a PNG that is named like itself, and offers the other formats. */
static enum hslab_status set_script_output(const struct drawing *drawing, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    FILE *script = drawing->gnuplot->script;
    const char *name = drawing->medium.name ? hslab_base_name(drawing->medium.name) : "plot";
    const int stem = (int)(strlen(name) - strlen(hslab_suffix(name)));
    const char *picture; /* the ./ keeps gnuplot from taking a name with a | for a command */
    if (HSLAB_FORMAT(&local, picture, err, "./%.*s.png", stem, name))
        return HSLAB_FAILED;

    fputs("# For another format, take one of these terminals, and change the output's name.\n# ",
          script);
    set_terminal(drawing, HSLAB_PDF);
    fputs("# ", script);
    set_terminal(drawing, HSLAB_SVG);
    fputs("set output ", script);
    hslab_gnuplot_quote(drawing->gnuplot, picture, false);
    fputs("\n# Ticks are listed; after changing a range, try: set xtics autofreq\n", script);
    return HSLAB_OK;
}

/* Write a place in the picture, or a size, as parts of the whole. */
static void put_place(const struct drawing *drawing, double x, double y)
{
    const double *size = drawing->layout.size;
    fprintf(drawing->gnuplot->script, "screen %.6f, %.6f", x / size[0], y / size[1]);
}

/* A text whose middle is at a place. */
struct label {
    const char *text;
    double x, y;
    bool upright; /* it reads from the bottom to the top */
    double scale; /* of its type, or 0 for 1 */
};

/* The type is made smaller if the text would reach beyond the panel's cell, or the picture. */
static void put_label(const struct drawing *drawing, struct label label, double room)
{
    if (!label.text || label.text[0] == '\0')
        return;
    FILE *script = drawing->gnuplot->script;
    const double width = hslab_text_width(label.text) * HSLAB_DIGIT_WIDTH * drawing->layout.em;
    const double scale = fmax(fmin(label.scale > 0 ? label.scale : 1, room / width), LEAST_SCALE);
    fputs("set label ", script);
    hslab_gnuplot_quote(drawing->gnuplot, label.text, false);
    fputs(" at ", script);
    put_place(drawing, label.x, label.y);
    if (scale != 1)
        fprintf(script, " font ',%.1f'", scale * font_size(drawing));
    fprintf(script, " center%s noenhanced\n", label.upright ? " rotate by 90" : "");
}

/* The length that a label along an axis can have, when its middle is that of the frame. */
static double room_along(const struct hslab_picture_layout *layout, size_t axis)
{
    const double *margins = &layout->margins[axis == 0 ? HSLAB_LEFT_MARGIN : HSLAB_BOTTOM_MARGIN];
    return layout->frame[axis] + 2 * fmin(margins[0], margins[1]);
}

static void set_frame(const struct drawing *drawing, const struct hslab_panel *panel,
                      const double *corner)
{
    FILE *script = drawing->gnuplot->script;
    const struct hslab_picture_layout *layout = &drawing->layout;
    const double right = corner[0] + layout->frame[0];
    const double top = corner[1] + layout->frame[1];
    fprintf(script, "set lmargin at screen %.6f\nset rmargin at screen %.6f\n",
            corner[0] / layout->size[0], right / layout->size[0]);
    fprintf(script, "set bmargin at screen %.6f\nset tmargin at screen %.6f\n",
            corner[1] / layout->size[1], top / layout->size[1]);

    const double centre = (corner[0] + right) / 2;
    const double middle = (corner[1] + top) / 2;
    const struct label heading = {panel->heading, centre, top + layout->heading};
    const struct label x = {panel->x.label, centre, corner[1] - layout->x_label};
    const struct label y = {panel->y.label, corner[0] - layout->y_label, middle, .upright = true};
    put_label(drawing, heading, room_along(layout, 0));
    put_label(drawing, x, room_along(layout, 0));
    put_label(drawing, y, room_along(layout, 1));
}

static void set_colour_bar(const struct drawing *drawing, const struct hslab_panel *panel,
                           const double *corner)
{
    FILE *script = drawing->gnuplot->script;
    const struct hslab_picture_layout *layout = &drawing->layout;
    const double centre = corner[0] + layout->frame[0] / 2;
    const double right = corner[0] + layout->frame[0];
    struct label label = {.text = panel->colour.label};
    if (layout->bar_below) {
        fputs("set colorbox horizontal user origin ", script);
        put_place(drawing, centre - layout->bar_length / 2,
                  corner[1] - layout->bar - layout->bar_thickness);
        fputs(" size ", script);
        put_place(drawing, layout->bar_length, layout->bar_thickness);
        label.x = centre;
        label.y = corner[1] - layout->bar_label;
    } else {
        fputs("set colorbox vertical user origin ", script);
        put_place(drawing, right + layout->bar, corner[1]);
        fputs(" size ", script);
        put_place(drawing, layout->bar_thickness, layout->frame[1]);
        label.x = right + layout->bar_label;
        label.y = corner[1] + layout->frame[1] / 2;
        label.upright = true;
    }
    fputc('\n', script);
    put_label(drawing, label, room_along(layout, layout->bar_below ? 0 : 1));
}

/* In Mollweide's projection the meridians are ellipses. Bad pixels show the grey behind them. */
static void set_graticule(FILE *script)
{
    static const char colour[] = "'#d8d8d8'";
    fputs("unset border\nset xtics scale 0\nset ytics scale 0\n"
          "set object ellipse at 0,0 size 4,2 back fillcolor '#b4b4b4'\n",
          script);
    for (int degrees = 0; degrees < 180; degrees += 60)
        fprintf(script,
                "set object ellipse at 0,0 size %g,2 front linewidth 0.3 fillstyle empty border "
                "rgb %s\n",
                degrees / 45.0, colour);
    for (int degrees = -60; degrees <= 60; degrees += 30) {
        const double y = hslab_mollweide_height(degrees * M_PI / 180);
        const double x = 2 * sqrt(1 - y * y);
        fprintf(script, "set arrow from %g,%g to %g,%g nohead front linewidth 0.3 linecolor %s\n",
                -x, y, x, y, colour);
        fprintf(script, "set arrow from -2,%g to %g,%g nohead linecolor '#c8c8c8' linewidth 0.6\n",
                y, -x, y);
    }
    fputs("set object ellipse at 0,0 size 4,2 front fillstyle empty border rgb 'black'\n", script);
}

static enum hslab_status draw_image(const struct drawing *drawing, size_t p, const double *corner,
                                    struct hslab_error *err)
{
    const struct hslab_panel *panel = &drawing->figure->panels[p];
    hslab_script_axis(drawing->gnuplot, "cb", &panel->colour, &drawing->layout.ticks[p].colour);
    set_colour_bar(drawing, panel, corner);

    /*
     * gnuplot needs two pixels along an axis, to tell their size. It would drop those that a PNG
     * has no room for, so they are averaged here.
     */
    size_t size[2];
    for (size_t side = 0; side < 2; side++) {
        size[side] = panel->size[side];
        if (drawing->medium.format == HSLAB_PNG)
            size[side] = hslab_min(size[side], (size_t)drawing->layout.frame[side]);
        size[side] = hslab_max(size[side], 2);
    }
    if (hslab_script_image(drawing->gnuplot, panel, size, err))
        return HSLAB_FAILED;
    fputs("with image\n", drawing->gnuplot->script);
    return HSLAB_OK;
}

/* The title and the key are drawn with the first panel. */
static void set_header(const struct drawing *drawing)
{
    FILE *script = drawing->gnuplot->script;
    const struct hslab_picture_layout *layout = &drawing->layout;
    const double centre = layout->size[0] / 2;
    const struct label title = {drawing->figure->title, centre, layout->title_height,
                                .scale = TITLE_SCALE};
    put_label(drawing, title, layout->size[0] - layout->em);
    if (layout->key_rows == 0) {
        fputs("unset key\n", script);
        return;
    }
    fputs("set key at ", script);
    put_place(drawing, centre, layout->key_top);
    fprintf(script, " center top vertical maxrows %zu Left reverse samplen 2 noenhanced\n",
            layout->key_rows);
}

static enum hslab_status draw_panel(const struct drawing *drawing, size_t p,
                                    struct hslab_error *err)
{
    struct hslab_gnuplot *gnuplot = drawing->gnuplot;
    const struct hslab_panel *panel = &drawing->figure->panels[p];
    fprintf(gnuplot->script, "\n# Panel %zu\n", p + 1);
    if (p == 0)
        set_header(drawing);
    else
        fputs("unset label\nunset key\n", gnuplot->script);

    double corner[2];
    hslab_frame_corner(&drawing->layout, p, corner);
    set_frame(drawing, panel, corner);
    hslab_script_axis(gnuplot, "x", &panel->x, &drawing->layout.ticks[p].x);
    hslab_script_axis(gnuplot, "y", &panel->y, &drawing->layout.ticks[p].y);
    if (panel->pixels)
        return draw_image(drawing, p, corner, err);
    hslab_script_curves(gnuplot, panel, false);
    return HSLAB_OK;
}

static void set_style(const struct drawing *drawing)
{
    FILE *script = drawing->gnuplot->script;
    const struct hslab_panel *first = &drawing->figure->panels[0];
    const bool is_svg = drawing->medium.format == HSLAB_SVG;
    fputs("set style fill solid noborder\nset tics out nomirror scale 0.6, 0.3\n", script);
    if (first->pixels)
        hslab_script_palette(drawing->gnuplot, drawing->figure);
    else
        fprintf(script,
                "set grid linetype 1 linecolor '#e8e8e8'\nset errorbars 0\n"
                "set pointintervalbox 0\ndot = %g\n",
                is_svg ? 0.6 : 1);
    if (is_svg) /* which leaves more room between lines than the others do */
        fputs("set xtics offset 0, 0.3\n", script);
    if (is_svg && drawing->layout.bar_below)
        fputs("set cbtics offset 0, 0.3\n", script);
    if (hslab_panel_is_sky(first))
        set_graticule(script);
}

static enum hslab_status script_picture(struct drawing *drawing, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    FILE *script = drawing->gnuplot->script;
    const struct hslab_figure *figure = drawing->figure;
    if (hslab_lay_out(&local, &drawing->layout, figure, drawing->medium.size, err))
        return HSLAB_FAILED;
    fputs("set encoding utf8\n", script);
    set_terminal(drawing, drawing->medium.format);
    if (drawing->medium.format == HSLAB_SCRIPT && set_script_output(drawing, err))
        return HSLAB_FAILED;
    set_style(drawing);

    if (figure->panel_count > 1)
        fputs("set multiplot\n", script);
    for (size_t p = 0; p < figure->panel_count; p++) {
        if (draw_panel(drawing, p, err))
            return HSLAB_FAILED;
    }
    if (figure->panel_count > 1)
        fputs("\nunset multiplot\n", script);
    return HSLAB_OK;
}

enum hslab_status hslab_render(const struct hslab_figure *figure, struct hslab_medium medium,
                               struct hslab_span *picture, struct hslab_error *err)
{
    if (medium.size[0] > MOST_SIDE || medium.size[1] > MOST_SIDE)
        return hslab_misuse(err, "--size can be at most %d", MOST_SIDE);

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_gnuplot gnuplot;
    if (hslab_gnuplot_start(&local, &gnuplot, medium.format == HSLAB_SCRIPT, err))
        return HSLAB_FAILED;
    struct drawing drawing = {.gnuplot = &gnuplot, .figure = figure, .medium = medium};
    const bool coloured = medium.format == HSLAB_COLOUR_TEXT;
    const enum hslab_status status =
        medium.format == HSLAB_TEXT || coloured
            ? hslab_script_text(&gnuplot, figure, medium.size, coloured, err)
            : script_picture(&drawing, err);
    if (status)
        return HSLAB_FAILED;
    if (medium.format == HSLAB_SCRIPT)
        return hslab_gnuplot_source(figure->pool, &gnuplot, picture, err);
    return hslab_gnuplot_run(figure->pool, &gnuplot, picture, err);
}
