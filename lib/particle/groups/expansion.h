/*
 * The depth of a softened potential near a point, as a Taylor series to second order. Softening
 * keeps every mass at a distance, so the series has a strict bound on its error wherever they lie.
 */
#pragma once

#include "base/size.h"

struct hslab_expansion {
    double centre[3];
    double softening;
    double depth, slope[3];
    double curvature[3][3]; /* half the second derivatives */
    double remainder;       /* the sum of m / distance^4, which bounds the rest of the series */
};

/* Expand the depth of n points, each of three coordinates, with a softening length above 0. */
struct hslab_expansion hslab_expand_depth(const double *points, const double *masses, size_t n,
                                          double softening, const double *centre);

/* The depth at x. *error gets a bound on its error, which is infinite far from the centre. */
double hslab_expanded_depth(const struct hslab_expansion *expansion, const double *x,
                            double *error);
