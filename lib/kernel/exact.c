/*
 * Every finite double is an integer times 2^-1074, so a wide enough fixed-point number adds doubles
 * exactly. A sum holds that number as digits in base 2^32. Each digit is stored in an int64, and so
 * can take many additions before its excess has to be carried into the next digit.
 */
#include "kernel/exact.h"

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

/* Return a finite double as a signed integer, and set *position to the bit of a sum where it goes.
 */
static inline int64_t to_fixed_point(double value, size_t *position)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t exponent = (bits >> FRACTION_BITS) & EXPONENT_MASK;

    /* Only a normal number has an implied leading 1. This is hot, so the flag is used as a number.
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
static int64_t special_bit(double value)
{
    if (isnan(value))
        return NOT_A_NUMBER;
    return value > 0 ? PLUS_INFINITY : MINUS_INFINITY;
}

/* Leave every digit in [0, 2^32), except the last, which keeps the sign. */
static void carry(int64_t *digits, size_t count)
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
static size_t condense(double *parts, const double **terms, size_t n)
{
    if (n < HSLAB_LANES)
        return n;
    size_t count;
    if (!hslab_kernels->split_sum(parts, &count, *terms, n))
        return n;
    *terms = parts;
    return count;
}

/* One sum. */

void hslab_sum_add(struct hslab_sum *sum, const double *values, size_t n)
{
    size_t done = 0;
    while (done < n) {
        const size_t batch = hslab_min(n - done, HSLAB_SPLIT_VALUES);
        const double *terms = values + done;
        double parts[HSLAB_SPLIT_PARTS];
        const size_t count = condense(parts, &terms, batch);
        for (size_t i = 0; i < count; i++) {
            size_t position;
            const int64_t integer = to_fixed_point(terms[i], &position);
            if (isfinite(terms[i]))
                add_at(sum->digits + position / DIGIT_BITS, position, integer);
            else
                sum->specials |= special_bit(terms[i]);
        }

        done += batch;
        if (done == n || done % CARRY_INTERVAL == 0)
            carry(sum->digits, HSLAB_SUM_DIGITS);
    }
}

/* Replace a sum by its absolute value, with every digit carried. Returns whether it was negative.
 */
static bool make_absolute(struct hslab_sum *sum)
{
    carry(sum->digits, HSLAB_SUM_DIGITS);
    if (sum->digits[HSLAB_SUM_DIGITS - 1] >= 0)
        return false;

    for (size_t i = 0; i < HSLAB_SUM_DIGITS; i++)
        sum->digits[i] = -sum->digits[i];
    carry(sum->digits, HSLAB_SUM_DIGITS);
    return true;
}

/* The value of a sum whose specials are not 0. */
static double special_value(int64_t specials)
{
    const bool has_nan = specials % PLUS_INFINITY != 0;
    const bool has_plus_infinity = specials % MINUS_INFINITY >= PLUS_INFINITY;
    const bool has_minus_infinity = specials >= MINUS_INFINITY;
    if (has_nan || (has_plus_infinity && has_minus_infinity))
        return NAN;
    return has_plus_infinity ? INFINITY : -INFINITY;
}

/* The sum times 2^shift, rounded to the nearest double. */
static double round_scaled(struct hslab_sum sum, int shift)
{
    if (sum.specials != 0)
        return special_value(sum.specials);
    const bool negative = make_absolute(&sum);

    /* The three digits from the highest that is not 0 hold more bits than a double does. */
    int highest = HSLAB_SUM_DIGITS - 1;
    while (highest > 2 && sum.digits[highest] == 0)
        highest--;
    const int lowest = highest - 2;
    __uint128_t head = 0;
    for (int i = highest; i >= lowest; i--)
        head = (head << DIGIT_BITS) | (uint64_t)sum.digits[i];

    /* The digits below those can only break a tie, and a final 1 has the same effect. */
    for (int i = 0; i < lowest; i++) {
        if (sum.digits[i] != 0) {
            head |= 1;
            break;
        }
    }

    const double value = ldexp((double)head, DIGIT_BITS * lowest + LOWEST_EXPONENT + shift);
    return negative ? -value : value;
}

