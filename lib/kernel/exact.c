#include "kernel/exact.h"

#include <math.h>

#include "kernel/kernel.h"

#define DIGIT_BITS 32
#define DIGIT_MASK 0xffffffff
#define LOWEST_EXPONENT (-1074)
#define CARRY_INTERVAL ((size_t)1 << 28) /* values that cannot overflow a digit between carries */
#define REACH 4 /* the three digits that a value can touch, and one that takes their carries */

#define NOT_A_NUMBER ((int64_t)1)
#define PLUS_INFINITY ((int64_t)1 << 21)
#define MINUS_INFINITY ((int64_t)1 << 42)

/* A finite double as a signed integer, and the bit of a sum where that starts. */
static inline int64_t take_apart(double value, size_t *position)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t exponent = bits >> 52 & 0x7ff;
    const int64_t size = (int64_t)((bits & (UINT64_MAX >> 12)) | (uint64_t)(exponent != 0) << 52);
    *position = exponent - (exponent != 0);
    return bits >> 63 ? -size : size;
}

static inline void add_at(int64_t *digits, size_t position, int64_t integer)
{
    const __int128_t shifted = (__int128_t)integer * ((int64_t)1 << position % DIGIT_BITS);
    digits[0] += (int64_t)(shifted & DIGIT_MASK);
    digits[1] += (int64_t)(shifted >> DIGIT_BITS & DIGIT_MASK);
    digits[2] += (int64_t)(shifted >> 2 * DIGIT_BITS);
}

static int64_t special(double value)
{
    return value > 0 ? PLUS_INFINITY : value < 0 ? MINUS_INFINITY : NOT_A_NUMBER;
}

/* Leave every digit but the last, which keeps the sign, in [0, 2^32). */
static void carry(int64_t *digits, size_t count)
{
    for (size_t i = 0; i + 1 < count; i++) {
        digits[i + 1] += digits[i] >> DIGIT_BITS;
        digits[i] &= DIGIT_MASK;
    }
}

/* Point *values at a few doubles in parts with the same sum, if there are such; return how many. */
static size_t condense(double *parts, const double **values, size_t n)
{
    size_t count;
    if (n < HSLAB_LANES || !hslab_kernels->split_sum(parts, &count, *values, n))
        return n;
    *values = parts;
    return count;
}

void hslab_sum_add(struct hslab_sum *sum, const double *values, size_t n)
{
    for (size_t done = 0; done < n;) {
        const size_t step = hslab_min(n - done, HSLAB_SPLIT_VALUES);
        const double *terms = values + done;
        double parts[HSLAB_SPLIT_PARTS];
        for (size_t i = condense(parts, &terms, step), position; i--;) {
            const int64_t integer = take_apart(terms[i], &position);
            if (isfinite(terms[i]))
                add_at(sum->digits + position / DIGIT_BITS, position, integer);
            else
                sum->specials |= special(terms[i]);
        }
        done += step;
        if (done == n || done % CARRY_INTERVAL == 0)
            carry(sum->digits, HSLAB_SUM_DIGITS);
    }
}

/* Make a sum its own magnitude, with every digit carried, and return whether it was negative. */
static bool take_sign(struct hslab_sum *sum)
{
    carry(sum->digits, HSLAB_SUM_DIGITS);
    if (sum->digits[HSLAB_SUM_DIGITS - 1] >= 0)
        return false;
    for (size_t i = 0; i < HSLAB_SUM_DIGITS; i++)
        sum->digits[i] = -sum->digits[i];
    carry(sum->digits, HSLAB_SUM_DIGITS);
    return true;
}

/* The sum times 2^shift. */
static double rounded(struct hslab_sum sum, int shift)
{
    const bool plus = sum.specials % MINUS_INFINITY >= PLUS_INFINITY;
    if (sum.specials % PLUS_INFINITY || (plus && sum.specials >= MINUS_INFINITY))
        return NAN;
    if (sum.specials)
        return plus ? INFINITY : -INFINITY;
    const bool negative = take_sign(&sum);

    /* The top three digits hold over 64 bits. Any lower bit only breaks a tie, as a final 1. */
    int top = HSLAB_SUM_DIGITS - 1;
    while (top > 2 && !sum.digits[top])
        top--;
    __uint128_t head = 0;
    for (int i = top; i > top - 3; i--)
        head = head << DIGIT_BITS | (uint64_t)sum.digits[i];
    for (int i = 0; i <= top - 3; i++)
        head |= sum.digits[i] != 0;
    const double value = ldexp((double)head, DIGIT_BITS * (top - 2) + LOWEST_EXPONENT + shift);
    return negative ? -value : value;
}

double hslab_sum_value(const struct hslab_sum *sum)
{
    return rounded(*sum, 0);
}

double hslab_sum_over(const struct hslab_sum *sum, double divisor)
{
    const double total = rounded(*sum, 0);
    return isinf(total) ? ldexp(rounded(*sum, -64) / divisor, 64) : total / divisor;
}

__int128_t hslab_sum_integer(const struct hslab_sum *sum)
{
    const size_t units = -LOWEST_EXPONENT / DIGIT_BITS, below = -LOWEST_EXPONENT % DIGIT_BITS;
    struct hslab_sum size = *sum;
    const bool negative = take_sign(&size);
    __uint128_t value = 0;
    for (size_t i = units + 4; i > units; i--)
        value = value << DIGIT_BITS | (uint64_t)size.digits[i];
    value = value << (DIGIT_BITS - below) | (uint64_t)size.digits[units] >> below;
    return (__int128_t)(negative ? -value : value);
}

