/*
 * Every finite double is an integer times 2^-1074, so a wide enough fixed-point number adds doubles
 * exactly. A sum holds that number as digits in base 2^32. Each digit is stored in an int64, and so
 * can take many additions before its excess has to be carried into the next digit.
 *
 * This header is private to exact.c, sums.c and moments.c.
 */
#pragma once

#include <math.h>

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
    const __int128_t shifted = (__int128_t)integer * ((int64_t)1 << (position % DIGIT_BITS));
    digits[0] += (int64_t)(shifted & DIGIT_MASK);
    digits[1] += (int64_t)((shifted >> DIGIT_BITS) & DIGIT_MASK);
    digits[2] += (int64_t)(shifted >> (2 * DIGIT_BITS));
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
