/*
 * Time as the CF conventions have it. A coordinate counts units since an epoch, as in "days since
 * 1850-01-01", and a calendar says how long the months and the years are.
 */
#pragma once

#include "io/meaning.h"

enum hslab_calendar {
    HSLAB_STANDARD, /* Julian up to 4 October 1582, and Gregorian from the next day, the 15th */
    HSLAB_PROLEPTIC_GREGORIAN,
    HSLAB_JULIAN,
    HSLAB_NO_LEAP,
    HSLAB_ALL_LEAP,
    HSLAB_360_DAY
};

enum {
    HSLAB_YEAR,
    HSLAB_MONTH,
    HSLAB_DAY,
    HSLAB_HOUR,
    HSLAB_MINUTE,
    HSLAB_SECOND,
    HSLAB_MICROSECOND,
    HSLAB_DATE_PARTS
};

/* A date and time, or with fewer parts a span of time: 2000-06 is all of that June. */
struct hslab_date {
    int32_t parts[HSLAB_DATE_PARTS];
    size_t count;
};

/* What the numbers of a time coordinate mean. */
struct hslab_clock {
    enum hslab_calendar calendar;
    double unit;         /* in seconds */
    int64_t epoch_day;   /* the calendars of the real world number the days alike */
    double epoch_second; /* from the start of that day, in UTC */
};

/* Whether a unit has the form "UNITS since DATE". */
bool hslab_is_time(const struct hslab_meaning *meaning);

/* Make the clock for a meaning that is a time. Fails if that gives no dates. */
HSLAB_NODISCARD enum hslab_status hslab_clock_start(struct hslab_clock *clock,
                                                    const struct hslab_meaning *meaning,
                                                    struct hslab_error *err);

/*
 * Find the date of a coordinate, which was stored in a type. One that is within that type's
 * rounding of a whole second is taken as that second. Returns false if it is NaN or too far from
 * the epoch.
 */
bool hslab_clock_date(const struct hslab_clock *clock, double coordinate, struct hslab_type type,
                      struct hslab_date *date);

/* Whether two clocks' days can be compared. */
bool hslab_clocks_agree(const struct hslab_clock *a, const struct hslab_clock *b);

/* The coordinate on the clock to of the time that another clock calls coordinate. */
double hslab_clock_convert(const struct hslab_clock *to, const struct hslab_clock *from,
                           double coordinate);

/* Parse all of a text such as 2000, 2000-06-01 or 2000-06-01T12:30:00. A space can stand for T. */
bool hslab_parse_date(const char *text, struct hslab_date *date);

/* -1, 0 or 1, as a date is before a span of time, in it or after it. */
int hslab_compare_date(const struct hslab_date *date, const struct hslab_date *span);

/* Returned by value, so that it can be an argument of printf. */
struct hslab_date_text {
    char text[80];
};

/* A date as 2000-06-01 or, unless it is midnight, as 2000-06-01T12:30:00. */
struct hslab_date_text hslab_date_text(const struct hslab_date *date);
