/*
 * With W the sum of the weights, the variance is (W * second - first^2) / W^2. The numerator is
 * worked out exactly, by long multiplication. Only then is anything rounded, to a long double,
 * whose exponent has room for all these numbers.
 */
#include "kernel/moments.h"

#include <float.h>

#include "kernel/fixed_point.h"

_Static_assert(LDBL_MAX_EXP >= 8 * DBL_MAX_EXP, "hslab needs a long double with a wide exponent");

/* The lowest bit of an array's sums is worth 2 to this power. */
#define SUMS_EXPONENT (LOWEST_EXPONENT - HSLAB_SUMS_LOW_DIGITS * DIGIT_BITS)

/* A number that has only some digits. There is room for the product of two sums. */
struct number {
    bool negative;
    int exponent; /* digits[0] is worth 2 to this power */
    size_t count;
    int64_t digits[2 * HSLAB_SUMS_MOST_DIGITS + 4];
};

/* Take the sign out of a number's digits, carry them, and drop those on top that are 0. */
static void normalise(struct number *number)
{
    number->digits[number->count++] = 0; /* for the last carry */
    number->negative = make_absolute(number->digits, number->count);
    while (number->count > 0 && number->digits[number->count - 1] == 0)
        number->count--;
}

static int64_t specials_in(const struct hslab_sums *sums, size_t which)
{
    return hslab_sums_row(sums, which)[0];
}

static void load_sum(struct number *number, const struct hslab_sums *sums, size_t which)
{
    const int64_t *digits = hslab_sums_row(sums, which) + 1;
    const size_t stored = hslab_sums_width(sums) - 1;
    size_t skipped = 0;
    while (skipped < stored && digits[skipped] == 0)
        skipped++;

    number->exponent = SUMS_EXPONENT + DIGIT_BITS * (int)(sums->digits.begin + skipped);
    number->count = stored - skipped;
    memcpy(number->digits, digits + skipped, number->count * sizeof *digits);
    normalise(number);
}

/* A count, with its digits in line with those of the sums. */
static void load_count(struct number *number, size_t count)
{
    number->exponent = -(UNITS_POSITION % DIGIT_BITS);
    number->count = 3;
    memset(number->digits, 0, number->count * sizeof *number->digits);
    add_at(number->digits, UNITS_POSITION, (int64_t)count);
    normalise(number);
}

/* The three highest digits hold more bits than matter. */
static long double value_of(const struct number *number)
{
    const size_t lowest = number->count > 3 ? number->count - 3 : 0;
    long double head = 0;
    for (size_t i = number->count; i > lowest; i--)
        head = head * 0x1p32L + (long double)number->digits[i - 1];
    const long double value = ldexpl(head, number->exponent + DIGIT_BITS * (int)lowest);
    return number->negative ? -value : value;
}

static long double value_of_sum(const struct hslab_sums *sums, size_t which)
{
    if (specials_in(sums, which) != 0)
        return special_value(specials_in(sums, which));
    struct number number;
    load_sum(&number, sums, which);
    return value_of(&number);
}

double hslab_sums_ratio(const struct hslab_sums *numerators, const struct hslab_sums *denominators,
                        size_t which)
{
    const long double ratio = value_of_sum(numerators, which) / value_of_sum(denominators, which);
    return isnan(ratio) ? NAN : (double)ratio;
}

/* Add sign times a times b to a number that has the digits for it. */
static void add_product(struct number *total, int64_t sign, const struct number *a,
                        const struct number *b)
{
    if (a->negative != b->negative)
        sign = -sign;
    int64_t *digits = total->digits + (a->exponent + b->exponent - total->exponent) / DIGIT_BITS;
    for (size_t i = 0; i < a->count; i++) {
        for (size_t j = 0; j < b->count; j++) {
            const uint64_t product = (uint64_t)a->digits[i] * (uint64_t)b->digits[j];
            digits[i + j] += sign * (int64_t)(product & DIGIT_MASK);
            digits[i + j + 1] += sign * (int64_t)(product >> DIGIT_BITS);
        }
    }
}

/* The power of two just above a number's digits. */
static int top_of(const struct number *number)
{
    return number->exponent + DIGIT_BITS * (int)number->count;
}

/* weight * second - first^2, where neither weight nor second is 0. */
static long double spread_of(const struct number *weight, const struct number *first,
                             const struct number *second)
{
    int bottom = weight->exponent + second->exponent;
    int top = top_of(weight) + top_of(second);
    if (first->count > 0) {
        bottom = (int)fmin(bottom, 2 * first->exponent);
        top = (int)fmax(top, 2 * top_of(first));
    }

    struct number spread;
    spread.exponent = bottom;
    spread.count = (size_t)(top - bottom) / DIGIT_BITS;
    memset(spread.digits, 0, spread.count * sizeof *spread.digits);
    add_product(&spread, 1, weight, second);
    if (first->count > 0)
        add_product(&spread, -1, first, first);
    normalise(&spread);
    return value_of(&spread);
}

double hslab_deviation(const struct hslab_moments *moments)
{
    const size_t which = moments->which;
    if (specials_in(moments->first, which) != 0 || specials_in(moments->second, which) != 0)
        return NAN;

    struct number weight, first, second;
    if (moments->weights)
        load_sum(&weight, moments->weights, which);
    else
        load_count(&weight, moments->count);
    load_sum(&first, moments->first, which);
    load_sum(&second, moments->second, which);
    if (weight.count == 0)
        return NAN;
    if (second.count == 0)
        return 0;

    const long double spread = spread_of(&weight, &first, &second);
    if (spread <= 0)
        return 0; /* it is below 0 only if weights differ in sign */
    return (double)(sqrtl(spread) / fabsl(value_of(&weight)));
}
