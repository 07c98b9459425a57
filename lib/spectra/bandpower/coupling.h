/*
 * Undoing the coupling of multipoles by a pair of masks (MASTER: Hivon et al. 2002).
 *
 * With xi the masks' correlation function, the coupling of l to l' is (2 l' + 1) / 2 times the
 * integral of xi d^l d^l' over cos(theta), for Wigner's d of the right spins; Gauss-Legendre
 * quadrature gives it exactly. Each d is summed over its bin before the quadrature, beam included,
 * so the unbinned matrix is never formed.
 */
#pragma once

#include "sky/sets.h"

/* Which d: it decides what a matrix decouples. */
enum hslab_coupling_kind {
    HSLAB_D00, /* TT */
    HSLAB_D20, /* T with E or B */
    HSLAB_D22, /* EE + BB, and EB - BE */
    HSLAB_D2M2 /* EE - BB, and EB + BE */
};

/* Bin b has the l from edges[b] >= 2 to edges[b + 1] - 1, with equal weights. */
struct hslab_bands {
    const size_t *edges;
    size_t count;
    bool dl; /* bandpowers are of l (l + 1) C_l / 2 pi */
};

/* Zero it but for bins. */
struct hslab_quadrature {
    struct hslab_bands bins;
    size_t count, padded_bins;
    double *nodes, *weights, *correlation, *d[2], *left, *right, *product;
};

/* Make it exact for masks up to mask_lmax. */
HSLAB_NODISCARD enum hslab_status hslab_quadrature_create(struct hslab_pool *pool,
                                                          struct hslab_quadrature *quadrature,
                                                          size_t mask_lmax,
                                                          struct hslab_error *err);

/* Choose the pair of masks, each NULL for the full sky. */
void hslab_quadrature_masks(struct hslab_quadrature *quadrature, const struct hslab_mask *first,
                            const struct hslab_mask *second);

/* Set the binned coupling matrix, for a sky whose C_l have been multiplied by transfer[l]. */
void hslab_coupling_matrix(struct hslab_quadrature *quadrature, double *matrix,
                           enum hslab_coupling_kind kind, const double *transfer);

void hslab_bin_spectrum(const struct hslab_bands *bins, double *binned, const double *spectrum);
