/*
 * Refusing the bandpowers of a masked map whose mean has leaked into them. Decoupling starts at
 * l = 2, so it takes what the mask has spread from l = 0 for true power. See sky/analysis/mean.h.
 */
#pragma once

#include "spectra/bandpower/decouple.h"

/*
 * Fail if the mean of set s moves one of the shown bandpowers of its TT by more than the sampling
 * error. pseudo is the set's own TT, by l, and the rest is what the decoupler was made from.
 */
HSLAB_NODISCARD enum hslab_status hslab_check_leak(struct hslab_decoupler *decoupler,
                                                   const struct hslab_sky *sky,
                                                   const struct hslab_bands *bins, size_t s,
                                                   const double *pseudo, struct hslab_error *err);