double hslab_sum_value(const struct hslab_sum *sum)
{
    return round_scaled(*sum, 0);
}

double hslab_sum_over(const struct hslab_sum *sum, double divisor)
{
    const double total = round_scaled(*sum, 0);
    if (!isinf(total))
        return total / divisor;

    /* The total may have overflowed, so divide a smaller number and scale the quotient back up. */
    const int shift = 64;
    return ldexp(round_scaled(*sum, -shift) / divisor, shift);
}

__int128_t hslab_sum_integer(const struct hslab_sum *sum)
{
    const size_t units_digit = UNITS_POSITION / DIGIT_BITS;
    const size_t fraction_bits = UNITS_POSITION % DIGIT_BITS; /* in that digit, worth less than 1 */
    struct hslab_sum absolute = *sum;
    const bool negative = make_absolute(&absolute);

    /* Take the four digits above the units digit, and then the whole part of the units digit. */
    __uint128_t value = 0;
    for (size_t i = units_digit + 4; i > units_digit; i--)
        value = (value << DIGIT_BITS) | (uint64_t)absolute.digits[i];
    value <<= DIGIT_BITS - fraction_bits;
    value |= (uint64_t)absolute.digits[units_digit] >> fraction_bits;
    return (__int128_t)(negative ? -value : value);
}

void hslab_sum_add_scaled(struct hslab_sum *sum, const struct hslab_sum *other, double factor)
{
    struct hslab_sum absolute = *other;
    if (other->specials != 0)
        factor = NAN;
    else if (make_absolute(&absolute))
        factor = -factor;
    if (!isfinite(factor))
        sum->specials |= NOT_A_NUMBER;

    /* Each digit gives two terms: its rounded product with factor, and that rounding's error. */
    double terms[2 * HSLAB_SUM_DIGITS];
    size_t count = 0;
    for (int i = 0; i < HSLAB_SUM_DIGITS; i++) {
        if (absolute.digits[i] == 0)
            continue;
        const double digit = ldexp((double)absolute.digits[i], DIGIT_BITS * i + LOWEST_EXPONENT);
        const double product = digit * factor;
        terms[count++] = product;
        terms[count++] = fma(digit, factor, -product);
    }
    hslab_sum_add(sum, terms, count);
}

/* Arrays of sums. */

static size_t stored_digits(const struct hslab_sums *sums)
{
    return sums->digits.end - sums->digits.begin;
}

/* The first word of a sum's row, which holds its specials. */
static int64_t *specials_of(const struct hslab_sums *sums, size_t which)
{
    return (int64_t *)sums->words.data + which * hslab_sums_width(sums);
}

/* The rest of a sum's row, which starts with digit number sums->digits.begin. */
static int64_t *digits_of(const struct hslab_sums *sums, size_t which)
{
    return specials_of(sums, which) + 1;
}

/* The smallest range that includes both a and b, either of which may be empty. */
static struct hslab_range covering_range(struct hslab_range a, struct hslab_range b)
{
    if (b.begin >= b.end)
        return a;
    if (a.begin >= a.end)
        return b;
    return (struct hslab_range){.begin = hslab_min(a.begin, b.begin),
                                .end = hslab_max(a.end, b.end)};
}

/* Give sums new memory for its count and digits, and move the rows of its old state into it. */
static enum hslab_status reallocate_rows(struct hslab_sums *sums, const struct hslab_sums *old,
                                         struct hslab_error *err)
{
    const size_t row_bytes = hslab_sums_width(sums) * sizeof(int64_t);
    const size_t bytes = hslab_saturating_product(sums->count, row_bytes);
    sums->words = (struct hslab_buffer){0};
    if (hslab_reserve(sums->pool, &sums->words, bytes, err))
        return HSLAB_FAILED;
    memset(sums->words.data, 0, bytes);

