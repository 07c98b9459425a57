/* Sums without rounding error, which therefore depend on neither order nor partition. */
#pragma once

#include "base/type.h"

#define HSLAB_SUM_DIGITS 68

/*
 * A fixed-point number wide enough for any doubles. Zero it to start. Between calls it consists of
 * small int64 values only, so adding two sums member by member merges them.
 */
struct hslab_sum {
    int64_t digits[HSLAB_SUM_DIGITS]; /* base 2^32, in units of the smallest subnormal */
    int64_t nans, plus_infinities, minus_infinities;
};

#define HSLAB_SUM_WORDS (sizeof(struct hslab_sum) / sizeof(int64_t))

void hslab_sum_add(struct hslab_sum *sum, const double *values, size_t n);

/* The sum, rounded once to the nearest double. */
double hslab_sum_value(const struct hslab_sum *sum);

/* The sum divided by count. It is finite, like the values, even where the sum would overflow. */
double hslab_sum_mean(const struct hslab_sum *sum, size_t count);
