#include "kernel/exact.h"

#include "kernel/fixed_point.h"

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

/* The sum times 2^shift, rounded to the nearest double. */
static double round_scaled(const struct hslab_sum *sum, int shift)
{
    if (sum->specials != 0)
        return special_value(sum->specials);
    return round_digits(sum->digits, HSLAB_SUM_DIGITS, LOWEST_EXPONENT + shift);
}

double hslab_sum_value(const struct hslab_sum *sum)
{
    return round_scaled(sum, 0);
}

double hslab_sum_over(const struct hslab_sum *sum, double divisor)
{
    const double total = round_scaled(sum, 0);
    if (!isinf(total))
        return total / divisor;

    /* The total may have overflowed, so divide a smaller number and scale the quotient back up. */
    const int shift = 64;
    return ldexp(round_scaled(sum, -shift) / divisor, shift);
}

__int128_t hslab_sum_integer(const struct hslab_sum *sum)
{
    const size_t units_digit = UNITS_POSITION / DIGIT_BITS;
    const size_t fraction_bits = UNITS_POSITION % DIGIT_BITS; /* in that digit, worth less than 1 */
    struct hslab_sum absolute = *sum;
    const bool negative = make_absolute(absolute.digits, HSLAB_SUM_DIGITS);

    /* Take the four digits above the units digit, and then the whole part of the units digit. */
    __uint128_t value = 0;
    for (size_t i = units_digit + 4; i > units_digit; i--)
        value = (value << DIGIT_BITS) | (uint64_t)absolute.digits[i];
    value <<= DIGIT_BITS - fraction_bits;
    value |= (uint64_t)absolute.digits[units_digit] >> fraction_bits;
    return (__int128_t)(negative ? -value : value);
}

void hslab_sum_merge(struct hslab_sum *sum, const struct hslab_sum *other)
{
    sum->specials |= other->specials;
    for (size_t i = 0; i < HSLAB_SUM_DIGITS; i++)
        sum->digits[i] += other->digits[i];
    carry(sum->digits, HSLAB_SUM_DIGITS);
}
