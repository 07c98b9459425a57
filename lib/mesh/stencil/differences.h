/*
 * Finite differences along one axis, from where a field's values sit to the centres of its cells.
 * On an uneven axis they are those of the parabola through three values, as in numpy.gradient.
 */
#pragma once

#include "mesh/mesh.h"

enum hslab_derivative_order { HSLAB_FIRST_DERIVATIVE, HSLAB_SECOND_DERIVATIVE };

/* A derivative at a value, as weights of how much its two neighbours exceed it. */
struct hslab_difference {
    double below, above;
};

/*
 * The derivative at the value with some index along an axis. But the first derivative across a
 * field's own faces is at the centre of the cell.
 */
struct hslab_difference hslab_difference_at(const struct hslab_mesh *mesh,
                                            const struct hslab_field *field, size_t level,
                                            size_t axis, int64_t index,
                                            enum hslab_derivative_order order);

/* The neighbours of *value are step values before and after it. One with no weight is not read. */
static inline double hslab_apply_difference(struct hslab_difference difference, const double *value,
                                            int64_t step)
{
    const double upper = difference.above * (value[step] - *value);
    return difference.below == 0 ? upper : upper + difference.below * (value[-step] - *value);
}

/* The derivative of one field along one axis, times a sign of 1 or -1. */
struct hslab_difference_term {
    const struct hslab_mesh *mesh;
    const struct hslab_field *field;
    size_t level, axis;
    enum hslab_derivative_order order;
    double sign;
};

/* Add a term to a patch of sums. values are doubles, as surroundings.h gives them for its box. */
HSLAB_NODISCARD enum hslab_status hslab_add_differences(const struct hslab_patch *sums,
                                                        const struct hslab_patch *values,
                                                        const struct hslab_difference_term *term,
                                                        struct hslab_error *err);
