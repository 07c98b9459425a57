/*
 * The volume behind a pixel is that under the box's three far faces, less that under its three near
 * ones. The volume under a face is the integral of its depth over the part of it that the pixel
 * shows, which is a polygon.
 */
#include "mesh/splat/prism.h"

#include <math.h>

enum { DEPTH = 2, FACES = 6, MOST_CORNERS = 12 };

#define NOISE 1e-13 /* a volume below this fraction of its terms, or of the usual, is rounding */

/* A convex polygon in space. Its corners are measured from the centre of the box. */
struct polygon {
    size_t count;
    double corners[MOST_CORNERS][3];
};

/* The part of a polygon whose coordinate along a side, times sign, is at least limit times sign. */
static void clip(struct polygon *part, const struct polygon *whole, size_t side, double limit,
                 double sign)
{
    part->count = 0;
    for (size_t i = 0; i < whole->count && part->count + 2 <= MOST_CORNERS; i++) {
        const double *from = whole->corners[i];
        const double *to = whole->corners[i + 1 < whole->count ? i + 1 : 0];
        const double from_height = sign * (from[side] - limit);
        const double to_height = sign * (to[side] - limit);
        if (from_height >= 0)
            memcpy(part->corners[part->count++], from, 3 * sizeof *from);
        if ((from_height >= 0) == (to_height >= 0))
            continue;

        double *crossing = part->corners[part->count++];
        const double fraction = from_height / (from_height - to_height);
        for (size_t k = 0; k < 3; k++)
            crossing[k] = from[k] + fraction * (to[k] - from[k]);
        crossing[side] = limit;
    }
}

/* The part of a polygon between low and high along a side. */
static void cut_band(struct polygon *band, const struct polygon *whole, size_t side, double low,
                     double high)
{
    struct polygon above;
    clip(&above, whole, side, low, 1);
    clip(band, &above, side, high, -1);
}

/* The integral of depth over a polygon's image. Its sign is that of the way the corners turn. */
static double volume_under(const struct polygon *polygon)
{
    const double *a = polygon->corners[0];
    double sum = 0;
    for (size_t i = 2; i < polygon->count; i++) {
        const double *b = polygon->corners[i - 1];
        const double *c = polygon->corners[i];
        const double twice_area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
        sum += twice_area * (a[DEPTH] + b[DEPTH] + c[DEPTH]);
    }
    return sum / 6;
}

/* The faces of a box. Seen from outside, the corners of all of them turn the same way. */
static void find_faces(struct polygon *faces, const struct hslab_prism *prism)
{
    static const double steps[4][2] = {{-0.5, -0.5}, {0.5, -0.5}, {0.5, 0.5}, {-0.5, 0.5}};
    for (size_t f = 0; f < FACES; f++) {
        const double *out = prism->edges[f % 3];
        const double *first = prism->edges[(f + 1) % 3];
        const double *second = prism->edges[(f + 2) % 3];
        const double sign = f < 3 ? 1 : -1;
        faces[f].count = 4;
        for (size_t i = 0; i < 4; i++)
            for (size_t k = 0; k < 3; k++)
                faces[f].corners[i][k] =
                    sign * (out[k] / 2 + steps[i][0] * first[k]) + steps[i][1] * second[k];
    }
}

/* The part of a face in one row of pixels. */
struct band {
    struct polygon polygon;
    double low, high; /* its ends along the row */
};

static void find_band(struct band *band, const struct polygon *face, double low, double high)
{
    cut_band(&band->polygon, face, 0, low, high);
    band->low = INFINITY;
    band->high = -INFINITY;
    for (size_t i = 0; i < band->polygon.count; i++) {
        const double x = band->polygon.corners[i][1];
        band->low = x < band->low ? x : band->low;
        band->high = x > band->high ? x : band->high;
    }
}

/* The volume behind the pixel between low and high along a row, with the sign of the whole. */
static double volume_behind(const struct band *bands, double low, double high)
{
    double volume = 0;
    double sizes = 0;
    for (size_t f = 0; f < FACES; f++) {
        if (high <= bands[f].low || low >= bands[f].high)
            continue;
        struct polygon piece;
        cut_band(&piece, &bands[f].polygon, 1, low, high);
        const double term = volume_under(&piece);
        volume += term;
        sizes += fabs(term);
    }
    return fabs(volume) > NOISE * sizes ? volume : 0;
}

void hslab_prism_paint(const struct hslab_prism *prism, const struct hslab_spot *spot,
                       const struct hslab_strip *strip)
{
    struct polygon faces[FACES];
    find_faces(faces, prism);
    double whole = 0;
    for (size_t f = 0; f < FACES; f++)
        whole += volume_under(&faces[f]);

    double reach[2] = {0};
    for (size_t side = 0; side < 2; side++)
        for (size_t edge = 0; edge < 3; edge++)
            reach[side] += fabs(prism->edges[edge][side]) / 2;
    const double least_share = NOISE / (1 + 4 * reach[0] * reach[1]);
    const double *place = spot->place;
    const struct hslab_range all_columns = {.end = strip->width};
    const struct hslab_range rows = hslab_pixels_reached(place[0], reach[0], strip->rows);
    const struct hslab_range columns = hslab_pixels_reached(place[1], reach[1], all_columns);

    for (size_t row = rows.begin; row < rows.end; row++) {
        struct band bands[FACES];
        for (size_t f = 0; f < FACES; f++)
            find_band(&bands[f], &faces[f], (double)row - place[0], (double)(row + 1) - place[0]);
        for (size_t column = columns.begin; column < columns.end; column++) {
            const double low = (double)column - place[1];
            const double high = (double)(column + 1) - place[1];
            const double share = volume_behind(bands, low, high) / whole;
            if (share > least_share)
                hslab_strip_add(strip, row, column, spot, share);
        }
    }
}
