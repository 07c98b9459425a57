/*
 * How bandpowers respond to the true spectra. The response to each l alone is a window function,
 * and the response to a theory is the sum of the windows times its C_l.
 */
#pragma once

#include "sky/theory.h"
#include "spectra/bandpower/estimate.h"

struct hslab_response;

/* Prepare for a theory that reaches lmax or, if it is NULL, for windows. Both are borrowed. */
HSLAB_NODISCARD enum hslab_status hslab_response_create(struct hslab_pool *pool,
                                                        struct hslab_response **response,
                                                        const struct hslab_estimator *estimator,
                                                        const struct hslab_theory *theory,
                                                        struct hslab_error *err);

/* Point *windows at an estimate's, until the next call: by window as listed, shown bin, and l. */
HSLAB_NODISCARD enum hslab_status hslab_estimate_windows(struct hslab_response *response,
                                                         const struct hslab_estimate *estimate,
                                                         const double **windows,
                                                         struct hslab_error *err);

/* Set values, by kind as listed and then shown bin, to the bandpowers of the theory. */
HSLAB_NODISCARD enum hslab_status hslab_estimate_theory(struct hslab_response *response,
                                                        const struct hslab_estimate *estimate,
                                                        double *values, struct hslab_error *err);
