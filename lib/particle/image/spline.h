/*
 * Painting a particle that is smoothed by the cubic spline, which at the fraction q of its radius
 * is in proportion to 2 (1 - q)^3 - 8 (1/2 - q)^3, where a negative bracket counts as 0.
 */
#pragma once

#include "mesh/splat/footprint.h"

/* Make the table of the spline's image. footprint is all zero. */
void hslab_spline_tabulate(struct hslab_footprint *footprint);

/* Paint a spot whose radius is reach[side] pixels along each side. This is a brush's paint(). */
void hslab_spline_paint(const void *footprint, const struct hslab_spot *spot, const double *reach,
                        const struct hslab_strip *strip);
