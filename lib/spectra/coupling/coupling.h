/*
 * The matrices by which a pair of masks couples the true spectra to bins of the observed ones
 * (MASTER: Hivon et al. 2002). The coupling of l' to l is (2 l' + 1) K(l, l'), for one of the
 * kernels of quadrature.h. Each purified B multiplies it by R = N(l) / N(l'), where
 * N(l) = 1 / sqrt((l + 2) (l + 1) l (l - 1)), and counts as having spin 0 (Grain et al. 2009).
 */
#pragma once

#include "spectra/coupling/bins.h"
#include "spectra/coupling/correlation.h"

/* The kinds of coupling, by the spectra that they couple. */
enum hslab_coupling {
    HSLAB_COUPLE_TT,
    HSLAB_COUPLE_TP,        /* T with E or B */
    HSLAB_COUPLE_EQUAL,     /* spins 2 and 2: EE + BB, and EB - BE */
    HSLAB_COUPLE_OPPOSITE,  /* spins 2 and -2: EE - BB, and EB + BE */
    HSLAB_COUPLE_KEPT,      /* half their sum: what EE keeps of itself, and so on */
    HSLAB_COUPLE_LEAKED,    /* half their difference: BB into EE, and -BE into EB */
    HSLAB_COUPLE_T_PURE,    /* T with a purified B */
    HSLAB_COUPLE_P_PURE,    /* E, or B as it is, with a purified B */
    HSLAB_COUPLE_PURE_PURE, /* two purified B */
    HSLAB_COUPLINGS
};

/* What the couplings of one sky and its bins share. */
struct hslab_coupler {
    const struct hslab_sky *sky;
    const struct hslab_bands *bins;
    size_t threads;
    struct hslab_quadrature *quadrature;
    struct hslab_correlations correlations;
    double *band_weights; /* by l: the weight of C_l in the bandpower of its bin */

    /* Private. */
    struct hslab_pool *pool;
    double *row_weights, *column_weights; /* by l */
    double *pure_sums;                    /* the latest result of hslab_three_j_kernel(), or NULL */
    struct hslab_mask_product pure_masks; /* for which that was made */
};

/* The sky, whose masks are loaded, and the bins are borrowed. memory is for products of masks. */
HSLAB_NODISCARD enum hslab_status hslab_coupler_create(struct hslab_pool *pool,
                                                       struct hslab_coupler **coupler,
                                                       const struct hslab_sky *sky,
                                                       const struct hslab_bands *bins,
                                                       const struct hslab_world *world,
                                                       size_t memory, struct hslab_error *err);

/*
 * Set a matrix with a row for each observed bin. Each column is the response to a true spectrum
 * that equals the weights of columns within one of its bins, and is 0 elsewhere.
 */
HSLAB_NODISCARD enum hslab_status hslab_coupling_matrix(struct hslab_coupler *coupler,
                                                        double *matrix,
                                                        enum hslab_coupling coupling,
                                                        struct hslab_mask_product masks,
                                                        const struct hslab_weighted_bins *columns,
                                                        struct hslab_error *err);
