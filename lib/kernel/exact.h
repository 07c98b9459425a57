/* Sums without rounding error, which therefore depend on neither order nor partition. */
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

void hslab_sum_add(struct hslab_sum *sum, const double *values, size_t n);

/* The sum, rounded once to the nearest double. */
double hslab_sum_value(const struct hslab_sum *sum);

/* The sum divided by divisor. It is finite, like the values, even where the sum would overflow. */
double hslab_sum_over(const struct hslab_sum *sum, double divisor);

/* The value of a sum of integers. */
__int128_t hslab_sum_integer(const struct hslab_sum *sum);

/* Add factor times another sum. That is exact too, unless it overflows or underflows a double. */
void hslab_sum_add_scaled(struct hslab_sum *sum, const struct hslab_sum *other, double factor);

/*
 * Many sums, which keep only the digits that any of them has needed: usually about six. Each is a
 * row of words, and rows with the same digits merge by adding. Zero it but for pool.
 */
struct hslab_sums {
    struct hslab_pool *pool;
    struct hslab_buffer words;
    size_t count, pending;
    struct hslab_range digits;
};

static inline size_t hslab_sums_width(const struct hslab_sums *sums)
{
    return 1 + sums->digits.end - sums->digits.begin;
}

/* Hold at least count sums and the given digits, and leave every word small. New sums are 0. */
HSLAB_NODISCARD enum hslab_status hslab_sums_reserve(struct hslab_sums *sums, size_t count,
                                                     struct hslab_range digits,
                                                     struct hslab_error *err);

/* Add each value to the sum that which names. */
HSLAB_NODISCARD enum hslab_status hslab_sums_scatter(struct hslab_sums *sums, const uint32_t *which,
                                                     const double *values, size_t n,
                                                     struct hslab_error *err);

/* Add all the values to one sum, several times as fast. */
HSLAB_NODISCARD enum hslab_status hslab_sums_add(struct hslab_sums *sums, size_t which,
                                                 const double *values, size_t n,
                                                 struct hslab_error *err);

HSLAB_NODISCARD enum hslab_status hslab_sums_add_integer(struct hslab_sums *sums, size_t which,
                                                         __int128_t value, struct hslab_error *err);

struct hslab_sum hslab_sums_get(const struct hslab_sums *sums, size_t which);