void hslab_sum_add_scaled(struct hslab_sum *sum, const struct hslab_sum *other, double factor)
{
    struct hslab_sum size = *other;
    double terms[2 * HSLAB_SUM_DIGITS];
    size_t count = 0;
    factor = other->specials ? NAN : take_sign(&size) ? -factor : factor;
    sum->specials |= isfinite(factor) ? 0 : NOT_A_NUMBER;
    for (int i = 0; i < HSLAB_SUM_DIGITS; i++) {
        if (!size.digits[i])
            continue;
        const double digit = ldexp((double)size.digits[i], DIGIT_BITS * i + LOWEST_EXPONENT);
        terms[count++] = digit * factor;
        terms[count++] = fma(digit, factor, -(digit * factor));
    }
    hslab_sum_add(sum, terms, count);
}

static int64_t *row_of(const struct hslab_sums *sums, size_t which)
{
    return (int64_t *)sums->words.data + which * hslab_sums_width(sums);
}

enum hslab_status hslab_sums_reserve(struct hslab_sums *sums, size_t count,
                                     struct hslab_range digits, struct hslab_error *err)
{
    const struct hslab_sums old = *sums;
    const size_t kept = hslab_sums_width(&old) - 1;
    if (digits.begin < digits.end)
        sums->digits = kept ? (struct hslab_range){hslab_min(digits.begin, old.digits.begin),
                                                   hslab_max(digits.end, old.digits.end)}
                            : digits;
    sums->count = hslab_max(count, old.count);
    const size_t width = hslab_sums_width(sums);
    if (!old.words.data || width > 1 + kept || sums->count > old.count) {
        const size_t bytes = hslab_saturating_product(sums->count, width * sizeof(int64_t));
        sums->words = (struct hslab_buffer){0};
        if (hslab_reserve(sums->pool, &sums->words, bytes, err))
            return HSLAB_FAILED;
        memset(sums->words.data, 0, bytes);
        for (size_t i = 0; i < old.count; i++) {
            *row_of(sums, i) = *row_of(&old, i);
            memcpy(row_of(sums, i) + 1 + (kept ? old.digits.begin - sums->digits.begin : 0),
                   row_of(&old, i) + 1, kept * sizeof(int64_t));
        }
        if (old.words.pool)
            hslab_pool_release(old.words.pool);
    }
    for (size_t i = 0; i < old.count; i++)
        carry(row_of(sums, i) + 1, width - 1);
    sums->pending = 0;
    return HSLAB_OK;
}

static inline enum hslab_status add_to(struct hslab_sums *sums, size_t which, size_t position,
                                       int64_t integer, struct hslab_error *err)
{
    const struct hslab_range digits = {position / DIGIT_BITS, position / DIGIT_BITS + REACH};
    if (!integer)
        return HSLAB_OK;
    if ((digits.begin < sums->digits.begin || digits.end > sums->digits.end ||
         ++sums->pending > CARRY_INTERVAL) &&
        hslab_sums_reserve(sums, 0, digits, err))
        return HSLAB_FAILED;
    add_at(row_of(sums, which) + 1 + (digits.begin - sums->digits.begin), position, integer);
    return HSLAB_OK;
}

static inline enum hslab_status add_double(struct hslab_sums *sums, size_t which, double value,
                                           struct hslab_error *err)
{
    size_t position;
    const int64_t integer = take_apart(value, &position);
    if (isfinite(value))
        return add_to(sums, which, position, integer, err);
    *row_of(sums, which) |= special(value);
    return HSLAB_OK;
}

enum hslab_status hslab_sums_scatter(struct hslab_sums *sums, const uint32_t *which,
                                     const double *values, size_t n, struct hslab_error *err)
{
    for (size_t i = 0; i < n; i++)
        if (add_double(sums, which[i], values[i], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_sums_add(struct hslab_sums *sums, size_t which, const double *values,
                                 size_t n, struct hslab_error *err)
{
    for (size_t done = 0; done < n; done += HSLAB_SPLIT_VALUES) {
        const double *terms = values + done;
        double parts[HSLAB_SPLIT_PARTS];
        for (size_t i = condense(parts, &terms, hslab_min(n - done, HSLAB_SPLIT_VALUES)); i--;)
            if (add_double(sums, which, terms[i], err))
                return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_sums_add_integer(struct hslab_sums *sums, size_t which, __int128_t value,
                                         struct hslab_error *err)
{
    size_t position = -LOWEST_EXPONENT;
    for (; value != (int64_t)value; value >>= DIGIT_BITS, position += DIGIT_BITS)
        if (add_to(sums, which, position, (int64_t)(value & DIGIT_MASK), err))
            return HSLAB_FAILED;
    return add_to(sums, which, position, (int64_t)value, err);
}

struct hslab_sum hslab_sums_get(const struct hslab_sums *sums, size_t which)
{
    struct hslab_sum sum = {.specials = *row_of(sums, which)};
    memcpy(sum.digits + sums->digits.begin, row_of(sums, which) + 1,
           (hslab_sums_width(sums) - 1) * sizeof *sum.digits);
    return sum;
}
