/*
 * Which gang computes which pairs of sets. At step d, gang g pairs its sets with those of gang
 * g - d (mod G): at step 0, with its own. With G even, only the lower half takes the last step,
 * G / 2, so that each pair is computed once.
 */
#pragma once

#include "base/pool.h"

struct hslab_pair {
    size_t first, second; /* first <= second */
};

/* The place of a pair of count sets in the order (0,0), (0,1) ... (1,1) ... */
static inline size_t hslab_pair_number(struct hslab_pair pair, size_t count)
{
    return pair.first * (2 * count - pair.first - 1) / 2 + pair.second;
}

static inline size_t hslab_schedule_steps(size_t gangs)
{
    return gangs / 2 + 1;
}

/* Whether a gang has a visitor at a step, and which. */
static inline bool hslab_visitor(size_t gangs, size_t gang, size_t step, size_t *visitor)
{
    *visitor = (gang + gangs - step) % gangs;
    return 2 * step < gangs || gang < step;
}

/*
 * A gang's pairs, step by step, and within a step by its own set and then the visiting one. Gang g
 * holds the sets from first_set[g] to first_set[g + 1].
 */
HSLAB_NODISCARD enum hslab_status hslab_schedule(struct hslab_pool *pool, struct hslab_pair **pairs,
                                                 size_t *count, const size_t *first_set,
                                                 size_t gangs, size_t gang,
                                                 struct hslab_error *err);
