/*
 * Painting a particle that is smoothed by the cubic spline, which at the fraction q of its radius
 * is in proportion to 2 (1 - q)^3 - 8 (1/2 - q)^3, where a negative bracket counts as 0.
 */
#pragma once

#include "mesh/splat/footprint.h"

/* Tables of the spline's image. The coarse one serves small particles, and stays in the cache. */
struct hslab_spline {
    struct hslab_footprint coarse, fine;
};

/* Fill in a spline that is all zero. */
void hslab_spline_tabulate(struct hslab_spline *spline);

/* Paint a spot whose radius is reach[side] pixels along each side. This is a brush's paint(). */
void hslab_spline_paint(const void *context, const struct hslab_spot *spot, const double *reach,
                        const struct hslab_strip *strip);
