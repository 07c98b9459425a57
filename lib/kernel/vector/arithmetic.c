/*
 * Arithmetic on arrays: plain loops, which the compiler vectorises for each target. A branch would
 * stop it, so these loops combine conditions with & and |, not with && and ||.
 */
#include "kernel/vector/vector.h"

#include <math.h>

/* A case of the switch in operate(): a loop that sets every out[i] to an expression in i. */
#define EACH(operation, value)         \
    case operation:                    \
        for (size_t i = 0; i < n; i++) \
            out[i] = (value);          \
        break

void KERNEL(operate)(enum hslab_operator operation, double *restrict out, const double *const *in,
                     size_t n)
{
    const double *a = in[0];
    const double *b = in[1];
    const double *c = in[2];
    switch (operation) {
        EACH(HSLAB_ADD, a[i] + b[i]);
        EACH(HSLAB_SUBTRACT, a[i] - b[i]);
        EACH(HSLAB_MULTIPLY, a[i] * b[i]);
        EACH(HSLAB_DIVIDE, a[i] / b[i]);
        EACH(HSLAB_NEGATE, -a[i]);
        EACH(HSLAB_ABSOLUTE, fabs(a[i]));
        EACH(HSLAB_ROOT, sqrt(a[i]));
        EACH(HSLAB_SMALLER, ((a[i] < b[i]) | (isnan(a[i]) != 0)) ? a[i] : b[i]);
        EACH(HSLAB_LARGER, ((a[i] > b[i]) | (isnan(a[i]) != 0)) ? a[i] : b[i]);
        EACH(HSLAB_BELOW, a[i] < b[i] ? 1.0 : 0.0);
        EACH(HSLAB_AT_MOST, a[i] <= b[i] ? 1.0 : 0.0);
        EACH(HSLAB_EQUAL, a[i] == b[i] ? 1.0 : 0.0);
        EACH(HSLAB_UNEQUAL, a[i] != b[i] ? 1.0 : 0.0);
        EACH(HSLAB_BOTH, ((a[i] != 0) & (b[i] != 0)) ? 1.0 : 0.0);
        EACH(HSLAB_EITHER, ((a[i] != 0) | (b[i] != 0)) ? 1.0 : 0.0);
        EACH(HSLAB_NOT, a[i] == 0 ? 1.0 : 0.0);
        EACH(HSLAB_CHOOSE, a[i] != 0 ? b[i] : c[i]);
        EACH(HSLAB_PRODUCT_ERROR, fma(a[i], b[i], -(a[i] * b[i])));
    }
}

void KERNEL(distances)(double *restrict out, const double *squares, double first, double second,
                       size_t n)
{
    for (size_t i = 0; i < n; i++)
        out[i] = sqrt(squares[i] + first + second);
}

void KERNEL(exceed)(uint64_t *bits, const double *values, double limit, size_t n)
{
    for (size_t first = 0; first < n; first += 64) {
        const size_t count = hslab_min(n - first, 64);
        uint64_t word = 0;
#pragma omp simd reduction(| : word)
        for (size_t i = 0; i < count; i++)
            word |= (uint64_t)(values[first + i] > limit) << i;
        bits[first / 64] = word;
    }
}
