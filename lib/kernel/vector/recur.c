/*
 * A three-term recurrence, as for Legendre functions, whose values start far below the smallest
 * double. Such a value is stored multiplied by 2^(HSLAB_RECUR_SCALE * scale). Whenever the stored
 * number has grown large it is scaled down and its scale drops by 1, until the scale is 0.
 */
#include "kernel/vector/vector.h"

#include <math.h>

#define CHAINS 4 /* vectors that advance together, to hide the latency of a step */
#define NEGLIGIBLE 0x1p-60

/*
 * Take the steps for a number of vectors, given by chains, that start at y[first]. Returns whether
 * any of their values is no longer negligible.
 */
INLINE bool advance(double *tile, size_t stride, const struct hslab_recurrence *state,
                    const double *a, const double *b, size_t steps, size_t first, size_t chains)
{
    vector y[CHAINS];
    vector previous[CHAINS];
    vector current[CHAINS];
    mask unscaled[CHAINS]; /* the lanes whose scale is 0 */
    UNROLL
    for (size_t c = 0; c < chains; c++) {
        const size_t i = first + c * WIDTH;
        y[c] = load(state->y + i);
        previous[c] = load(state->previous + i);
        current[c] = load(state->current + i);
        unscaled[c] = load(state->scale + i) == 0;
    }

    for (size_t k = 0; k < steps; k++) {
        const vector slope = splat(a[k]);
        const vector offset = splat(b[k]);
        UNROLL
        for (size_t c = 0; c < chains; c++) {
            const vector coefficient = multiply_add(slope, y[c], offset);
            const vector next = multiply_add(coefficient, current[c], -previous[c]);
            const vector value_or_zero = (vector)(unscaled[c] & (mask)current[c]);
            store(tile + k * stride + first + c * WIDTH, value_or_zero);
            previous[c] = current[c];
            current[c] = next;
        }
    }

    /* Save the state, scaling down the lanes that have grown large. */
    mask significant = {0};
    UNROLL
    for (size_t c = 0; c < chains; c++) {
        const size_t i = first + c * WIDTH;
        /* Values only grow until they oscillate, and two in a row are never both near a zero. */
        const vector size = larger(magnitude(current[c]), magnitude(previous[c]));
        const mask grown = ~unscaled[c] & (size > ldexp(1, HSLAB_RECUR_SCALE - HSLAB_RECUR_FLOOR));
        const vector factor = choose(grown, splat(ldexp(1, -HSLAB_RECUR_SCALE)), splat(1));
        store(state->previous + i, previous[c] * factor);
        store(state->current + i, current[c] * factor);
        store(state->scale + i, load(state->scale + i) - choose(grown, splat(1), splat(0)));
        significant |= unscaled[c] & (size > NEGLIGIBLE);
    }
    return any(significant);
}

size_t KERNEL(recur)(double *tile, size_t stride, const struct hslab_recurrence *state,
                     const double *a, const double *b, size_t steps)
{
    size_t first_significant = state->count;
    size_t i = 0;
    while (i < state->count) {
        /* Take CHAINS vectors at a time, and what is left over HSLAB_LANES values at a time. */
        const bool full = i + CHAINS * WIDTH <= state->count;
        bool significant;
        if (full)
            significant = advance(tile, stride, state, a, b, steps, i, CHAINS);
        else
            significant = advance(tile, stride, state, a, b, steps, i, HSLAB_LANES / WIDTH);
        if (significant)
            first_significant = hslab_min(first_significant, i);
        i += full ? CHAINS * WIDTH : HSLAB_LANES;
    }
    return first_significant;
}
