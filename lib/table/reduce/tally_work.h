/* What the two files that add rows to tallies share. */
#pragma once

#include "table/reduce/stretches.h"
#include "table/reduce/tally.h"

/* The values of one column in a batch that are not missing, as doubles. */
struct hslab_reals {
    const struct hslab_stretches *stretches;
    const double *values;
    const double *remainders; /* what large integers have beyond those values, or NULL */
    const double *weights;    /* or NULL */
    size_t n;
};

/* Working memory for the products of one batch. */
struct hslab_products {
    /* Values and weights that are very large or small are split into fractions and exponents. */
    double value_fractions[HSLAB_BATCH];
    double remainder_fractions[HSLAB_BATCH];
    double weight_fractions[HSLAB_BATCH];
    int first_exponents[HSLAB_BATCH];  /* of w x */
    int second_exponents[HSLAB_BATCH]; /* of w x^2 */

    double first_terms[HSLAB_BATCH];
    double second_terms[HSLAB_BATCH];
};

/* Add a term for each row to the sum of its group. */
HSLAB_NODISCARD enum hslab_status hslab_add_terms(struct hslab_sums *sums,
                                                  const struct hslab_stretches *stretches,
                                                  const double *terms, struct hslab_error *err);

/* Add a batch to those sums of a tally that means with weights, and deviations, need. */
HSLAB_NODISCARD enum hslab_status hslab_tally_add_moments(struct hslab_tally *tally,
                                                          struct hslab_products *products,
                                                          const struct hslab_reals *reals,
                                                          struct hslab_error *err);
