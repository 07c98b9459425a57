/*
 * E and B from scalar transforms. Let q and u be those of Q / sin^2 and U / sin^2, up to lmax + 2.
 * Then
 *
 *     E = -(W q - i V u)    and    B = -(W u + i V q),
 *
 * where, for each m, W couples l to l and l +- 2, and V to l +- 1. This takes 12 flops for each
 * (l, m, ring pair) of I, Q and U, where spin-weighted recurrences take 20 or more.
 */
#pragma once

#include "kernel/kernel.h"

/* One row of W and V. */
struct hslab_spin_taps {
    double w_down, w_same, w_up, v_down, v_up;
};

/* Arrays here go by l - m. Those of q and u also have two zeros before their first element. */

/* e is that of struct hslab_order. */
void hslab_spin_taps(struct hslab_spin_taps *taps, const double *e, size_t m, size_t lmax);

/* For n = lmax - m + 1 multipoles. */
void hslab_spin_analyse(struct hslab_complex *e, struct hslab_complex *b,
                        const struct hslab_complex *q, const struct hslab_complex *u,
                        const struct hslab_spin_taps *taps, size_t n);

/* The adjoint, added to q and u. */
void hslab_spin_synthesise(struct hslab_complex *q, struct hslab_complex *u,
                           const struct hslab_complex *e, const struct hslab_complex *b,
                           const struct hslab_spin_taps *taps, size_t n);
