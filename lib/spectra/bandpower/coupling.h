/*
 * The matrices by which a pair of masks couples bins of multipoles (MASTER: Hivon et al. 2002).
 *
 * Let xi be the masks' correlation function, and d^l Wigner's d function for the spins of the two
 * fields. The coupling of l' to l is (2 l' + 1) / 2 times the integral of xi d^l d^l' over
 * cos(theta). The integrand is a polynomial, so Gauss-Legendre quadrature gives it exactly. Each d
 * is summed over its bin before the quadrature, so the unbinned matrix is never formed.
 */
#pragma once

#include "spectra/bandpower/bins.h"

/* The spins of Wigner's d, which decide the spectra that a matrix couples. */
enum hslab_coupling_kind {
    HSLAB_D00, /* TT */
    HSLAB_D20, /* T with E or B */
    HSLAB_D22, /* EE + BB, and EB - BE */
    HSLAB_D2M2 /* spins 2 and -2: EE - BB, and EB + BE */
};

/* The quadrature and its working space. The members are private. */
struct hslab_quadrature {
    struct hslab_bands bins;
    size_t padded_bins; /* their count, rounded up to whole vectors */
    size_t count;       /* of nodes */

    /* By node. */
    double *nodes; /* values of cos(theta) */
    double *weights;
    double *correlation;     /* xi, for the chosen masks */
    double *d, *previous_d;  /* d^l and d^(l - 1), as the recurrence climbs in l */
    double *bin_of_true_sky; /* the sum over the l' of one bin */

    /* The coupling is left times right. */
    double *left;    /* by observed bin, then node */
    double *right;   /* by node, then bin of the true sky */
    double *product; /* padded_bins square */
};

/* Make a quadrature that is exact for some bins, and for masks up to mask_lmax. */
HSLAB_NODISCARD enum hslab_status hslab_quadrature_create(struct hslab_pool *pool,
                                                          struct hslab_quadrature *quadrature,
                                                          const struct hslab_bands *bins,
                                                          size_t mask_lmax,
                                                          struct hslab_error *err);

/* Choose the pair of masks. Each has all its coefficients, or is NULL for the full sky. */
void hslab_quadrature_masks(struct hslab_quadrature *quadrature, const struct hslab_mask *first,
                            const struct hslab_mask *second);

/*
 * Set the matrix, by observed bin and then bin of the true sky, for the chosen masks. transfer is
 * by l: the factor by which beams and pixels multiply the true C_l.
 */
void hslab_coupling_matrix(struct hslab_quadrature *quadrature, double *matrix,
                           enum hslab_coupling_kind kind, const double *transfer);
