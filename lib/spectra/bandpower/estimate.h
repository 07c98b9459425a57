/*
 * What each pair of a result is estimated from. Without averaging, it is the same pair of the
 * input. With it, the result's sets are the input's groups, and a pair of groups is the mean of the
 * bandpowers of each set of the first with each other set of the second.
 *
 * Sets are "alike" if they have the same components, masks, beams and purification, and so the same
 * couplings. Every step is linear in the spectra, so those of alike sets are added up first.
 */
#pragma once

#include "spectra/bandpower/decouple.h"

enum hslab_average { HSLAB_AVERAGE_NONE, HSLAB_AVERAGE_CROSS };

/* Some alike sets. */
struct hslab_alike {
    const size_t *sets;
    size_t count;
};

/* The pairs of one set with each of some alike sets. */
struct hslab_pair_bundle {
    struct hslab_alike first, second; /* first has one set */
};

/* A pair that stands for all those of a bundle. */
static inline struct hslab_pair hslab_bundle_pair(const struct hslab_pair_bundle *bundle)
{
    return (struct hslab_pair){.first = bundle->first.sets[0], .second = bundle->second.sets[0]};
}

/* One pair of the result. All its pairs have the same kinds of spectra. */
struct hslab_estimate {
    struct hslab_pair_bundle *bundles;
    size_t bundle_count;
    size_t pair_count; /* in all the bundles */
    size_t *seconds;   /* private: the room for the bundles' second sets */
};

struct hslab_estimator {
    /* The caller sets these, and they are borrowed. */
    const struct hslab_spectra *input;
    struct hslab_coupler *coupler;             /* for the input's sky, with its beams and masks */
    const struct hslab_pixel_windows *windows; /* by set, or NULL */
    enum hslab_average average;

    /* hslab_estimator_start() sets the rest. */
    struct hslab_sky *result_sky;
    struct hslab_pairs result_pairs;
    struct hslab_spectrum_list kinds; /* of the result */
    struct hslab_pairs groups;        /* has the input's sets for each of the result's */
    struct hslab_decoupler *decoupler;

    /* Private. */
    size_t *likeness; /* by set: the first set that is like it */
    double *spectrum; /* by l */
    double *binned;   /* by kind as listed, then bin */
};

/* Describe the result, or fail if the input cannot be averaged. */
HSLAB_NODISCARD enum hslab_status hslab_estimator_start(struct hslab_pool *pool,
                                                        struct hslab_estimator *estimator,
                                                        struct hslab_error *err);

/* Whether two pairs have the same couplings. */
bool hslab_pairs_alike(const struct hslab_estimator *estimator, struct hslab_pair a,
                       struct hslab_pair b);

/* Make room for the estimate of any pair of the result. */
HSLAB_NODISCARD enum hslab_status hslab_estimate_create(struct hslab_pool *pool,
                                                        struct hslab_estimate *estimate,
                                                        const struct hslab_estimator *estimator,
                                                        struct hslab_error *err);

/* Make an estimate be that of one pair of the result. */
void hslab_estimate_choose(const struct hslab_estimator *estimator, struct hslab_estimate *estimate,
                           struct hslab_pair pair);

static inline bool hslab_estimate_has(const struct hslab_estimator *estimator,
                                      const struct hslab_estimate *estimate,
                                      enum hslab_spectrum kind)
{
    return hslab_pair_has(estimator->input->sky->sets, hslab_bundle_pair(estimate->bundles), kind);
}

/* Add factor times one spectrum of each of the first sets with each of the second to sum, by l. */
HSLAB_NODISCARD enum hslab_status hslab_add_spectra(const struct hslab_spectra *input, double *sum,
                                                    double factor, struct hslab_alike first,
                                                    struct hslab_alike second,
                                                    enum hslab_spectrum kind,
                                                    struct hslab_error *err);

/* Set values, by kind as listed and then shown bin, to 0, or to NaN for a kind that is lacking. */
void hslab_estimate_clear(const struct hslab_estimator *estimator,
                          const struct hslab_estimate *estimate, double *values);

/* Set such values to the bandpowers. */
HSLAB_NODISCARD enum hslab_status hslab_estimate_bandpowers(const struct hslab_estimator *estimator,
                                                            const struct hslab_estimate *estimate,
                                                            double *values,
                                                            struct hslab_error *err);
