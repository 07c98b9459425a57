/* Plummer's potential, of points and of clumps to second order. */
#include <math.h>

#include "kernel/vector/vector.h"

INLINE void add_source(double *restrict sums, const struct hslab_targets *t,
                       struct hslab_source_mass s, bool extended)
{
    const double *q = s.moments, trace = q[0] + q[1] + q[2];
#pragma omp simd
    for (size_t i = 0; i < HSLAB_TARGETS; i++) {
        const double x = t->x[0][i] - s.x[0], y = t->x[1][i] - s.x[1], z = t->x[2][i] - s.x[2];
        const double square = x * x + y * y + z * z + t->softening, inverse = 1 / sqrt(square);
        const double form = x * (q[0] * x + 2 * (q[3] * y + q[4] * z)) +
                            y * (q[1] * y + 2 * q[5] * z) + q[2] * z * z;
        const double second = inverse * inverse * (1.5 * form * inverse * inverse - 0.5 * trace);
        const double depth = (extended ? s.mass + second : s.mass) * inverse;
        sums[i] += ((square > 0) & (t->self[i] != s.id)) ? depth : 0;
    }
}

void KERNEL(attract)(double *sums, const struct hslab_targets *targets,
                     const struct hslab_source_mass *sources, size_t n, bool extended)
{
    for (size_t k = 0; extended && k < n; k++)
        add_source(sums, targets, sources[k], true);
    for (size_t k = 0; !extended && k < n; k++)
        add_source(sums, targets, sources[k], false);
}
