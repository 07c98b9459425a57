/* Round dates along an axis of time. */
#pragma once

#include "array/calendar.h"

/* A step of so many years, months, days, hours, minutes or seconds. */
struct hslab_date_step {
    size_t part; /* HSLAB_YEAR to HSLAB_SECOND */
    int32_t multiple;
    double seconds; /* about how long it is, at the least */
};

/* The round steps in rising order, for i from 0 up. */
struct hslab_date_step hslab_round_date_step(size_t i);

/* The first coordinate above low at which a step starts, or NaN if there is none up to high. */
double hslab_next_round_date(const struct hslab_clock *clock, struct hslab_date_step step,
                             double low, double high);

/* A date, down to the part that a step counts. NULL on failure. */
HSLAB_NODISCARD const char *hslab_date_label(struct hslab_pool *pool,
                                             const struct hslab_clock *clock,
                                             struct hslab_date_step step, double coordinate,
                                             struct hslab_error *err);
