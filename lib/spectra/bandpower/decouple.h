/*
 * Undoing the masks, beams and pixel windows of one pair of sets, by solving a linear system with
 * the coupling matrix for each of its binned spectra.
 */
#pragma once

#include "spectra/bandpower/bins.h"

/* A set's pixel windows: by part, then l. */
struct hslab_pixel_windows {
    const double *parts[HSLAB_PARTS];
};

struct hslab_decoupler;

/*
 * Every set of the sky has its beams, and every mask all its coefficients. windows is by set, or
 * NULL to leave pixel windows in. The sky, the windows and the bins are borrowed.
 */
HSLAB_NODISCARD enum hslab_status hslab_decoupler_create(struct hslab_pool *pool,
                                                         struct hslab_decoupler **decoupler,
                                                         const struct hslab_sky *sky,
                                                         const struct hslab_pixel_windows *windows,
                                                         const struct hslab_bands *bins,
                                                         struct hslab_error *err);

/*
 * Replace a pair's binned spectra with its bandpowers. binned is by enum hslab_spectrum, then bin,
 * with NULL for a kind that is not wanted. Kinds that the pair lacks stay NaN.
 */
HSLAB_NODISCARD enum hslab_status hslab_decouple(struct hslab_decoupler *decoupler,
                                                 struct hslab_pair pair, double *const *binned,
                                                 struct hslab_error *err);
