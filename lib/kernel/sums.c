#include "kernel/sums.h"

#include "kernel/fixed_point.h"

/* What to add to a bit's position in a struct hslab_sum, for its position here. */
#define LOW_BITS ((size_t)HSLAB_SUMS_LOW_DIGITS * DIGIT_BITS)

enum hslab_status hslab_allowance_take(struct hslab_allowance *allowance, size_t bytes,
                                       struct hslab_error *err)
{
    if (!allowance)
        return HSLAB_OK;
    if (bytes > allowance->bytes_left) {
        allowance->exceeded = true;
        return hslab_fail(err, "the sums need more than --memory");
    }
    allowance->bytes_left -= bytes;
    return HSLAB_OK;
}

static size_t stored_digits(const struct hslab_sums *sums)
{
    return sums->digits.end - sums->digits.begin;
}

/* The first word of a sum's row, which holds its specials. */
static int64_t *specials_of(const struct hslab_sums *sums, size_t which)
{
    return hslab_sums_row(sums, which);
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
    if (hslab_allowance_take(sums->allowance, bytes - old->words.bytes, err) ||
        hslab_reserve(sums->pool, &sums->words, bytes, err))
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

/* Add value times 2^exponent to one sum. */
static inline enum hslab_status add_double(struct hslab_sums *sums, size_t which, double value,
                                           int exponent, struct hslab_error *err)
{
    size_t position;
    const int64_t integer = to_fixed_point(value, &position);
    position += (size_t)((int)LOW_BITS + exponent);
    if (isfinite(value))
        return add_fixed_point(sums, which, position, integer, err);
    *specials_of(sums, which) |= special_bit(value);
    return HSLAB_OK;
}

/*
 * Scatter values for as long as they are 0, or normal numbers that fit the stored digits, and
 * return how many were. Nearly all are, so this is add_double() with every other case left out.
 */
static size_t scatter_fitting(struct hslab_sums *sums, const uint32_t *which, const double *values,
                              size_t n)
{
    if (sums->digits.begin < HSLAB_SUMS_LOW_DIGITS || sums->pending + n > CARRY_INTERVAL)
        return 0;

    /* The exponents of such numbers, as a double stores them, are span from lowest on. */
    const size_t lowest = (sums->digits.begin - HSLAB_SUMS_LOW_DIGITS) * DIGIT_BITS + 1;
    if (lowest >= EXPONENT_MASK)
        return 0;
    const size_t first_digits = stored_digits(sums) - DIGITS_PER_TERM + 1;
    const size_t span = hslab_min(first_digits * DIGIT_BITS, EXPONENT_MASK - lowest);
    const size_t width = hslab_sums_width(sums);
    int64_t *first_row = digits_of(sums, 0);

    size_t i = 0;
    for (; i < n; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        const size_t position = ((bits >> FRACTION_BITS) & EXPONENT_MASK) - lowest;
        if (__builtin_expect(position >= span, 0)) {
            if (values[i] == 0)
                continue;
            break;
        }
        const int64_t magnitude = (int64_t)((bits & FRACTION_MASK) | (FRACTION_MASK + 1));
        const int64_t integer = bits >> SIGN_BIT ? -magnitude : magnitude;
        add_at(first_row + which[i] * width + position / DIGIT_BITS, position, integer);
    }
    sums->pending += i;
    return i;
}

enum hslab_status hslab_sums_scatter(struct hslab_sums *sums, const uint32_t *which,
                                     const double *values, size_t n, struct hslab_error *err)
{
    size_t done = 0;
    while (done < n) {
        done += scatter_fitting(sums, which + done, values + done, n - done);
        if (done < n && add_double(sums, which[done], values[done], 0, err))
            return HSLAB_FAILED;
        done++;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_sums_scatter_scaled(struct hslab_sums *sums, const uint32_t *which,
                                            const double *values, const int *exponents, size_t n,
                                            struct hslab_error *err)
{
    for (size_t i = 0; i < n; i++) {
        if (add_double(sums, which[i], values[i], exponents[i], err))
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
            if (add_double(sums, which, terms[i], 0, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_sums_add_integer(struct hslab_sums *sums, size_t which, __int128_t value,
                                         struct hslab_error *err)
{
    /* Add the low digits one at a time, until the rest fits an int64. */
    size_t position = LOW_BITS + UNITS_POSITION;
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
    if (stored_digits(sums) > 0)
        memcpy(sum.digits + (sums->digits.begin - HSLAB_SUMS_LOW_DIGITS), digits_of(sums, which),
               stored_digits(sums) * sizeof *sum.digits);
    return sum;
}

double hslab_sums_value(const struct hslab_sums *sums, size_t which)
{
    if (*specials_of(sums, which) != 0)
        return special_value(*specials_of(sums, which));
    if (stored_digits(sums) == 0)
        return 0;
    const int lowest = (int)sums->digits.begin - HSLAB_SUMS_LOW_DIGITS;
    return round_digits(digits_of(sums, which), stored_digits(sums),
                        LOWEST_EXPONENT + DIGIT_BITS * lowest);
}

double hslab_sums_over(const struct hslab_sums *sums, size_t which, double divisor)
{
    const double total = hslab_sums_value(sums, which);
    if (!isinf(total))
        return total / divisor;
    const struct hslab_sum sum = hslab_sums_get(sums, which);
    return hslab_sum_over(&sum, divisor);
}

enum hslab_status hslab_sums_merge(struct hslab_sums *sums, const uint32_t *targets,
                                   const struct hslab_sums *other, size_t count,
                                   struct hslab_error *err)
{
    if (hslab_sums_reserve(sums, 0, other->digits, err))
        return HSLAB_FAILED;
    sums->pending = other->pending + 1;

    const size_t offset = stored_digits(other) > 0 ? other->digits.begin - sums->digits.begin : 0;
    for (size_t i = 0; i < count; i++) {
        const size_t target = targets ? targets[i] : i;
        *specials_of(sums, target) |= *specials_of(other, i);
        int64_t *out = digits_of(sums, target) + offset;
        const int64_t *in = digits_of(other, i);
        for (size_t d = 0; d < stored_digits(other); d++)
            out[d] += in[d];
    }
    return HSLAB_OK;
}

void hslab_sums_clear(struct hslab_sums *sums, size_t count)
{
    memset(sums->words.data, 0, count * hslab_sums_width(sums) * sizeof(int64_t));
    sums->pending = 0;
}
