/*
 * The Gaussian covariance of bandpowers, in the improved narrow-kernel approximation (Nicola et al.
 * 2021). For fields X, Y, Z and V of the sets a, b, c and d, the observed spectra XY of ab and ZV
 * of cd have the covariance
 *
 *     T(aX cZ, bY dV) + T(aX dV, bY cZ).
 *
 * In T(ac, bd), let u be the observed spectrum of a with c over the mean of the product of their
 * masks, and v the same for b and d. The kernels of coupling/quadrature.h are those of the two
 * products, and {u, v} is (u(l) v(l') + u(l') v(l)) / 2. Then T is
 *
 *     K00 {u, v}                    if both u and v involve a temperature,
 *     K20 {u, v}                    if one does, and otherwise
 *     K+ {u, v} - K- {u*, v*},      where K+ and K- are (K22 +- K2-2) / 2,
 *
 * EE* and BB* are BE - EB, and EB* and -BE* are EE + BB. That is binned, and decoupled on both
 * sides.
 */
#pragma once

#include "spectra/bandpower/estimate.h"

struct hslab_covariance;

/* Fail if spectra lack what errors need or, with between_pairs, what the whole covariance needs. */
HSLAB_NODISCARD enum hslab_status hslab_check_covariance(const struct hslab_spectra *input,
                                                         bool between_pairs,
                                                         struct hslab_error *err);

/* The estimator is borrowed, and its input has passed that check. */
HSLAB_NODISCARD enum hslab_status hslab_covariance_create(struct hslab_pool *pool,
                                                          struct hslab_covariance **covariance,
                                                          const struct hslab_estimator *estimator,
                                                          struct hslab_error *err);

/*
 * Set errors, by kind as listed and then shown bin, to the standard deviations. The approximation
 * can give a negative variance, and then the error is NaN.
 */
HSLAB_NODISCARD enum hslab_status hslab_estimate_errors(struct hslab_covariance *covariance,
                                                        const struct hslab_estimate *estimate,
                                                        double *errors, struct hslab_error *err);

/* Set a matrix with such rows for a first estimate, and columns for a second, which may be it. */
HSLAB_NODISCARD enum hslab_status hslab_estimate_covariance(struct hslab_covariance *covariance,
                                                            const struct hslab_estimate *first,
                                                            const struct hslab_estimate *second,
                                                            double *matrix,
                                                            struct hslab_error *err);
