/* Writing sets of coefficients. */
#pragma once

#include "pipe/output.h"
#include "sky/analysis/harmonics.h"

/*
 * Write every set's coefficients: as hslab's HDF5 or, for one set, as HEALPix's FITS. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_write_alm(struct hslab_output *out, struct hslab_sky *sky,
                                                  const struct hslab_analysis_params *params,
                                                  size_t memory, struct hslab_error *err);
