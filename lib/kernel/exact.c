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
static double round_scaled(struct hslab_sum sum, int shift)
{
    if (sum.specials != 0)
        return special_value(sum.specials);
    const bool negative = make_absolute(sum.digits, HSLAB_SUM_DIGITS);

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
