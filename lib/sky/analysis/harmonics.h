/* Analysing a sky: getting the coefficients of every set and mask into the memory of one gang. */
#pragma once

#include "sky/analysis/params.h"
#include "sky/sets.h"

/*
 * Check that the input's sets go together, choose lmax and mmax, and form gangs. In the result,
 * the sets and masks of this rank's gang have their coefficients, by l: maps are transformed, and
 * stored coefficients are loaded. The result takes at most half of memory; the
 * rest of it is in scratch files. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_sky_harmonics(struct hslab_pool *pool,
                                                      struct hslab_sky **result,
                                                      const struct hslab_world *world,
                                                      const struct hslab_sky *input,
                                                      const struct hslab_analysis_params *params,
                                                      size_t memory, struct hslab_error *err);
