/*
 * The kernel for spins 0 and 0, as a sum over Wigner's 3j symbols:
 *
 *     K(l, l') = sum over L of terms[L] (l l' L; 0 0 0)^2
 *
 * This takes longer than quadrature. But the rounding of each K is small beside that K, and not
 * only beside the largest, which matters where K is then multiplied by (l' / l)^4.
 */
#pragma once

#include "spectra/coupling/correlation.h"

/* Set sums, by bin of l and then by l' from 0 to lmax, to the weighted sums of K. */
HSLAB_NODISCARD enum hslab_status hslab_three_j_kernel(double *sums,
                                                       const struct hslab_correlation *correlation,
                                                       const struct hslab_weighted_bins *rows,
                                                       size_t lmax, size_t threads,
                                                       struct hslab_error *err);
