/* Reductions of arrays of doubles: exact partial sums, and the least and greatest values. */
#include "kernel/vector/vector.h"

#include <math.h>

#define CHAINS 4              /* independent accumulators, to hide the latency of addition */
#define STEP (CHAINS * WIDTH) /* values that one pass of a loop takes */
#define HEADROOM 11 /* bits above the largest value that a sum of HSLAB_SPLIT_VALUES needs */

/* The largest number in CHAINS vectors. */
static double largest_lane(const vector *v)
{
    double top = -INFINITY;
    for (size_t c = 0; c < CHAINS; c++)
        for (size_t i = 0; i < WIDTH; i++)
            top = v[c][i] > top ? v[c][i] : top;
    return top;
}

/* The largest absolute value, ignoring NaN. n is a multiple of STEP. */
static double largest_magnitude(const double *values, size_t n)
{
    vector top[CHAINS] = {0};
    for (size_t i = 0; i < n; i += STEP) {
        UNROLL
        for (size_t c = 0; c < CHAINS; c++)
            top[c] = larger(magnitude(load(values + i + c * WIDTH)), top[c]);
    }
    return largest_lane(top);
}

/*
 * Split each value into a high part and a remainder, by Rump, Ogita and Oishi's extraction. Adding
 * and then subtracting a large constant rounds a value to a multiple of the constant's last bit.
 * Those multiples add up without error, and the remainders are exact too.
 *
 * Returns the sum of the high parts. *top is the largest magnitude among the values on entry, and
 * among the remainders on return. remainders may be the same array as values.
 */
static double extract(double *remainders, const double *values, size_t n, double *top)
{
    const vector constant = splat(ldexp(1.5, ilogb(*top) + 1 + HEADROOM));
    vector sum[CHAINS] = {0};
    vector largest_remainder[CHAINS] = {0};
    for (size_t i = 0; i < n; i += STEP) {
        UNROLL
        for (size_t c = 0; c < CHAINS; c++) {
            const vector x = load(values + i + c * WIDTH);
            const vector high = (x + constant) - constant;
            sum[c] += high;
            largest_remainder[c] = larger(magnitude(x - high), largest_remainder[c]);
            store(remainders + i + c * WIDTH, x - high);
        }
    }
    *top = largest_lane(largest_remainder);

    double total = 0;
    for (size_t c = 0; c < CHAINS; c++)
        for (size_t i = 0; i < WIDTH; i++)
            total += sum[c][i];
    return total;
}

bool KERNEL(split_sum)(double *parts, size_t *count, const double *values, size_t n)
{
    _Alignas(vector) double remainders[HSLAB_SPLIT_VALUES];
    if (n % STEP != 0) {
        /* Work on a copy that is padded with zeros to a whole number of steps. */
        memcpy(remainders, values, n * sizeof *remainders);
        while (n % STEP != 0)
            remainders[n++] = 0;
        values = remainders;
    }

    /* Keeping top above 0 forces one pass, which turns a NaN among zeros into a NaN part. */
    double top = fmax(largest_magnitude(values, n), 0x1p-1000);
    if (top > 0x1p1000)
        return false; /* the constant in extract() would overflow */

    /* Each pass takes the high bits of what the pass before it left, until nothing is left. */
    *count = 0;
    while (top > 0) {
        parts[*count] = extract(remainders, values, n, &top);
        *count += 1;
        values = remainders;
    }
    return !isnan(parts[0]);
}

bool KERNEL(extremes)(double *low, double *high, const double *values, size_t n)
{
    /* The least value is found as the largest of the negated values. */
    vector negated_low[CHAINS];
    vector top[CHAINS];
    mask nan_lanes = {0};
    for (size_t c = 0; c < CHAINS; c++) {
        negated_low[c] = splat(-*low);
        top[c] = splat(*high);
    }

    size_t i = 0;
    for (; i + STEP <= n; i += STEP) {
        UNROLL
        for (size_t c = 0; c < CHAINS; c++) {
            const vector x = load(values + i + c * WIDTH);
            negated_low[c] = larger(-x, negated_low[c]);
            top[c] = larger(x, top[c]);
            nan_lanes |= ~(magnitude(x) >= 0); /* only NaN fails this comparison */
        }
    }
    *low = -largest_lane(negated_low);
    *high = largest_lane(top);
    bool has_nan = any(nan_lanes);

    /* The last values, which do not fill a step. */
    for (; i < n; i++) {
        *low = values[i] < *low ? values[i] : *low;
        *high = values[i] > *high ? values[i] : *high;
        has_nan |= isnan(values[i]) != 0;
    }
    return has_nan;
}

bool KERNEL(moderate)(const double *values, size_t n, double limit)
{
    const double least = 1 / limit;
    mask outside = {0};
    size_t i = 0;
    for (; i + WIDTH <= n; i += WIDTH) {
        const vector size = magnitude(load(values + i));
        outside |= (size > limit) | ((size < least) & (size > 0));
    }

    for (; i < n; i++) {
        const double size = fabs(values[i]);
        if (size > limit || (size < least && size > 0))
            return false;
    }
    return !any(outside);
}
