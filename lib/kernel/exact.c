#include "kernel/exact.h"

#include <math.h>

#include "kernel/kernel.h"

#define DIGIT_BITS 32
#define DIGIT_MASK 0xffffffff
#define LOWEST_EXPONENT (-1074)
#define CARRY_INTERVAL ((size_t)1 << 28) /* values that cannot overflow a digit between carries */

static void add_one(struct hslab_sum *sum, double value)
{
    if (!isfinite(value)) {
        sum->nans += isnan(value) != 0;
        sum->plus_infinities += value > 0;
        sum->minus_infinities += value < 0;
        return;
    }
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t exponent = bits >> 52 & 0x7ff, position = exponent ? exponent - 1 : 0;
    const uint64_t mantissa = (bits & (UINT64_MAX >> 12)) | (uint64_t)(exponent != 0) << 52;
    __uint128_t rest = (__uint128_t)mantissa << position % DIGIT_BITS;
    for (int64_t *digit = sum->digits + position / DIGIT_BITS; rest; rest >>= DIGIT_BITS)
        *digit++ += (value < 0 ? -1 : 1) * (int64_t)(rest & DIGIT_MASK);
}

/* Leave every digit but the last, which keeps the sign, in [0, 2^32). */
static void carry(int64_t *digits)
{
    for (size_t i = 0; i + 1 < HSLAB_SUM_DIGITS; i++) {
        digits[i + 1] += digits[i] >> DIGIT_BITS;
        digits[i] &= DIGIT_MASK;
    }
}

void hslab_sum_add(struct hslab_sum *sum, const double *values, size_t n)
{
    for (size_t done = 0; done < n;) {
        const size_t step = hslab_min(n - done, HSLAB_SPLIT_VALUES);
        double parts[HSLAB_SPLIT_PARTS];
        size_t count;
        const bool split = hslab_kernels->split_sum(parts, &count, values + done, step);
        for (size_t i = 0; i < (split ? count : step); i++)
            add_one(sum, split ? parts[i] : values[done + i]);
        done += step;
        if (done == n || done % CARRY_INTERVAL == 0)
            carry(sum->digits);
    }
}

/* The sum times 2^shift. */
static double rounded(const struct hslab_sum *sum, int shift)
{
    if (sum->nans || (sum->plus_infinities && sum->minus_infinities))
        return NAN;
    if (sum->plus_infinities || sum->minus_infinities)
        return sum->plus_infinities ? INFINITY : -INFINITY;

    struct hslab_sum size = *sum;
    carry(size.digits);
    const bool negative = size.digits[HSLAB_SUM_DIGITS - 1] < 0;
    for (size_t i = 0; negative && i < HSLAB_SUM_DIGITS; i++)
        size.digits[i] = -size.digits[i];
    carry(size.digits);

    /* The top three digits hold over 64 bits. Any lower bit only breaks a tie, as a final 1. */
    int top = HSLAB_SUM_DIGITS - 1;
    while (top > 2 && !size.digits[top])
        top--;
    __uint128_t head = 0;
    for (int i = top; i > top - 3; i--)
        head = head << DIGIT_BITS | (uint64_t)size.digits[i];
    for (int i = 0; i <= top - 3; i++)
        head |= size.digits[i] != 0;
    const double value = ldexp((double)head, DIGIT_BITS * (top - 2) + LOWEST_EXPONENT + shift);
    return negative ? -value : value;
}

double hslab_sum_value(const struct hslab_sum *sum)
{
    return rounded(sum, 0);
}

double hslab_sum_mean(const struct hslab_sum *sum, size_t count)
{
    const double total = rounded(sum, 0);
    return isinf(total) ? ldexp(rounded(sum, -64) / (double)count, 64) : total / (double)count;
}
