/*
 * Means, extremes and integrals of an array along one of its axes. Missing values are left out.
 *
 * Threads decode a stretch of the axis together, and then share the cells of the result. Each cell
 * takes its terms in the order of the axis, so the bits depend on neither threads nor ranks.
 */
#pragma once

#include "array/array.h"

enum hslab_reduction_kind {
    HSLAB_REDUCE_INTEGRAL,
    HSLAB_REDUCE_MEAN,
    HSLAB_REDUCE_MIN,
    HSLAB_REDUCE_MAX
};

struct hslab_reduction {
    enum hslab_reduction_kind kind;
    const char *axis;   /* its name, or NULL for the third of three */
    const char *weight; /* the text of --weight, which makes any kind a mean, or NULL */
};

/*
 * Return an array that lacks the axis, and has a field for each chosen column of the input's table.
 * Values are computed when they are read. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_array_reduce(
    struct hslab_pool *pool, struct hslab_ndarray **result, const struct hslab_world *world,
    struct hslab_ndarray *array, const struct hslab_reduction *how, struct hslab_error *err);
