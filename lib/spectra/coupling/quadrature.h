/*
 * The integrals by which masks couple multipoles.
 *
 * Let xi be a correlation function of masks, and d^l one of Wigner's d functions. The kernel
 * K(l, l') is half the integral of xi d^l d^l' over cos(theta). The integrand is a polynomial, so
 * Gauss-Legendre quadrature gives it exactly. Only weighted sums of K over bins of l and of l' are
 * wanted. So each d is summed over its bin first, and the rest is a product of two matrices.
 */
#pragma once

#include "base/pool.h"

/* The spins of Wigner's d. */
enum hslab_wigner { HSLAB_D00, HSLAB_D20, HSLAB_D22, HSLAB_D2M2, HSLAB_WIGNERS };

/* Weighted sums over bins of l. */
struct hslab_weighted_bins {
    const size_t *edges; /* bin b has the l from edges[b] to edges[b + 1] - 1 */
    size_t count;
    const double *weights; /* by l */
};

struct hslab_quadrature;

/* Make a quadrature that is exact for l and l' up to lmax, and for masks up to mask_lmax. */
HSLAB_NODISCARD enum hslab_status hslab_quadrature_create(struct hslab_pool *pool,
                                                          struct hslab_quadrature **quadrature,
                                                          size_t lmax, size_t mask_lmax,
                                                          size_t threads, struct hslab_error *err);

/* The length of an array by node. */
size_t hslab_quadrature_nodes(const struct hslab_quadrature *quadrature);

/* Set xi, by node, to the sum of terms[l] P_l for l up to lmax, which is at most mask_lmax. */
HSLAB_NODISCARD enum hslab_status hslab_legendre_series(const struct hslab_quadrature *quadrature,
                                                        double *xi, const double *terms,
                                                        size_t lmax, struct hslab_error *err);

/* A multiple of a kernel, summed over bins of l for the rows, and of l' for the columns. */
struct hslab_binned_kernel {
    double factor;
    enum hslab_wigner wigner;
    const double *xi; /* by node */
    struct hslab_weighted_bins rows, columns;
};

/* Add a binned kernel to a matrix that is stored by rows. */
HSLAB_NODISCARD enum hslab_status hslab_quadrature_add(struct hslab_quadrature *quadrature,
                                                       double *matrix,
                                                       const struct hslab_binned_kernel *kernel,
                                                       struct hslab_error *err);
