/*
 * Undoing the masks, beams and pixel windows of one pair of sets, by solving a linear system with
 * the coupling matrix for each of its binned spectra. Here a pair's sets may be in either order.
 */
#pragma once

#include "spectra/coupling/coupling.h"

/* A set's pixel windows: by part, then l. */
struct hslab_pixel_windows {
    const double *parts[HSLAB_PARTS];
};

/* It keeps the matrices of the latest pair, which the next often shares. */
struct hslab_decoupler;

/*
 * Every set of the coupler's sky has its beams. windows is by set, or NULL to leave pixel windows
 * in. The coupler and the windows are borrowed.
 */
HSLAB_NODISCARD enum hslab_status hslab_decoupler_create(struct hslab_pool *pool,
                                                         struct hslab_decoupler **decoupler,
                                                         struct hslab_coupler *coupler,
                                                         const struct hslab_pixel_windows *windows,
                                                         struct hslab_error *err);

/*
 * Replace a pair's binned spectra with its bandpowers. binned is by enum hslab_spectrum, with NULL
 * for a kind that is not wanted; a kind and its partner go together. Each has a row for each bin,
 * and each column is decoupled by itself. Kinds that the pair lacks are left as they are.
 */
HSLAB_NODISCARD enum hslab_status hslab_decouple(struct hslab_decoupler *decoupler,
                                                 struct hslab_pair pair, double *const *binned,
                                                 size_t columns, struct hslab_error *err);

/*
 * Find the bandpowers that a pair would have for true spectra of one kind, which it has. These are
 * the columns of hslab_coupling_matrix(). They go in own, and those of any partner kind in partner.
 */
HSLAB_NODISCARD enum hslab_status hslab_respond(struct hslab_decoupler *decoupler,
                                                struct hslab_pair pair, enum hslab_spectrum kind,
                                                const struct hslab_weighted_bins *spectra,
                                                double *own, double *partner,
                                                struct hslab_error *err);
