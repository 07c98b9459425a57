/* Distances by the nearest image. Every search and every column of near uses just these. */
#pragma once

#include "table/positions.h"

struct hslab_space {
    size_t dimensions;
    double low[3];
    double period[3]; /* infinite along an axis that does not wrap, or is not used */
};

static inline struct hslab_space hslab_space_of(const struct hslab_positions *positions)
{
    struct hslab_space space = {.dimensions = positions->dimensions};
    for (size_t axis = 0; axis < 3; axis++) {
        const bool wraps = axis < space.dimensions && positions->table->period[axis] > 0;
        space.low[axis] = wraps ? positions->table->box_low[axis] : 0;
        space.period[axis] = wraps ? positions->table->period[axis] : INFINITY;
    }
    return space;
}

/* Move n points into the box. The other functions here take only such points. */
static inline void hslab_space_wrap(const struct hslab_table *table,
                                    const struct hslab_space *space, double (*points)[3], size_t n)
{
    for (size_t axis = 0; axis < 3; axis++) {
        if (isinf(space->period[axis]))
            continue;
        const double low = space->low[axis];
        const double high = low + space->period[axis];
        for (size_t i = 0; i < n; i++) {
            if (points[i][axis] < low || points[i][axis] >= high)
                points[i][axis] = hslab_wrap_into_box(table, axis, points[i][axis]);
        }
    }
}

/* Along one axis, the step from a centre to the nearest image of x. */
static inline double hslab_offset_along(double x, double centre, double period)
{
    const double direct = x - centre;
    if (fabs(direct) > period / 2)
        return direct - copysign(period, direct);
    return direct;
}

/* The size of that step, to the bit, with no branch. */
static inline double hslab_distance_along(double x, double centre, double period)
{
    const double direct = fabs(x - centre);
    const double around = period - direct;
    return around < direct ? around : direct;
}

static inline double hslab_squared_distance(const struct hslab_space *space, const double *x,
                                            const double *centre)
{
    const double dx = hslab_distance_along(x[0], centre[0], space->period[0]);
    const double dy = hslab_distance_along(x[1], centre[1], space->period[1]);
    const double dz = hslab_distance_along(x[2], centre[2], space->period[2]);
    return dx * dx + dy * dy + dz * dz;
}

/* Along one axis, the least distance of anything in [low, high] from a centre. */
static inline double hslab_gap_along(double low, double high, double centre, double period)
{
    const double below = low - centre;
    const double above = centre - high;
    const double direct = below > above ? below : above;
    const double around = period + (below < above ? below : above);
    const double gap = around < direct ? around : direct;
    return gap > 0 ? gap : 0;
}

/* No point in a box has a lower squared distance from a centre than this, even after rounding. */
static inline double hslab_squared_gap(const struct hslab_space *space,
                                       const struct hslab_bounds *box, const double *centre)
{
    double sum = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        const double gap =
            hslab_gap_along(box->low[axis], box->high[axis], centre[axis], space->period[axis]);
        sum += gap * gap;
    }
    return sum;
}
