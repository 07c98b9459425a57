/*
 * Means and standard deviations from exact sums. Nothing overflows or cancels on the way, so they
 * are right to the last digit or so wherever the answer itself fits a double.
 */
#pragma once

#include "kernel/sums.h"

/* Sum which of one array over the same sum of another. */
double hslab_sums_ratio(const struct hslab_sums *numerators, const struct hslab_sums *denominators,
                        size_t which);

/* The exact sums for one group of values x with weights w. */
struct hslab_moments {
    size_t which;                     /* the group's place in each array */
    const struct hslab_sums *weights; /* of w, or NULL if every w is 1 */
    size_t count;                     /* of the values */
    const struct hslab_sums *first;   /* of w x */
    const struct hslab_sums *second;  /* of w x^2 */
};

/* The root of the mean squared distance from the mean. NaN if any term was not finite. */
double hslab_deviation(const struct hslab_moments *moments);
