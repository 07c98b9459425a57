#include "plot/layout.h"

#include <math.h>

#define CURVE_ASPECT 1.45  /* of a frame whose axes have scales of their own */
#define IMAGE_ASPECT 1.25  /* the same for an image */
#define PICTURE_ASPECT 1.7 /* that a grid of panels aims at */
#define WIDE_IMAGE 1.7     /* the aspect from which the colour bar goes below */

/* The usual frame of one panel, and of each of several: its area, and its longest sides. */
#define SINGLE_SIDE 800.0
#define SHARED_SIDE 540.0
#define WIDEST 1.5
#define TALLEST 1.25
#define WIDEST_FOR_BARS 3000.0

#define USUAL_EM 22.0
#define LEAST_EM 6.0

/* In ems. */
#define EDGE 0.5      /* around each cell */
#define TICK_ROOM 1.0 /* from the frame to its ticks' labels */
#define LABEL_GAP 0.4 /* from those to the label of the axis */
#define KEY_SAMPLE 4.0

static bool is_image(const struct hslab_figure *figure)
{
    return figure->panels[0].pixels != NULL;
}

static double usual_aspect(const struct hslab_figure *figure)
{
    if (figure->panels[0].square)
        return hslab_panel_aspect(&figure->panels[0]);
    return is_image(figure) ? IMAGE_ASPECT : CURVE_ASPECT;
}

/* Choose the grid that is nearest a shape, with a penalty for empty cells. */
static void choose_grid(struct hslab_picture_layout *layout, const struct hslab_figure *figure,
                        double wanted)
{
    const double cell_aspect = (usual_aspect(figure) + 0.3) / 1.15; /* with its margins */
    const size_t count = figure->panel_count;
    double best = INFINITY;
    for (size_t columns = 1; columns <= count; columns++) {
        const size_t rows = hslab_ceil_div(count, columns);
        const double aspect = cell_aspect * (double)columns / (double)rows;
        const double empty = 1 - (double)count / (double)(rows * columns);
        const double fault = fabs(log(aspect / wanted)) + 5 * empty;
        if (fault < best) {
            best = fault;
            layout->rows = rows;
            layout->columns = columns;
        }
    }
}

static void choose_usual_frame(struct hslab_picture_layout *layout,
                               const struct hslab_figure *figure)
{
    const double aspect = usual_aspect(figure);
    const double side = figure->panel_count == 1 ? SINGLE_SIDE : SHARED_SIDE;
    double width = side * fmin(aspect >= WIDE_IMAGE ? WIDEST : sqrt(aspect), TALLEST * aspect);
    layout->frame[1] = fmax(rint(width / aspect), 1);

    const double bars = (double)figure->panels[0].x.categories.count;
    width = fmax(width, fmin(bars * 1.6 * layout->em, WIDEST_FOR_BARS));
    layout->frame[0] = fmax(rint(width), 1);
}

/* Choose every panel's ticks for the present frame. *widest gets the widest labels of any. */
static enum hslab_status choose_ticks(struct hslab_pool *pool, struct hslab_picture_layout *layout,
                                      const struct hslab_figure *figure,
                                      struct hslab_panel_ticks *widest, struct hslab_error *err)
{
    const double digit = HSLAB_DIGIT_WIDTH * layout->em;
    layout->bar_below = layout->frame[0] >= WIDE_IMAGE * layout->frame[1];
    layout->bar_length = layout->bar_below ? 0.7 * layout->frame[0] : layout->frame[1];
    const struct hslab_tick_room across = {.length = layout->frame[0] / digit, .horizontal = true};
    const struct hslab_tick_room up = {.length = layout->frame[1] / digit};
    const struct hslab_tick_room bar = {
        .length = layout->bar_length / digit,
        .horizontal = layout->bar_below,
    };

    *widest = (struct hslab_panel_ticks){0};
    for (size_t p = 0; p < figure->panel_count; p++) {
        const struct hslab_panel *panel = &figure->panels[p];
        struct hslab_panel_ticks *ticks = &layout->ticks[p];
        if (hslab_choose_ticks(pool, &ticks->x, &panel->x, across, err) ||
            hslab_choose_ticks(pool, &ticks->y, &panel->y, up, err))
            return HSLAB_FAILED;
        if (panel->pixels && hslab_choose_ticks(pool, &ticks->colour, &panel->colour, bar, err))
            return HSLAB_FAILED;
        widest->x.widest = fmax(widest->x.widest, ticks->x.widest);
        widest->y.widest = fmax(widest->y.widest, ticks->y.widest);
        widest->colour.widest = fmax(widest->colour.widest, ticks->colour.widest);
        widest->x.slanted |= ticks->x.slanted;
    }
    return HSLAB_OK;
}