    const size_t old_digits = stored_digits(old);
    const size_t offset = old_digits > 0 ? old->digits.begin - sums->digits.begin : 0;
    for (size_t i = 0; i < old->count; i++) {
        *specials_of(sums, i) = *specials_of(old, i);
        memcpy(digits_of(sums, i) + offset, digits_of(old, i), old_digits * sizeof(int64_t));
    }
    if (old->words.pool)
        hslab_pool_release(old->words.pool);
    return HSLAB_OK;
}

enum hslab_status hslab_sums_reserve(struct hslab_sums *sums, size_t count,
                                     struct hslab_range digits, struct hslab_error *err)
{
    const struct hslab_sums old = *sums;
    sums->digits = covering_range(old.digits, digits);
    sums->count = hslab_max(count, old.count);

    const bool grown = stored_digits(sums) > stored_digits(&old) || sums->count > old.count;
    if (grown || !old.words.data) {
        if (reallocate_rows(sums, &old, err))
            return HSLAB_FAILED;
    }

    for (size_t i = 0; i < old.count; i++)
        carry(digits_of(sums, i), stored_digits(sums));
    sums->pending = 0;
    return HSLAB_OK;
}

/* Add an integer at a bit position of one sum, first widening or carrying the rows if need be. */
static inline enum hslab_status add_fixed_point(struct hslab_sums *sums, size_t which,
                                                size_t position, int64_t integer,
                                                struct hslab_error *err)
{
    if (integer == 0)
        return HSLAB_OK;

    const size_t digit = position / DIGIT_BITS;
    const struct hslab_range needed = {.begin = digit, .end = digit + DIGITS_PER_TERM};
    sums->pending++;
    if (needed.begin < sums->digits.begin || needed.end > sums->digits.end ||
        sums->pending > CARRY_INTERVAL) {
        if (hslab_sums_reserve(sums, 0, needed, err))
            return HSLAB_FAILED;
    }
    add_at(digits_of(sums, which) + (digit - sums->digits.begin), position, integer);
    return HSLAB_OK;
}

static inline enum hslab_status add_double(struct hslab_sums *sums, size_t which, double value,
                                           struct hslab_error *err)
{
    size_t position;
    const int64_t integer = to_fixed_point(value, &position);
    if (isfinite(value))
        return add_fixed_point(sums, which, position, integer, err);
    *specials_of(sums, which) |= special_bit(value);
    return HSLAB_OK;
}

enum hslab_status hslab_sums_scatter(struct hslab_sums *sums, const uint32_t *which,
                                     const double *values, size_t n, struct hslab_error *err)
{
    for (size_t i = 0; i < n; i++) {
        if (add_double(sums, which[i], values[i], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_sums_add(struct hslab_sums *sums, size_t which, const double *values,
                                 size_t n, struct hslab_error *err)
{
    for (size_t done = 0; done < n; done += HSLAB_SPLIT_VALUES) {
        const double *terms = values + done;
        double parts[HSLAB_SPLIT_PARTS];
        const size_t count = condense(parts, &terms, hslab_min(n - done, HSLAB_SPLIT_VALUES));
        for (size_t i = 0; i < count; i++) {
            if (add_double(sums, which, terms[i], err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_sums_add_integer(struct hslab_sums *sums, size_t which, __int128_t value,
                                         struct hslab_error *err)
{
    /* Add the low digits one at a time, until the rest fits an int64. */
    size_t position = UNITS_POSITION;
    while (value != (int64_t)value) {
        if (add_fixed_point(sums, which, position, (int64_t)(value & DIGIT_MASK), err))
            return HSLAB_FAILED;
        value >>= DIGIT_BITS;
        position += DIGIT_BITS;
    }
    return add_fixed_point(sums, which, position, (int64_t)value, err);
}

struct hslab_sum hslab_sums_get(const struct hslab_sums *sums, size_t which)
{
    struct hslab_sum sum = {.specials = *specials_of(sums, which)};
    memcpy(sum.digits + sums->digits.begin, digits_of(sums, which),
           stored_digits(sums) * sizeof *sum.digits);
    return sum;
}
