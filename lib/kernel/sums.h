/*
 * An array of exact sums, in far less memory than as many struct hslab_sum: only the digits that
 * some sum has needed are stored, usually about six. Each sum is a row of int64 words, its specials
 * and then its digits. Rows with the same range of digits merge by adding.
 *
 * The digits reach further both ways than those of a struct hslab_sum, so that a term can be the
 * product of any three doubles.
 */
#pragma once

#include "kernel/exact.h"

#define HSLAB_SUMS_LOW_DIGITS 74   /* below the lowest of a struct hslab_sum */
#define HSLAB_SUMS_MOST_DIGITS 208 /* in all */

/* Memory that some arrays may take together. */
struct hslab_allowance {
    size_t bytes_left;
    bool exceeded; /* whether a call has failed because there were too few left */
};

/* Take some bytes from an allowance, or fail. A NULL allowance has no limit. */
HSLAB_NODISCARD enum hslab_status hslab_allowance_take(struct hslab_allowance *allowance,
                                                       size_t bytes, struct hslab_error *err);

/* To start, set pool and perhaps allowance, and zero the other members. */
struct hslab_sums {
    struct hslab_pool *pool;
    struct hslab_allowance *allowance; /* that growth is taken from, or NULL */
    struct hslab_buffer words;         /* count rows of hslab_sums_width() words */
    size_t count;
    size_t pending;            /* additions since the digits were last carried */
    struct hslab_range digits; /* which digits are stored */
};

/* The number of words in each row. */
static inline size_t hslab_sums_width(const struct hslab_sums *sums)
{
    return 1 + sums->digits.end - sums->digits.begin;
}

/* One sum's row. */
static inline int64_t *hslab_sums_row(const struct hslab_sums *sums, size_t which)
{
    return (int64_t *)sums->words.data + which * hslab_sums_width(sums);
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

/* The same for values[i] times 2^exponents[i], which may be beyond the range of a double. */
HSLAB_NODISCARD enum hslab_status hslab_sums_scatter_scaled(struct hslab_sums *sums,
                                                            const uint32_t *which,
                                                            const double *values,
                                                            const int *exponents, size_t n,
                                                            struct hslab_error *err);

/* Add all the values to one sum. This is several times as fast as scattering them. */
HSLAB_NODISCARD enum hslab_status hslab_sums_add(struct hslab_sums *sums, size_t which,
                                                 const double *values, size_t n,
                                                 struct hslab_error *err);

/* Add an integer, which need not fit a double, to one sum. */
HSLAB_NODISCARD enum hslab_status hslab_sums_add_integer(struct hslab_sums *sums, size_t which,
                                                         __int128_t value, struct hslab_error *err);

/* A copy of one sum, in an array that has been given no scaled terms. */
struct hslab_sum hslab_sums_get(const struct hslab_sums *sums, size_t which);

/* The next two are hslab_sum_value() and hslab_sum_over() for a sum of such an array. */
double hslab_sums_value(const struct hslab_sums *sums, size_t which);
double hslab_sums_over(const struct hslab_sums *sums, size_t which, double divisor);

/* Add each of the first count sums of another array: i to targets[i], or to i if that is NULL. */
HSLAB_NODISCARD enum hslab_status hslab_sums_merge(struct hslab_sums *sums, const uint32_t *targets,
                                                   const struct hslab_sums *other, size_t count,
                                                   struct hslab_error *err);

/* Start again, in an array of which only the first count sums have been added to. */
void hslab_sums_clear(struct hslab_sums *sums, size_t count);
