/*
 * The E and B coefficients of polarisation, from scalar transforms. A harmonic of spin 2, times
 * sin^2(theta), is a combination of a few scalar harmonics with the same m and nearby l. So let q
 * and u be the scalar coefficients of Q / sin^2 and U / sin^2, up to lmax + 2. Then
 *
 *     E = -(W q - i V u)    and    B = -(W u + i V q),
 *
 * where, for each m, W and V are banded matrices: W couples l to l and l +- 2, and V to l +- 1.
 * This takes 12 flops for each (l, m, ring pair) of I, Q and U, where spin-weighted recurrences
 * take 20 or more.
 *
 * A vector goes the same way. Let q and u be the scalar coefficients of its components over sin,
 * and D what sin(theta) d/dtheta does to the harmonics, which couples l to l +- 1. Then
 *
 *     E = (D q - i m u) / sqrt(l (l + 1))    and    B = (D u + i m q) / sqrt(l (l + 1)),
 *
 * so that the gradient of f has E = sqrt(l (l + 1)) f.
 */
#pragma once

#include <math.h>

#include "kernel/kernel.h"

/* What differentiating a scalar harmonic twice, to give it spin 2, multiplies it by. */
static inline double hslab_spin_two_factor(size_t degree)
{
    const double l = (double)degree;
    return degree < 2 ? 0 : sqrt((l + 2) * (l + 1) * l * (l - 1));
}

/* How far in l the coupling reaches. */
#define HSLAB_SPIN_REACH 2

/* The entries of one row of W and V that are not zero. */
struct hslab_spin_taps {
    double w_down, w_same, w_up; /* at l - 2, l and l + 2 */
    double v_down, v_up;         /* at l - 1 and l + 1 */
};

/*
 * All arrays here go by l - m. q and u extend HSLAB_SPIN_REACH elements beyond both ends, and the
 * elements before their first are zero.
 */

/* Compute the rows for l from m to lmax. e is the array of that name in struct hslab_order. */
void hslab_spin_taps(struct hslab_spin_taps *taps, const double *e, size_t m, size_t lmax);

/* Set n = lmax - m + 1 coefficients of E and B from q and u. */
void hslab_spin_analyse(struct hslab_complex *e, struct hslab_complex *b,
                        const struct hslab_complex *q, const struct hslab_complex *u,
                        const struct hslab_spin_taps *taps, size_t n);

/* The adjoint: add the contributions of E and B to q and u. */
void hslab_spin_synthesise(struct hslab_complex *q, struct hslab_complex *u,
                           const struct hslab_complex *e, const struct hslab_complex *b,
                           const struct hslab_spin_taps *taps, size_t n);

/* The same two for a vector. e is as above, and the l go from m to lmax. */
void hslab_vector_analyse(struct hslab_complex *e_mode, struct hslab_complex *b_mode,
                          const struct hslab_complex *q, const struct hslab_complex *u,
                          const double *e, size_t m, size_t lmax);
void hslab_vector_synthesise(struct hslab_complex *q, struct hslab_complex *u,
                             const struct hslab_complex *e_mode, const struct hslab_complex *b_mode,
                             const double *e, size_t m, size_t lmax);
