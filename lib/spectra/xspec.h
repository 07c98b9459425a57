/* The auto- and cross-spectra of a sky's sets. */
#pragma once

#include "spectra/spectra.h"

/*
 * Make the streamed spectra of some pairs of an analysed sky. Both have to last as long as they do.
 * This takes half of memory, and leaves the other half to the sky. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_xspec(
    struct hslab_pool *pool, struct hslab_spectra **result, const struct hslab_world *world,
    const struct hslab_sky *sky, const struct hslab_pairs *pairs, enum hslab_spectra_choice choice,
    size_t memory, struct hslab_error *err);
