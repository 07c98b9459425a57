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

/* The sum, rounded once to the nearest double. */
double hslab_sum_value(const struct hslab_sum *sum);

/* The sum divided by divisor. This gives a mean even where the sum alone would overflow. */
double hslab_sum_over(const struct hslab_sum *sum, double divisor);

/* The value of a sum of integers. */
__int128_t hslab_sum_integer(const struct hslab_sum *sum);

/* Add factor times another sum. That is exact too, unless it overflows or underflows a double. */
void hslab_sum_add_scaled(struct hslab_sum *sum, const struct hslab_sum *other, double factor);

/*
 * An array of sums, in far less memory than as many struct hslab_sum: only the digits that some sum
 * has needed are stored, usually about six. Each sum is a row of int64 words, its specials and then
 * its digits. Rows with the same range of digits merge by adding. To start, set pool and zero the
 * other members.
 */
struct hslab_sums {
    struct hslab_pool *pool;
    struct hslab_buffer words; /* count rows of hslab_sums_width() words */
    size_t count;
    size_t pending;            /* additions since the digits were last carried */
    struct hslab_range digits; /* which digits of a struct hslab_sum are stored */
};

/* The number of words in each row. */
static inline size_t hslab_sums_width(const struct hslab_sums *sums)
{
    return 1 + sums->digits.end - sums->digits.begin;
}

/*
 * Make room for at least count sums and for the given digits. New sums are 0. This also carries the
 * digits, which leaves every word small enough for rows to be merged.
 */
HSLAB_NODISCARD enum hslab_status hslab_sums_reserve(struct hslab_sums *sums, size_t count,
                                                     struct hslab_range digits,
                                                     struct hslab_error *err);

/* Add values[i] to the sum with the index which[i], for each i. */
HSLAB_NODISCARD enum hslab_status hslab_sums_scatter(struct hslab_sums *sums, const uint32_t *which,
                                                     const double *values, size_t n,
                                                     struct hslab_error *err);

/* Add all the values to one sum. This is several times as fast as scattering them. */
HSLAB_NODISCARD enum hslab_status hslab_sums_add(struct hslab_sums *sums, size_t which,
                                                 const double *values, size_t n,
                                                 struct hslab_error *err);

/* Add an integer, which need not fit a double, to one sum. */
HSLAB_NODISCARD enum hslab_status hslab_sums_add_integer(struct hslab_sums *sums, size_t which,
                                                         __int128_t value, struct hslab_error *err);

/* A copy of one sum, at full width. */
struct hslab_sum hslab_sums_get(const struct hslab_sums *sums, size_t which);
