/*
 * A median or a quantile, as numpy takes it by default: on the straight line between the two values
 * that lie on either side of its place in ascending order.
 */
#pragma once

#include "table/reduce/aggregate.h"

struct hslab_quantile_place {
    size_t below, above; /* the places of those values, from 0; they may be the same */
    double fraction;     /* of the way from the one to the other */
};

/* Where an aggregate that is a median or a quantile lies among n values. n is not 0. */
struct hslab_quantile_place hslab_quantile_place(const struct hslab_aggregate *aggregate, size_t n);

/* The aggregate's value, from the values at those two places. */
double hslab_quantile_value(const struct hslab_aggregate *aggregate, long double below,
                            long double above, double fraction);