/* Put a label beyond what a margin holds so far, and return the place of its middle. */
static double add_label(double *margin, const char *text, double em)
{
    if (!text || text[0] == '\0')
        return *margin;
    *margin += (LABEL_GAP + HSLAB_LINE_HEIGHT) * em;
    return *margin - HSLAB_LINE_HEIGHT / 2 * em;
}

static void add_colour_bar(struct hslab_picture_layout *layout, const struct hslab_panel *panel,
                           double widest)
{
    const double em = layout->em;
    double *margin = &layout->margins[layout->bar_below ? HSLAB_BOTTOM_MARGIN : HSLAB_RIGHT_MARGIN];
    layout->bar = layout->bar_below ? *margin + 0.5 * em : 0.9 * em;
    layout->bar_thickness = em;
    const double labels = layout->bar_below ? em : widest * HSLAB_DIGIT_WIDTH * em;
    *margin = fmax(*margin, layout->bar + layout->bar_thickness + TICK_ROOM * em + labels);
    layout->bar_label = add_label(margin, panel->colour.label, em);
}

static void choose_margins(struct hslab_picture_layout *layout, const struct hslab_figure *figure,
                           const struct hslab_panel_ticks *widest)
{
    const struct hslab_panel *panel = &figure->panels[0];
    const double em = layout->em;
    const double x_labels = widest->x.widest * HSLAB_DIGIT_WIDTH * em;
    const bool has_bars = panel->x.marks == HSLAB_MARK_CATEGORIES;
    double *margins = layout->margins;
    margins[HSLAB_LEFT_MARGIN] = (TICK_ROOM + widest->y.widest * HSLAB_DIGIT_WIDTH) * em;
    margins[HSLAB_RIGHT_MARGIN] =
        has_bars ? 0 : x_labels / 2; /* the last may stand at the very end */
    margins[HSLAB_BOTTOM_MARGIN] =
        (TICK_ROOM + 1) * em + (widest->x.slanted ? x_labels * M_SQRT1_2 : 0);
    margins[HSLAB_TOP_MARGIN] = panel->heading ? 0 : 0.5 * em;

    layout->x_label = add_label(&margins[HSLAB_BOTTOM_MARGIN], panel->x.label, em);
    layout->y_label = add_label(&margins[HSLAB_LEFT_MARGIN], panel->y.label, em);
    layout->heading = add_label(&margins[HSLAB_TOP_MARGIN], panel->heading, em);
    if (widest->x.slanted) {
        const double to_first = layout->frame[0] * -panel->x.low / (panel->x.high - panel->x.low);
        margins[HSLAB_LEFT_MARGIN] =
            fmax(margins[HSLAB_LEFT_MARGIN], x_labels * M_SQRT1_2 - to_first);
    }
    if (panel->pixels)
        add_colour_bar(layout, panel, widest->colour.widest);
    for (size_t side = 0; side < HSLAB_MARGINS; side++)
        margins[side] = ceil(margins[side] + EDGE * em);
}

static double cell_size(const struct hslab_picture_layout *layout, size_t axis)
{
    const double *margins = &layout->margins[axis == 0 ? HSLAB_LEFT_MARGIN : HSLAB_BOTTOM_MARGIN];
    return margins[0] + layout->frame[axis] + margins[1];
}

/* Choose the rows of the key, for a picture's width. Returns the height of the title and key. */
static double fit_header(struct hslab_picture_layout *layout, const struct hslab_figure *figure,
                         double width)
{
    const struct hslab_panel *panel = &figure->panels[0];
    size_t longest = 0; /* gnuplot takes all characters to be as wide as digits */
    for (size_t c = 0; c < panel->curve_count; c++) {
        if (panel->curves[c].name)
            longest = hslab_max(longest, strlen(panel->curves[c].name));
    }
    const double entry = ((double)longest * HSLAB_DIGIT_WIDTH + KEY_SAMPLE) * layout->em;
    const size_t in_row = (size_t)fmax(width / entry, 1);
    layout->key_rows = hslab_ceil_div(hslab_key_entries(figure), in_row);

    const double lines = (figure->title ? 1.3 : 0) + (double)layout->key_rows;
    return lines == 0 ? 0 : ceil((EDGE + lines * HSLAB_LINE_HEIGHT) * layout->em);
}

