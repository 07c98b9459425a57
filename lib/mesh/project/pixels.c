/*
 * An area is the product of two overlaps, one along each side. So each row of a leaf's columns is
 * first spread along one line of pixels, and that line is then added to the rows that it overlaps.
 */
#include "mesh/project/pixels.h"

/* How much of a pixel lies between faces[0] and faces[1], which are counted in pixels. */
static double overlap(size_t pixel, const double *faces)
{
    const double pixel_low = (double)pixel;
    const double pixel_high = pixel_low + 1;
    const double low = faces[0] > pixel_low ? faces[0] : pixel_low;
    const double high = faces[1] < pixel_high ? faces[1] : pixel_high;
    return high - low;
}

/* The pixels of a range that have some part between low and high, neither of which is negative. */
static struct hslab_range pixels_between(struct hslab_range range, double low, double high)
{
    size_t end = 0;
    if (high > low) {
        end = (size_t)high;
        if ((double)end < high)
            end++;
    }
    return (struct hslab_range){.begin = hslab_max((size_t)low, range.begin),
                                .end = hslab_min(end, range.end)};
}

/*
 * Spread a row of a leaf's columns along the canvas's two lines: values, and then areas. faces has
 * the faces of the columns along side 1, and touched the pixels between the first and the last.
 */
static void spread_row(const struct hslab_canvas *canvas, const struct hslab_leaf *leaf, size_t row,
                       const double *faces, struct hslab_range touched)
{
    const size_t left = canvas->window.sides[1].begin;
    double *values = canvas->lines;
    double *areas = canvas->lines + hslab_window_size(&canvas->window, 1);
    for (size_t pixel = touched.begin; pixel < touched.end; pixel++) {
        values[pixel - left] = 0;
        areas[pixel - left] = 0;
    }

    for (size_t j = 0; j < HSLAB_TILE; j++) {
        const double weight = canvas->areas ? leaf->integrals[1][row][j] : 1;
        if (weight == 0)
            continue;
        const double value = leaf->integrals[0][row][j] / weight;
        const struct hslab_range pixels = pixels_between(touched, faces[j], faces[j + 1]);
        for (size_t pixel = pixels.begin; pixel < pixels.end; pixel++) {
            const double share = overlap(pixel, &faces[j]);
            values[pixel - left] += value * share;
            areas[pixel - left] += share;
        }
    }
}

static void add_scaled(double *restrict to, const double *restrict from, double factor,
                       struct hslab_range range)
{
#pragma omp simd
    for (size_t i = range.begin; i < range.end; i++)
        to[i] += factor * from[i];
}

void hslab_canvas_paint(void *context, const struct hslab_leaf *leaf)
{
    const struct hslab_canvas *canvas = context;
    const struct hslab_frame *frame = canvas->frame;
    const struct hslab_range *sides = canvas->window.sides;
    const size_t width = hslab_window_size(&canvas->window, 1);
    double faces[2][HSLAB_TILE + 1];
    for (size_t side = 0; side < 2; side++)
        hslab_frame_faces(frame, side, leaf->level, leaf->low[side], HSLAB_TILE + 1, faces[side]);
    const struct hslab_range touched = pixels_between(sides[1], faces[1][0], faces[1][HSLAB_TILE]);
    if (touched.begin >= touched.end)
        return;
    const struct hslab_range in_line = {.begin = touched.begin - sides[1].begin,
                                        .end = touched.end - sides[1].begin};

    for (size_t i = 0; i < HSLAB_TILE; i++) {
        const struct hslab_range rows = pixels_between(sides[0], faces[0][i], faces[0][i + 1]);
        if (rows.begin >= rows.end)
            continue;

        spread_row(canvas, leaf, i, faces[1], touched);
        for (size_t row = rows.begin; row < rows.end; row++) {
            const size_t start = (row - sides[0].begin) * width;
            const double share = overlap(row, &faces[0][i]);
            add_scaled(canvas->values + start, canvas->lines, share, in_line);
            if (canvas->areas)
                add_scaled(canvas->areas + start, canvas->lines + width, share, in_line);
        }
    }
}
