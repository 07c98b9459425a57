/*
 * Transforming the sets that are maps. The maps go first. Reading them shows which pixels are bad,
 * and so which sets have the same effective mask; then each distinct mask is transformed once.
 */
#pragma once

#include "sky/analysis/params.h"
#include "sky/sets.h"

/*
 * Give the maps of this rank's gang their coefficients, and add the effective masks of all maps to
 * the sky. The sky already has its limits and its gang. Collective over all gangs.
 */
HSLAB_NODISCARD enum hslab_status hslab_analyse_maps(struct hslab_sky *sky,
                                                     const struct hslab_analysis_params *params,
                                                     size_t memory, struct hslab_error *err);
