/* One explicit step of the diffusion equation, along a row of cells. */
#include "kernel/vector/vector.h"

/* Each caller passes a constant for dimensions, so the loop has no tests left in it. */
INLINE void sweep(double *out, const double *in, const ptrdiff_t *steps, size_t dimensions,
                  double alpha, size_t n)
{
    const ptrdiff_t x = steps[0];
    const ptrdiff_t y = steps[1];
    const ptrdiff_t z = steps[2];
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        const double *u = in + i;
        double sum = u[-x] - 2 * u[0] + u[x];
        if (dimensions > 1)
            sum += u[-y] - 2 * u[0] + u[y];
        if (dimensions > 2)
            sum += u[-z] - 2 * u[0] + u[z];
        out[i] = u[0] + alpha * sum;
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
