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

/* The pixels that have some part between low and high, neither of which is negative. */
static struct hslab_range pixels_between(double low, double high)
{
    struct hslab_range pixels = {.begin = (size_t)low, .end = 0};
    if (high > low) {
        pixels.end = (size_t)high;
        if ((double)pixels.end < high)
            pixels.end++;
    }
    return pixels;
}

/*
 * Spread a row of a leaf's columns along the canvas's two lines: values, and then areas. faces has
 * the faces of the columns along side 1, and touched the pixels between the first and the last.
 */
static void spread_row(const struct hslab_canvas *canvas, const struct hslab_leaf *leaf, size_t row,
                       const double *faces, struct hslab_range touched)
{
    double *values = canvas->lines;
    double *areas = canvas->lines + hslab_frame_size(canvas->frame, 1);
    for (size_t pixel = touched.begin; pixel < touched.end; pixel++) {
        values[pixel] = 0;
        areas[pixel] = 0;
    }

    for (size_t j = 0; j < HSLAB_TILE; j++) {
        const double weight = canvas->areas ? leaf->integrals[1][row][j] : 1;
        if (weight == 0)
            continue;
        const double value = leaf->integrals[0][row][j] / weight;
        const struct hslab_range pixels = pixels_between(faces[j], faces[j + 1]);
        for (size_t pixel = pixels.begin; pixel < pixels.end; pixel++) {
            const double share = overlap(pixel, &faces[j]);
            values[pixel] += value * share;
            areas[pixel] += share;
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
    const size_t width = hslab_frame_size(frame, 1);
    double faces[2][HSLAB_TILE + 1];
    for (size_t side = 0; side < 2; side++)
        hslab_frame_faces(frame, side, leaf->level, leaf->low[side], HSLAB_TILE + 1, faces[side]);
    const struct hslab_range touched = pixels_between(faces[1][0], faces[1][HSLAB_TILE]);

    for (size_t i = 0; i < HSLAB_TILE; i++) {
        const struct hslab_range rows = pixels_between(faces[0][i], faces[0][i + 1]);
        const size_t begin = hslab_max(rows.begin, canvas->rows.begin);
        const size_t end = hslab_min(rows.end, canvas->rows.end);
        if (begin >= end)
            continue;

        spread_row(canvas, leaf, i, faces[1], touched);
        for (size_t row = begin; row < end; row++) {
            const size_t start = (row - canvas->rows.begin) * width;
            const double share = overlap(row, &faces[0][i]);
            add_scaled(canvas->values + start, canvas->lines, share, touched);
            if (canvas->areas)
                add_scaled(canvas->areas + start, canvas->lines + width, share, touched);
        }
    }
}
