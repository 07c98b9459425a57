/* Whether two sets of points come within some distance of each other. */
#pragma once

#include "base/pool.h"

struct hslab_point {
    double x[3];  /* 0 along an unused axis */
    uint64_t row; /* of the table that it came from */
};

/*
 * Whether the squared distance between some point of a and some point of b is at most link_squared.
 * This may reorder the points within each set.
 */
bool hslab_sets_touch(struct hslab_point *a, size_t a_count, struct hslab_point *b, size_t b_count,
                      double link_squared);
