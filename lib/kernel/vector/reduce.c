/* Exact partial sums, and extremes. */
#include "kernel/vector/vector.h"

#include <math.h>

#define CHAINS 4 /* independent accumulators, to hide the latency of addition */
#define STEP (CHAINS * WIDTH)
#define HEADROOM 11 /* bits above the largest value that a sum of HSLAB_SPLIT_VALUES needs */

static double largest_lane(const vector *v)
{
    double top = -INFINITY;
    for (size_t c = 0; c < CHAINS; c++)
        for (size_t i = 0; i < WIDTH; i++)
            top = v[c][i] > top ? v[c][i] : top;
    return top;
}

/* The largest magnitude, ignoring NaN. */
static double largest(const double *values, size_t n)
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
 * Adding and removing a large constant rounds a value to a multiple of the constant's last bit.
 * Such multiples add without error, and what the rounding left out is exact too (Rump, Ogita and
 * Oishi's extraction). Returns their sum, and updates *top to the largest remainder.
 */
static double extract(double *rest, const double *values, size_t n, double *top)
{
    const vector constant = splat(ldexp(1.5, ilogb(*top) + 1 + HEADROOM));
    vector sum[CHAINS] = {0}, left[CHAINS] = {0};
    for (size_t i = 0; i < n; i += STEP) {
        UNROLL
        for (size_t c = 0; c < CHAINS; c++) {
            const vector x = load(values + i + c * WIDTH), high = (x + constant) - constant;
            sum[c] += high;
            left[c] = larger(magnitude(x - high), left[c]);
            store(rest + i + c * WIDTH, x - high);
        }
    }
    *top = largest_lane(left);
    double total = 0;
    for (size_t c = 0; c < CHAINS; c++)
        for (size_t i = 0; i < WIDTH; i++)
            total += sum[c][i];
    return total;
}

bool KERNEL(split_sum)(double *parts, size_t *count, const double *values, size_t n)
{
    _Alignas(vector) double rest[HSLAB_SPLIT_VALUES];
    if (n % STEP) {
        memcpy(rest, values, n * sizeof *rest);
        while (n % STEP)
            rest[n++] = 0;
        values = rest;
    }
    /* One pass is always made: it is what turns a NaN among zeros into a NaN part. */
    double top = fmax(largest(values, n), 0x1p-1000);
    if (top > 0x1p1000)
        return false;
    for (*count = 0; top > 0; values = rest)
        parts[(*count)++] = extract(rest, values, n, &top);
    return !isnan(parts[0]);
}

bool KERNEL(extremes)(double *low, double *high, const double *values, size_t n)
{
    vector bottom[CHAINS], top[CHAINS]; /* bottom holds negated values */
    mask invalid = {0};
    for (size_t c = 0; c < CHAINS; c++) {
        bottom[c] = splat(-*low);
        top[c] = splat(*high);
    }
    size_t i = 0;
    for (; i + STEP <= n; i += STEP) {
        UNROLL
        for (size_t c = 0; c < CHAINS; c++) {
            const vector x = load(values + i + c * WIDTH);
            bottom[c] = larger(-x, bottom[c]);
            top[c] = larger(x, top[c]);
            invalid |= ~(magnitude(x) >= 0);
        }
    }
    *low = -largest_lane(bottom);
    *high = largest_lane(top);
    bool nan = any(invalid);
    for (; i < n; i++) {
        *low = values[i] < *low ? values[i] : *low;
        *high = values[i] > *high ? values[i] : *high;
        nan |= isnan(values[i]) != 0;
    }
    return nan;
}
