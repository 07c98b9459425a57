/* Bins of multipoles. A bandpower is the mean over a bin of C_l, or of D_l. */
#pragma once

#include <math.h>

#include "spectra/spectra.h"

struct hslab_bands {
    const size_t *edges; /* bin b has the l from edges[b], at least 2, to edges[b + 1] - 1 */
    size_t count;
    struct hslab_range shown; /* those that the user asked for; the others are hidden */
    bool dl;                  /* bandpowers are of D_l = l (l + 1) C_l / 2 pi */
};

/*
 * Set the edges and count of bins for some spectra, from one of width and edge_list; the other is
 * 0 or NULL. Bins of a width start at l = 2, and an incomplete last one is dropped. edge_list is
 * comma-separated. Power outside its bins would leak into them, so hidden bins, as wide as the
 * nearest, go on down to l = 2, and up as far as whole ones fit.
 */
HSLAB_NODISCARD enum hslab_status hslab_bands_choose(struct hslab_pool *pool,
                                                     struct hslab_bands *bins,
                                                     const struct hslab_spectra *spectra,
                                                     size_t width, const char *edge_list,
                                                     struct hslab_error *err);

static inline size_t hslab_shown_bins(const struct hslab_bands *bins)
{
    return bins->shown.end - bins->shown.begin;
}

/* The factor that turns C_l into what is averaged. */
static inline double hslab_band_scale(const struct hslab_bands *bins, size_t l)
{
    return bins->dl ? (double)(l * (l + 1)) / (2 * M_PI) : 1;
}

/* The weight of C_l in the bandpower of its bin. */
static inline double hslab_band_weight(const struct hslab_bands *bins, size_t bin, size_t l)
{
    return hslab_band_scale(bins, l) / (double)(bins->edges[bin + 1] - bins->edges[bin]);
}

/* Set the value of each bin from a spectrum by l. */
void hslab_bin_spectrum(const struct hslab_bands *bins, double *binned, const double *spectrum);
