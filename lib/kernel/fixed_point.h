/*
 * Every finite double is an integer times 2^-1074, so a wide enough fixed-point number adds doubles
 * exactly. A sum holds that number as digits in base 2^32. Each digit is stored in an int64, and so
 * can take many additions before its excess has to be carried into the next digit.
 *
 * This header is private to exact.c, sums.c and moments.c.
 */
#pragma once

#include <math.h>

#include "kernel/exact.h"
#include "kernel/kernel.h"

#define DIGIT_BITS 32
#define DIGIT_MASK 0xffffffff
#define LOWEST_EXPONENT (-1074)           /* the lowest bit of a sum is worth 2 to this power */
#define UNITS_POSITION (-LOWEST_EXPONENT) /* the bit of a sum that is worth 1 */
#define CARRY_INTERVAL ((size_t)1 << 28)  /* this many additions cannot overflow a digit */
#define DIGITS_PER_TERM 4 /* the three digits that a term can touch, and one for their carries */

/* The layout of a double. */
#define FRACTION_BITS 52
#define FRACTION_MASK (((uint64_t)1 << FRACTION_BITS) - 1)
#define EXPONENT_MASK 0x7ff
#define SIGN_BIT 63

/* The lowest bits of the three counters in a sum's specials. */
#define NOT_A_NUMBER ((int64_t)1)
#define PLUS_INFINITY ((int64_t)1 << 21)
#define MINUS_INFINITY ((int64_t)1 << 42)

/*
 * Return a finite double as a signed integer, and set *position to the bit of a sum where it goes.
 */
static inline int64_t to_fixed_point(double value, size_t *position)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t exponent = (bits >> FRACTION_BITS) & EXPONENT_MASK;

    /*
     * Only a normal number has an implied leading 1. This is hot, so the flag is used as a number.
     */
    const uint64_t is_normal = exponent != 0;
    const int64_t magnitude = (int64_t)((bits & FRACTION_MASK) | (is_normal << FRACTION_BITS));
    *position = exponent - is_normal;
    return bits >> SIGN_BIT ? -magnitude : magnitude;
}

/* Add an integer at a bit position. digits points at the digit in which that position lies. */
static inline void add_at(int64_t *digits, size_t position, int64_t integer)
{
    const size_t shift = position % DIGIT_BITS;
    const int64_t above = integer >> (DIGIT_BITS - shift); /* what the first digit leaves */
    digits[0] += (int64_t)(((uint64_t)integer << shift) & DIGIT_MASK);
    digits[1] += above & DIGIT_MASK;
    digits[2] += above >> DIGIT_BITS;
}

/* The bit to set in a sum's specials for a value that is not finite. */
static inline int64_t special_bit(double value)
{
    if (isnan(value))
        return NOT_A_NUMBER;
    return value > 0 ? PLUS_INFINITY : MINUS_INFINITY;
}

/* Leave every digit in [0, 2^32), except the last, which keeps the sign. */
static inline void carry(int64_t *digits, size_t count)
{
    for (size_t i = 0; i + 1 < count; i++) {
        digits[i + 1] += digits[i] >> DIGIT_BITS;
        digits[i] &= DIGIT_MASK;
    }
}

/*
 * Try to replace n terms by a few doubles with the same exact sum, which the vector kernel finds
 * much faster than the terms can be added one by one. On success, those doubles are in parts and
 * *terms points there. Returns the number of terms that there now are.
 */
static inline size_t condense(double *parts, const double **terms, size_t n)
{
    if (n < HSLAB_LANES)
        return n;
    size_t count;
    if (!hslab_kernels->split_sum(parts, &count, *terms, n))
        return n;
    *terms = parts;
    return count;
}

/* The value of a sum whose specials are not 0. */
static inline double special_value(int64_t specials)
{
    const bool has_nan = specials % PLUS_INFINITY != 0;
    const bool has_plus_infinity = specials % MINUS_INFINITY >= PLUS_INFINITY;
    const bool has_minus_infinity = specials >= MINUS_INFINITY;
    if (has_nan || (has_plus_infinity && has_minus_infinity))
        return NAN;
    return has_plus_infinity ? INFINITY : -INFINITY;
}

/*
 * Leave digits as those of their number's absolute value, all carried. Returns whether the number
 * was negative.
 */
static inline bool make_absolute(int64_t *digits, size_t count)
{
    carry(digits, count);
    if (digits[count - 1] >= 0)
        return false;

    for (size_t i = 0; i < count; i++)
        digits[i] = -digits[i];
    carry(digits, count);
    return true;
}

/* value times 2^exponent. */
static inline double scale_by(double value, int exponent)
{
    const int bias = EXPONENT_MASK / 2;
    if (exponent <= -bias || exponent > bias)
        return ldexp(value, exponent);
    const uint64_t bits = (uint64_t)(exponent + bias) << FRACTION_BITS;
    double power;
    memcpy(&power, &bits, sizeof power);
    return value * power;
}

/*
 * Round a number to the nearest double. It has from 3 to HSLAB_SUM_DIGITS digits, which need not be
 * carried, and its lowest bit is worth 2^exponent. This runs for every group of a table, so the
 * sign, which cannot be predicted, is applied by multiplying.
 */
static inline double round_digits(const int64_t *digits, size_t count, int exponent)
{
    int64_t top = digits[0];
    for (size_t i = 1; i < count; i++)
        top = digits[i] + (top >> DIGIT_BITS);
    const int64_t sign = (top >> SIGN_BIT) | 1;

    uint64_t absolute[HSLAB_SUM_DIGITS];
    top = sign * digits[0];
    for (size_t i = 1; i < count; i++) {
        absolute[i - 1] = (uint64_t)top & DIGIT_MASK;
        top = sign * digits[i] + (top >> DIGIT_BITS);
    }

    /* The highest digit that is not 0, and the two below it, hold more bits than a double does. */
    size_t highest = count - 1;
    uint64_t head = (uint64_t)top;
    while (head == 0 && highest > 0)
        head = absolute[--highest];
    if (head == 0)
        return 0;
    uint64_t tail = highest > 0 ? absolute[highest - 1] << DIGIT_BITS : 0;
    tail |= highest > 1 ? absolute[highest - 2] : 0;

    /* Keep 63 bits. Those below can only break a tie, and a final 1 has the same effect. */
    const int shift = __builtin_clzl(head) - 1;
    uint64_t dropped = tail << shift;
    for (size_t i = 0; i + 2 < highest; i++)
        dropped |= absolute[i];
    const uint64_t kept = (head << shift) | (tail >> 1 >> (SIGN_BIT - shift)) | (dropped != 0);
    return scale_by((double)(sign * (int64_t)kept), exponent + DIGIT_BITS * (int)highest - shift);
}