/* Make the frames as large as a picture of a given size allows. */
static void fit_frame(struct hslab_picture_layout *layout, const struct hslab_figure *figure)
{
    const double header = fit_header(layout, figure, layout->size[0]);
    const double cell[2] = {
        layout->size[0] / (double)layout->columns,
        (layout->size[1] - header) / (double)layout->rows,
    };
    for (size_t axis = 0; axis < 2; axis++) {
        const double margins = cell_size(layout, axis) - layout->frame[axis];
        layout->frame[axis] = fmax(floor(fmax(cell[axis] - margins, cell[axis] / 4)), 1);
    }
    if (!figure->panels[0].square)
        return;
    const double aspect = hslab_panel_aspect(&figure->panels[0]);
    const double width = fmin(layout->frame[0], layout->frame[1] * aspect);
    layout->frame[0] = fmax(rint(width), 1);
    layout->frame[1] = fmax(rint(width / aspect), 1);
}

/* Put the title, the key and the grid in the middle of the picture, which may have no size yet. */
static void place_grid(struct hslab_picture_layout *layout, const struct hslab_figure *figure)
{
    const double width = cell_size(layout, 0) * (double)layout->columns;
    if (layout->size[0] == 0)
        layout->size[0] = width;
    const double header = fit_header(layout, figure, layout->size[0]);
    const double height = header + cell_size(layout, 1) * (double)layout->rows;
    if (layout->size[1] == 0)
        layout->size[1] = height;

    const double top = floor((layout->size[1] + height) / 2);
    layout->corner[0] = floor((layout->size[0] - width) / 2);
    layout->corner[1] = top - header;
    layout->title_height = top - (EDGE + 0.6 * HSLAB_LINE_HEIGHT) * layout->em;
    layout->key_top = layout->corner[1] + (double)layout->key_rows * HSLAB_LINE_HEIGHT * layout->em;
}

enum hslab_status hslab_lay_out(struct hslab_pool *pool, struct hslab_picture_layout *layout,
                                const struct hslab_figure *figure, const size_t *size,
                                struct hslab_error *err)
{
    const bool has_size = size[0] > 0;
    *layout =
        (struct hslab_picture_layout){.size = {(double)size[0], (double)size[1]}, .em = USUAL_EM};
    if (HSLAB_NEW(pool, layout->ticks, figure->panel_count, err))
        return HSLAB_FAILED;
    choose_grid(layout, figure, has_size ? layout->size[0] / layout->size[1] : PICTURE_ASPECT);
    if (has_size) {
        const double cells = (double)(layout->rows * layout->columns);
        const double side = sqrt(layout->size[0] * layout->size[1] / cells);
        layout->em = fmax(side / (cells == 1 ? 40 : 30), LEAST_EM);
    }

    /* In a given size, the frame depends on the labels, and they on it. A few rounds settle both.
     */
    choose_usual_frame(layout, figure);
    const int rounds = has_size ? 4 : 1;
    for (int round = 0; round < rounds; round++) {
        if (has_size)
            fit_frame(layout, figure);
        struct hslab_panel_ticks widest;
        if (choose_ticks(pool, layout, figure, &widest, err))
            return HSLAB_FAILED;
        choose_margins(layout, figure, &widest);
    }
    if (has_size)
        fit_frame(layout, figure);
    place_grid(layout, figure);
    return HSLAB_OK;
}

void hslab_frame_corner(const struct hslab_picture_layout *layout, size_t panel, double *corner)
{
    const size_t column = panel % layout->columns;
    const size_t row = panel / layout->columns;
    const double left = layout->corner[0] + (double)column * cell_size(layout, 0);
    const double bottom = layout->corner[1] - (double)(row + 1) * cell_size(layout, 1);
    corner[0] = left + layout->margins[HSLAB_LEFT_MARGIN];
    corner[1] = bottom + layout->margins[HSLAB_BOTTOM_MARGIN];
}
