/* The dates along an axis of time, which give the fields year, month and day. */
#pragma once

#include "array/axis.h"
#include "array/calendar.h"
#include "table/table.h"

#define HSLAB_DATE_FIELDS 3

/* The axis that gives dates: the one called time, or else the only one with such a unit. Or NULL.
 */
const struct hslab_axis *hslab_time_axis(const struct hslab_axis *axes, size_t count);

/* The date of a coordinate of an axis that has a clock. Returns false if it has none. */
bool hslab_axis_date(const struct hslab_axis *axis, const struct hslab_clock *clock, size_t index,
                     struct hslab_date *date);

/*
 * Describe the fields year, month and day, and give each its int32 value for each index of an axis
 * of time. If the axis's unit or calendar gives no dates, they get a conflict and no values.
 */
HSLAB_NODISCARD enum hslab_status hslab_date_fields(struct hslab_pool *pool,
                                                    const struct hslab_axis *time,
                                                    struct hslab_column *fields, int32_t **values,
                                                    struct hslab_error *err);

/* A coordinate as people know it: a date, a number or text. NULL on failure. */
HSLAB_NODISCARD const char *hslab_coordinate_text(struct hslab_pool *pool,
                                                  const struct hslab_axis *axis, size_t index,
                                                  struct hslab_error *err);
