#include "kernel/device/diffuse.h"

#include "kernel/device/target.h"

void hslab_device_fill_wall(hslab_device device, double *values, struct hslab_wall wall)
{
    const ptrdiff_t count = wall.counts[0] * wall.counts[1];
    HSLAB_DEVICE_LOOP(device, values)
    for (ptrdiff_t i = 0; i < count; i++)
        hslab_fill_wall_cell(values, wall, i / wall.counts[1], i % wall.counts[1]);
}

/*
 * a * b, rounded. gcc's code for NVIDIA's GPUs lets the driver fuse a plain product with a sum that
 * follows it, whatever -ffp-contract says. Adding -0 changes no product, not even a zero.
 */
static inline double rounded_product(double a, double b)
{
    return __builtin_fma(a, b, -0.0);
}

/*
 * The tile is swept as one long row, from its first whole plane to its last, so that neighbouring
 * threads always read neighbouring values. That also updates ghost cells, which does no harm.
 */
void hslab_device_diffuse(hslab_device device, double *out, const double *in,
                          const ptrdiff_t *steps, size_t dimensions, double alpha, size_t count)
{
    const ptrdiff_t x = steps[0];
    const ptrdiff_t y = dimensions > 1 ? steps[1] : 0;
    const ptrdiff_t z = dimensions > 2 ? steps[2] : 0;
    const size_t plane = hslab_max((size_t)x, hslab_max((size_t)y, (size_t)z));

    HSLAB_DEVICE_LOOP(device, out, in)
    for (size_t i = plane; i < count - plane; i++) {
        const double *u = in + i;
        double sum = u[-x] - 2 * u[0] + u[x];
        if (dimensions > 1)
            sum += u[-y] - 2 * u[0] + u[y];
        if (dimensions > 2)
            sum += u[-z] - 2 * u[0] + u[z];
        out[i] = u[0] + rounded_product(alpha, sum);
    }
}
