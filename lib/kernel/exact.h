/*
 * Sums of doubles without rounding error. They depend neither on the order of the terms nor on how
 * the terms are divided among ranks, which is how results stay the same on any number of ranks:
 *
 *     struct hslab_sum sum = {0};
 *     hslab_sum_add(&sum, values, n);
 *     hslab_all_reduce(world, &sum, HSLAB_SUM_WORDS, HSLAB_SUM);
 *     const double total = hslab_sum_value(&sum);
 */
#pragma once

#include "base/pool.h"
#include "base/type.h"

#define HSLAB_SUM_DIGITS 68

/*
 * A fixed-point number wide enough for any doubles. Zero it to start. Between calls it consists of
 * small int64 values only, so adding two sums member by member merges them.
 */
struct hslab_sum {
    int64_t specials;                 /* counts of NaN and each infinity, 21 bits apart */
    int64_t digits[HSLAB_SUM_DIGITS]; /* base 2^32, in units of the smallest subnormal */
};

#define HSLAB_SUM_WORDS (sizeof(struct hslab_sum) / sizeof(int64_t))

/* Add n values. They may include NaN and infinities, which have their usual effect. */
void hslab_sum_add(struct hslab_sum *sum, const double *values, size_t n);

/* Add the terms of another sum, such as that of one thread. */
void hslab_sum_merge(struct hslab_sum *sum, const struct hslab_sum *other);

/* The sum, rounded once to the nearest double. */
double hslab_sum_value(const struct hslab_sum *sum);

/* The sum divided by divisor. This gives a mean even where the sum alone would overflow. */
double hslab_sum_over(const struct hslab_sum *sum, double divisor);

/* The value of a sum of integers. */
__int128_t hslab_sum_integer(const struct hslab_sum *sum);
