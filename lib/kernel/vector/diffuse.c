#include "kernel/vector/vector.h"

INLINE void sweep(double *out, const double *in, const ptrdiff_t *steps, size_t dimensions,
                  double alpha, size_t n)
{
    const ptrdiff_t x = steps[0], y = steps[1], z = steps[2];
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        const double *u = in + i;
        double sum = u[-x] - 2 * *u + u[x];
        if (dimensions > 1)
            sum += u[-y] - 2 * *u + u[y];
        if (dimensions > 2)
            sum += u[-z] - 2 * *u + u[z];
        out[i] = *u + alpha * sum;
    }
}

void KERNEL(diffuse)(double *out, const double *in, const ptrdiff_t *steps, size_t dimensions,
                     double alpha, size_t n)
{
    if (dimensions == 3)
        sweep(out, in, steps, 3, alpha, n);
    else if (dimensions == 2)
        sweep(out, in, steps, 2, alpha, n);
    else
        sweep(out, in, steps, 1, alpha, n);
}
