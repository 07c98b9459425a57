/*
 * How the mass of a shape is spread over the rectangle around its image, as a table. Each entry is
 * the mass below and to the left of a point, so a pixel's share follows from its four corners, and
 * the shares of all the pixels add up to 1 however large or small they are.
 */
#pragma once

#include "mesh/splat/spot.h"

#define HSLAB_FOOTPRINT_CELLS ((size_t)256) /* the most along a side of the rectangle */

struct hslab_footprint {
    size_t cells; /* along each side */
    double total;
    double below[HSLAB_FOOTPRINT_CELLS + 1][HSLAB_FOOTPRINT_CELLS + 1];
};

/*
 * Make the table. Before the call, set cells, and below[i + 1][j + 1] to the mass in cell (i, j).
 * The rest are 0. The masses add up to about 1.
 */
void hslab_footprint_finish(struct hslab_footprint *footprint);

/* Paint a spot whose rectangle reaches so many pixels from its centre along each side. */
void hslab_footprint_paint(const struct hslab_footprint *footprint, const struct hslab_spot *spot,
                           const double *reach, const struct hslab_strip *strip);
