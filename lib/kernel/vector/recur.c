/* A three-term recurrence whose values start far below the smallest double. */
#include "kernel/vector/vector.h"

#include <math.h>

#define CHAINS 4 /* independent recurrences, to hide the latency of a step */
#define NEGLIGIBLE 0x1p-90

/*
 * Advance chains vectors from index first. Returns whether any value has stopped being negligible.
 */
INLINE bool advance(double *tile, size_t stride, const struct hslab_recurrence *state,
                    const double *a, const double *b, size_t steps, size_t first, size_t chains)
{
    vector y[CHAINS], previous[CHAINS], current[CHAINS];
    mask plain[CHAINS], live = {0};
    UNROLL
    for (size_t c = 0; c < chains; c++) {
        const size_t i = first + c * WIDTH;
        y[c] = load(state->y + i);
        previous[c] = load(state->previous + i);
        current[c] = load(state->current + i);
        plain[c] = load(state->scale + i) == 0;
    }
    for (size_t k = 0; k < steps; k++) {
        const vector slope = splat(a[k]), offset = splat(b[k]);
        UNROLL
        for (size_t c = 0; c < chains; c++) {
            const vector next =
                multiply_add(multiply_add(slope, y[c], offset), current[c], -previous[c]);
            store(tile + k * stride + first + c * WIDTH, (vector)(plain[c] & (mask)current[c]));
            previous[c] = current[c];
            current[c] = next;
        }
    }
    UNROLL
    for (size_t c = 0; c < chains; c++) {
        const size_t i = first + c * WIDTH;
        /* Values only grow until they oscillate, and two in a row are never both near a zero. */
        const vector size = larger(magnitude(current[c]), magnitude(previous[c]));
        const mask grown = ~plain[c] & (size > ldexp(1, HSLAB_RECUR_SCALE - HSLAB_RECUR_FLOOR));
        const vector factor = choose(grown, splat(ldexp(1, -HSLAB_RECUR_SCALE)), splat(1));
        store(state->previous + i, previous[c] * factor);
        store(state->current + i, current[c] * factor);
        store(state->scale + i, load(state->scale + i) - choose(grown, splat(1), splat(0)));
        live |= plain[c] & (size > NEGLIGIBLE);
    }
    return any(live);
}

size_t KERNEL(recur)(double *tile, size_t stride, const struct hslab_recurrence *state,
                     const double *a, const double *b, size_t steps)
{
    size_t first_live = state->count;
    for (size_t i = 0; i < state->count;) {
        const bool full = i + CHAINS * WIDTH <= state->count;
        if (full ? advance(tile, stride, state, a, b, steps, i, CHAINS)
                 : advance(tile, stride, state, a, b, steps, i, HSLAB_LANES / WIDTH))
            first_live = hslab_min(first_live, i);
        i += full ? CHAINS * WIDTH : HSLAB_LANES;
    }
    return first_live;
}
