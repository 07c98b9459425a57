/*
 * A small particle takes its pixels' shares from a table. A larger one goes to a vector kernel,
 * which works them out row by row; see kernel/vector/smooth.c.
 */
#include "particle/image/spline.h"

#include <math.h>

#include "kernel/kernel.h"

#define COARSE_CELLS 96
#define LEAST_KERNEL_REACH 4.0     /* in pixels */
#define LEAST_UNSCALED_REACH 256.0 /* from here, shares add up to 1 within 1e-11 by themselves */

/* The kernel takes pixels for squares. This bounds the difference in their squared sides. */
#define MOST_OBLONGNESS 0.008

_Static_assert(HSLAB_STRIP_PADDING >= HSLAB_LANES, "smooth() adds whole vectors to a row");

/* The integral of (radius - q)^3 along a line that passes the centre at a distance above 0. */
static double integrate_cube(double radius, double distance)
{
    if (distance >= radius)
        return 0;
    const double square = distance * distance;
    const double half_chord = sqrt(radius * radius - square);
    const double logarithm = log((radius + half_chord) / distance);
    return radius * half_chord * (2 * radius * radius + 13 * square) / 4 -
           3 * square * logarithm * (4 * radius * radius + square) / 4;
}

static void tabulate(struct hslab_footprint *footprint, size_t cells)
{
    const size_t half = cells / 2;
    const double width = 1 / (double)half;
    for (size_t i = 0; i < half; i++) {
        for (size_t j = 0; j < half; j++) {
            if ((i + 1) * (i + 1) + (j + 1) * (j + 1) > half * half)
                break; /* nothing may lie beyond the radius */
            const double distance = width * hypot((double)i + 0.5, (double)j + 0.5);
            const double depth =
                2 * integrate_cube(1, distance) - 8 * integrate_cube(0.5, distance);
            const double mass = 8 / M_PI * depth * width * width;
            footprint->below[half + 1 + i][half + 1 + j] = mass;
            footprint->below[half + 1 + i][half - j] = mass;
            footprint->below[half - i][half + 1 + j] = mass;
            footprint->below[half - i][half - j] = mass;
        }
    }
    footprint->cells = cells;
    hslab_footprint_finish(footprint);
}

void hslab_spline_tabulate(struct hslab_spline *spline)
{
    tabulate(&spline->coarse, COARSE_CELLS);
    tabulate(&spline->fine, HSLAB_FOOTPRINT_CELLS);
}

/* Paint the columns of a disc that a strip has, at most HSLAB_DISC_COLUMNS at a time. */
static void paint_unscaled(struct hslab_disc *disc, double place, struct hslab_range columns)
{
    for (size_t first = columns.begin; first < columns.end; first += HSLAB_DISC_COLUMNS) {
        disc->count = hslab_min(columns.end - first, HSLAB_DISC_COLUMNS);
        disc->shown = (struct hslab_range){.end = disc->count};
        disc->first_column = first;
        disc->left_edge = (double)first - place;
        hslab_kernels->smooth(disc);
    }
}

/* Paint the same columns, but work out all the disc's columns, so that rows can be scaled. */
static void paint_scaled(struct hslab_disc *disc, double place, double reach,
                         struct hslab_range columns)
{
    /* The columns whose centres are within reach. They may lie outside the image. */
    const int64_t low = (int64_t)floor(place - reach + 0.5);
    const int64_t high = (int64_t)floor(place + reach + 0.5);
    const int64_t begin = low > (int64_t)columns.begin ? low : (int64_t)columns.begin;
    const int64_t end = high < (int64_t)columns.end ? high : (int64_t)columns.end;
    if (begin >= end)
        return;
    disc->scaled = true;
    disc->count = (size_t)(high - low);
    disc->shown = (struct hslab_range){(size_t)(begin - low), (size_t)(end - low)};
    disc->first_column = (size_t)begin;
    disc->left_edge = (double)low - place;
    hslab_kernels->smooth(disc);
}

void hslab_spline_paint(const void *context, const struct hslab_spot *spot, const double *reach,
                        const struct hslab_strip *strip)
{
    const struct hslab_spline *spline = context;
    const bool narrow[] = {reach[0] < LEAST_KERNEL_REACH, reach[1] < LEAST_KERNEL_REACH};
    if (narrow[0] || narrow[1]) {
        hslab_footprint_paint(narrow[0] && narrow[1] ? &spline->coarse : &spline->fine, spot, reach,
                              strip);
        return;
    }
    const double steps[] = {1 / reach[0], 1 / reach[1]};
    const bool unscaled = reach[0] > LEAST_UNSCALED_REACH && reach[1] > LEAST_UNSCALED_REACH;
    const bool too_wide = !unscaled && 2 * reach[1] + 2 > HSLAB_DISC_COLUMNS;
    if (too_wide || fabs(steps[0] * steps[0] - steps[1] * steps[1]) > MOST_OBLONGNESS) {
        hslab_footprint_paint(&spline->fine, spot, reach, strip);
        return;
    }

    const struct hslab_range all_columns = {.end = strip->width};
    const struct hslab_range rows = hslab_pixels_reached(spot->place[0], reach[0], strip->rows);
    const struct hslab_range columns = hslab_pixels_reached(spot->place[1], reach[1], all_columns);
    struct hslab_disc disc = {
        .steps = {steps[0], steps[1]},
        .centre_row = spot->place[0],
        .rows = rows,
        .stride = strip->stride,
        .channels = strip->channels,
    };
    for (size_t channel = 0; channel < strip->channels; channel++) {
        disc.amounts[channel] = spot->amounts[channel];
        disc.sums[channel] =
            strip->sums[channel] + (rows.begin - strip->rows.begin) * strip->stride;
    }
    if (unscaled)
        paint_unscaled(&disc, spot->place[1], columns);
    else
        paint_scaled(&disc, spot->place[1], reach[1], columns);
}
