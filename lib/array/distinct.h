/* Lists of distinct numbers or texts in ascending order, from which the axes of arrays are made. */
#pragma once

#include "array/axis.h"

/* Sort values of a type, none of them NaN, and keep one of each. Returns how many are left. */
size_t hslab_sort_distinct(void *values, size_t count, struct hslab_type type);

/*
 * The index of a value on an axis whose coordinates are such a list, or axis->count if it has none.
 * The search is quickest if the value is at the index guess, or at the next.
 */
size_t hslab_find_coordinate(const struct hslab_axis *axis, const void *value, size_t guess);
