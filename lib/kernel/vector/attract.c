/*
 * The depth of Plummer's softened potential, mass / sqrt(r^2 + softening^2). For a clump of
 * particles, the second-order term of the expansion about its centre of mass is added.
 */
#include <math.h>

#include "kernel/vector/vector.h"

/* The order of a source's second moments. */
enum { XX, YY, ZZ, XY, XZ, YZ };

INLINE void add_source(double *restrict sums, const struct hslab_targets *targets,
                       struct hslab_source_mass source, bool extended)
{
    const double *q = source.moments;
    const double trace = q[XX] + q[YY] + q[ZZ];
#pragma omp simd
    for (size_t i = 0; i < HSLAB_TARGETS; i++) {
        const double x = targets->x[0][i] - source.x[0];
        const double y = targets->x[1][i] - source.x[1];
        const double z = targets->x[2][i] - source.x[2];
        const double square = x * x + y * y + z * z + targets->softening;
        const double inverse = 1 / sqrt(square);

        /* The quadratic form of the moments in (x, y, z). It is compiled out unless extended. */
        const double form = x * (q[XX] * x + 2 * (q[XY] * y + q[XZ] * z)) +
                            y * (q[YY] * y + 2 * q[YZ] * z) + q[ZZ] * z * z;
        const double second_order =
            inverse * inverse * (1.5 * form * inverse * inverse - 0.5 * trace);
        const double depth = (extended ? source.mass + second_order : source.mass) * inverse;

        /* A target does not attract itself. Using & here keeps the loop free of branches. */
        sums[i] += ((square > 0) & (targets->self[i] != source.id)) ? depth : 0;
    }
}

void KERNEL(attract)(double *sums, const struct hslab_targets *targets,
                     const struct hslab_source_mass *sources, size_t n, bool extended)
{
    if (extended) {
        for (size_t k = 0; k < n; k++)
            add_source(sums, targets, sources[k], true);
    } else {
        for (size_t k = 0; k < n; k++)
            add_source(sums, targets, sources[k], false);
    }
}
