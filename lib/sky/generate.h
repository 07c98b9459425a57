/* Seeded Gaussian skies. */
#pragma once

#include "pipe/output.h"

struct hslab_sky_recipe {
    size_t nside;
    size_t lmax;          /* or SIZE_MAX for 2 nside, or the spectrum's end if that is lower */
    const char *spectrum; /* a table of C_l: TT, or TT EE BB TE; NULL for a power law */
    uint64_t seed;
};

/* Write a FITS map: of I for a spectrum of TT alone, else of I, Q and U. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_generate_sky(struct hslab_output *out,
                                                     const struct hslab_sky_recipe *recipe,
                                                     struct hslab_error *err);
