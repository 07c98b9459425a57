/* All the auto- and cross-spectra of a sky's sets. */
#pragma once

#include "pipe/output.h"
#include "spectra/pairs/pairs.h"

/*
 * Each gang's first set, and then the number of sets, when they are shared out evenly. NULL on
 * failure.
 */
HSLAB_NODISCARD const size_t *hslab_share_sets(struct hslab_pool *pool, size_t sets, size_t gangs,
                                               struct hslab_error *err);

/* Collective. */
HSLAB_NODISCARD enum hslab_status hslab_xspec(struct hslab_output *out, struct hslab_sky *sky,
                                              const struct hslab_analysis_params *params,
                                              enum hslab_spectra_choice choice, size_t memory,
                                              struct hslab_error *err);
