/*
 * A mask spreads the mean of a map over all multipoles, where it can swamp the true power. Whether
 * that matters depends on the bins, so its share of the spectrum is measured here and judged in
 * spectra/bandpower/leak.h.
 */
#pragma once

#include "sky/sets.h"

/*
 * Set mean_power for the masked maps of this rank's gang, which has their coefficients and those of
 * their masks for T. The mean is weighted by the mask. Collective over the gang.
 */
HSLAB_NODISCARD enum hslab_status hslab_measure_means(struct hslab_sky *sky,
                                                      struct hslab_error *err);
