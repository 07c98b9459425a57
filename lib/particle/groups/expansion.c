/*
 * Plummer's potential is Newton's with the masses moved along a fourth axis by the softening
 * length. So it has the usual series in Legendre polynomials, none of which exceeds 1.
 */
#include "particle/groups/expansion.h"

#include <math.h>

struct hslab_expansion hslab_expand_depth(const double *points, const double *masses, size_t n,
                                          double softening, const double *centre)
{
    struct hslab_expansion sum = {.centre = {centre[0], centre[1], centre[2]},
                                  .softening = softening};
    for (size_t i = 0; i < n; i++) {
        const double *x = points + 3 * i;
        const double r[3] = {x[0] - centre[0], x[1] - centre[1], x[2] - centre[2]};
        const double inverse_square =
            1 / (r[0] * r[0] + r[1] * r[1] + r[2] * r[2] + softening * softening);
        const double depth = masses[i] * sqrt(inverse_square);
        const double pull = depth * inverse_square;

        sum.depth += depth;
        sum.remainder += masses[i] * inverse_square * inverse_square;
        for (size_t a = 0; a < 3; a++) {
            sum.slope[a] += pull * r[a];
            sum.curvature[a][a] -= pull / 2;
            for (size_t b = 0; b < 3; b++)
                sum.curvature[a][b] += 1.5 * pull * inverse_square * r[a] * r[b];
        }
    }
    return sum;
}

double hslab_expanded_depth(const struct hslab_expansion *expansion, const double *x, double *error)
{
    double offset[3];
    for (size_t a = 0; a < 3; a++)
        offset[a] = x[a] - expansion->centre[a];
    const double distance =
        sqrt(offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2]);

    /* Each further term is at most this ratio of the bound on the one before. */
    const double ratio = distance / expansion->softening;
    *error = INFINITY;
    if (ratio < 1)
        *error = expansion->remainder * distance * distance * distance / (1 - ratio);

    double change = 0;
    for (size_t a = 0; a < 3; a++) {
        change += expansion->slope[a] * offset[a];
        for (size_t b = 0; b < 3; b++)
            change += expansion->curvature[a][b] * offset[a] * offset[b];
    }
    return expansion->depth + change;
}
