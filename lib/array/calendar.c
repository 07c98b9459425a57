#include "array/calendar.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#define SECONDS_PER_DAY 86400
#define MICROSECONDS 1000000
#define FURTHEST_SECOND 1e15 /* from the epoch: 30 million years */

/* Julian day numbers. */
#define GREGORIAN_YEAR_0 1721060
#define JULIAN_YEAR_0 1721058
#define FIRST_GREGORIAN_DAY 2299161

static const struct {
    const char *name;
    enum hslab_calendar calendar;
} calendars[] = {
    {"standard", HSLAB_STANDARD}, {"gregorian", HSLAB_STANDARD},
    {"julian", HSLAB_JULIAN},     {"proleptic_gregorian", HSLAB_PROLEPTIC_GREGORIAN},
    {"noleap", HSLAB_NO_LEAP},    {"365_day", HSLAB_NO_LEAP},
    {"all_leap", HSLAB_ALL_LEAP}, {"366_day", HSLAB_ALL_LEAP},
    {"360_day", HSLAB_360_DAY},
};

/* Each name can also end in an s. */
static const struct {
    const char *name;
    double seconds;
} units[] = {
    {"nanosecond", 1e-9},  {"ns", 1e-9},       {"microsecond", 1e-6},
    {"microsec", 1e-6},    {"us", 1e-6},       {"ms", 1e-3},
    {"millisecond", 1e-3}, {"millisec", 1e-3}, {"msec", 1e-3},
    {"second", 1},         {"sec", 1},         {"s", 1},
    {"minute", 60},        {"min", 60},        {"hour", 3600},
    {"hr", 3600},          {"h", 3600},        {"day", 86400},
    {"d", 86400},          {"week", 604800},
};

/* How many multiples of n there are from 0 to before year, or minus those from year to before 0. */
static int64_t multiples_before(int64_t year, int64_t n)
{
    return year > 0 ? (year + n - 1) / n : year / n;
}

/* The number of a year's first day. There is a year 0 here, and the calendar is not a mixed one. */
static int64_t year_start(enum hslab_calendar calendar, int64_t year)
{
    const int64_t julian_days = 365 * year + multiples_before(year, 4);
    switch (calendar) {
    case HSLAB_JULIAN:
        return JULIAN_YEAR_0 + julian_days;
    case HSLAB_NO_LEAP:
        return 365 * year;
    case HSLAB_ALL_LEAP:
        return 366 * year;
    case HSLAB_360_DAY:
        return 360 * year;
    default:
        return GREGORIAN_YEAR_0 + julian_days - multiples_before(year, 100) +
               multiples_before(year, 400);
    }
}

static int32_t month_length(enum hslab_calendar calendar, int64_t year, int32_t month)
{
    static const int32_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (calendar == HSLAB_360_DAY)
        return 30;
    if (month == 2 && year_start(calendar, year + 1) - year_start(calendar, year) == 366)
        return 29;
    return lengths[month - 1];
}

/* In these calendars, the year before 1 is -1. */
static bool lacks_year_0(enum hslab_calendar calendar)
{
    return calendar == HSLAB_STANDARD || calendar == HSLAB_JULIAN;
}

/* Give the number of a date's day. Returns false if the calendar has no such day. */
static bool number_day(enum hslab_calendar calendar, const struct hslab_date *date, int64_t *day)
{
    int64_t year = date->parts[HSLAB_YEAR];
    if (year < 0 && lacks_year_0(calendar))
        year++;
    if (calendar == HSLAB_STANDARD) {
        const struct hslab_date reform = {.parts = {1582, 10, 15}, .count = 3};
        calendar = hslab_compare_date(date, &reform) < 0 ? HSLAB_JULIAN : HSLAB_PROLEPTIC_GREGORIAN;
    }

    *day = year_start(calendar, year) + date->parts[HSLAB_DAY] - 1;
    for (int32_t month = 1; month < date->parts[HSLAB_MONTH]; month++)
        *day += month_length(calendar, year, month);
    return date->parts[HSLAB_DAY] <= month_length(calendar, year, date->parts[HSLAB_MONTH]);
}

/* The reverse: set the year, month and day of a date. */
static void name_day(enum hslab_calendar calendar, int64_t day, struct hslab_date *date)
{
    const bool skips_year_0 = lacks_year_0(calendar);
    if (calendar == HSLAB_STANDARD)
        calendar = day < FIRST_GREGORIAN_DAY ? HSLAB_JULIAN : HSLAB_PROLEPTIC_GREGORIAN;

    const int64_t origin = year_start(calendar, 0);
    const int64_t days_in_400_years = year_start(calendar, 400) - origin;
    int64_t year = (day - origin) * 400 / days_in_400_years + 1;
    while (year_start(calendar, year) > day)
        year--;

    int32_t left = (int32_t)(day - year_start(calendar, year));
    int32_t month = 1;
    while (left >= month_length(calendar, year, month)) {
        left -= month_length(calendar, year, month);
        month++;
    }
    date->parts[HSLAB_YEAR] = (int32_t)(year <= 0 && skips_year_0 ? year - 1 : year);
    date->parts[HSLAB_MONTH] = month;
    date->parts[HSLAB_DAY] = left + 1;
}

/* Read from one digit to `most` of them, and step past them. */
static bool read_digits(const char **text, size_t most, int32_t *value)
{
    const size_t length = strspn(*text, "0123456789");
    if (length == 0 || length > most)
        return false;
    *value = 0;
    for (size_t i = 0; i < length; i++)
        *value = *value * 10 + ((*text)[i] - '0');
    *text += length;
    return true;
}

/* Read the digits of a fraction of a second. */
static int32_t read_microseconds(const char **text)
{
    int32_t microseconds = 0;
    for (int32_t worth = MICROSECONDS / 10; isdigit((unsigned char)**text); worth /= 10) {
        microseconds += (**text - '0') * worth;
        (*text)++;
    }
    return microseconds;
}

/* Read as much of a date as a text starts with, and step past it. Absent parts are the least. */
static bool read_date(const char **text, struct hslab_date *date)
{
    static const struct {
        const char *marks; /* that can come before the part */
        int32_t least, most;
    } rules[] = {[HSLAB_MONTH] = {"-", 1, 12},
                 [HSLAB_DAY] = {"-", 1, 31},
                 [HSLAB_HOUR] = {"T _", 0, 23},
                 [HSLAB_MINUTE] = {":", 0, 59},
                 [HSLAB_SECOND] = {":", 0, 59}};

    *date = (struct hslab_date){.parts = {0, 1, 1}, .count = 1};
    const bool negative = **text == '-';
    if (negative)
        (*text)++;
    if (!read_digits(text, 7, &date->parts[HSLAB_YEAR]))
        return false;
    if (negative)
        date->parts[HSLAB_YEAR] = -date->parts[HSLAB_YEAR];

    for (size_t part = HSLAB_MONTH; part <= HSLAB_SECOND; part++) {
        const char *digits = *text + strspn(*text, rules[part].marks);
        if (digits == *text || !isdigit((unsigned char)*digits))
            return true;
        int32_t *value = &date->parts[part];
        if (!read_digits(&digits, 2, value) || *value < rules[part].least ||
            *value > rules[part].most)
            return false;
        *text = digits;
        date->count++;
    }
    if (**text == '.') {
        (*text)++;
        date->parts[HSLAB_MICROSECOND] = read_microseconds(text);
        date->count++;
    }
    return true;
}

bool hslab_parse_date(const char *text, struct hslab_date *date)
{
    return read_date(&text, date) && (*text == '\0' || strcmp(text, "Z") == 0);
}

/* Parse what follows an epoch: nothing, UTC, or an offset from it such as -6, +0530 or +05:30. */
static bool parse_zone(const char *text, int32_t *seconds)
{
    *seconds = 0;
    text += strspn(text, " ");
    if (strncasecmp(text, "UTC", 3) == 0 || strncasecmp(text, "GMT", 3) == 0)
        text += 3;
    text += strspn(text, "Z ");
    if (*text == '\0')
        return true;

    const int32_t sign = *text == '-' ? -1 : 1;
    if (*text == '-' || *text == '+')
        text++;
    const char *digits = text;
    int32_t hours;
    int32_t minutes = 0;
    if (!read_digits(&text, 4, &hours))
        return false;
    if (text - digits > 2) {
        minutes = hours % 100;
        hours /= 100;
    } else if (*text == ':') {
        text++;
        if (!read_digits(&text, 2, &minutes))
            return false;
    }
    *seconds = sign * (hours * 60 + minutes) * 60;
    return text[strspn(text, " ")] == '\0';
}

/* Whether the first length bytes of a text are a name, or its plural. */
static bool is_unit(const char *text, size_t length, const char *name)
{
    const size_t singular = strlen(name);
    const bool is_plural = length == singular + 1 && tolower((unsigned char)text[singular]) == 's';
    return (length == singular || is_plural) && strncasecmp(text, name, singular) == 0;
}

/* The seconds in the unit that a text starts with, or 0 if the calendar gives it no one length. */
static double unit_seconds(const char *text, enum hslab_calendar calendar)
{
    text += strspn(text, " ");
    const size_t length = strcspn(text, " ");
    for (size_t i = 0; i < HSLAB_LENGTH(units); i++)
        if (is_unit(text, length, units[i].name))
            return units[i].seconds;
    if (is_unit(text, length, "month") && calendar == HSLAB_360_DAY)
        return 30 * SECONDS_PER_DAY;
    if (is_unit(text, length, "common_year"))
        return 365 * SECONDS_PER_DAY;
    if (is_unit(text, length, "year") && calendar >= HSLAB_NO_LEAP)
        return (double)year_start(calendar, 1) * SECONDS_PER_DAY;
    return 0;
}

bool hslab_is_time(const struct hslab_meaning *meaning)
{
    return meaning->unit && strcasestr(meaning->unit, " since ");
}

static enum hslab_status find_calendar(enum hslab_calendar *calendar,
                                       const struct hslab_meaning *meaning, struct hslab_error *err)
{
    const char *name = hslab_attributes_text(meaning->attributes, "calendar");
    if (!name)
        name = hslab_attributes_has(meaning->attributes, "month_lengths") ? "custom" : "standard";
    for (size_t i = 0; i < HSLAB_LENGTH(calendars); i++) {
        *calendar = calendars[i].calendar;
        if (strcasecmp(name, calendars[i].name) == 0)
            return HSLAB_OK;
    }
    return hslab_fail(err, "hslab knows no dates in the calendar '%s'", name);
}

enum hslab_status hslab_clock_start(struct hslab_clock *clock, const struct hslab_meaning *meaning,
                                    struct hslab_error *err)
{
    if (find_calendar(&clock->calendar, meaning, err))
        return HSLAB_FAILED;
    clock->unit = unit_seconds(meaning->unit, clock->calendar);
    if (clock->unit == 0)
        return hslab_fail(err, "'%s' has no fixed length of unit, and so gives no dates",
                          meaning->unit);

    const char *text = strcasestr(meaning->unit, " since ") + strlen(" since ");
    text += strspn(text, " ");
    struct hslab_date epoch;
    int32_t zone;
    if (!read_date(&text, &epoch) || !parse_zone(text, &zone) ||
        !number_day(clock->calendar, &epoch, &clock->epoch_day))
        return hslab_fail(err, "'%s' does not end in a date of its calendar", meaning->unit);

    const int32_t *parts = epoch.parts;
    const int32_t second =
        (parts[HSLAB_HOUR] * 60 + parts[HSLAB_MINUTE]) * 60 + parts[HSLAB_SECOND];
    clock->epoch_second = second - zone + (double)parts[HSLAB_MICROSECOND] / MICROSECONDS;
    return HSLAB_OK;
}

bool hslab_clock_date(const struct hslab_clock *clock, double coordinate, struct hslab_type type,
                      struct hslab_date *date)
{
    const double elapsed = coordinate * clock->unit;
    if (!(fabs(elapsed) < FURTHEST_SECOND))
        return false;
    const double precision = hslab_same_type(type, HSLAB_F32) ? FLT_EPSILON : DBL_EPSILON;
    const double rounding = fmax(2 * precision * fabs(elapsed), 1.0 / MICROSECONDS);
    double seconds = elapsed + clock->epoch_second;
    if (fabs(seconds - rint(seconds)) <= rounding)
        seconds = rint(seconds);

    const double days = floor(seconds / SECONDS_PER_DAY);
    const double in_day = seconds - days * SECONDS_PER_DAY;
    const int32_t second = (int32_t)in_day;
    name_day(clock->calendar, clock->epoch_day + (int64_t)days, date);
    date->parts[HSLAB_HOUR] = second / 3600;
    date->parts[HSLAB_MINUTE] = second / 60 % 60;
    date->parts[HSLAB_SECOND] = second % 60;
    date->parts[HSLAB_MICROSECOND] = (int32_t)rint((in_day - second) * MICROSECONDS);
    date->count = HSLAB_DATE_PARTS;
    return true;
}

bool hslab_clocks_agree(const struct hslab_clock *a, const struct hslab_clock *b)
{
    if (a->calendar <= HSLAB_PROLEPTIC_GREGORIAN)
        return b->calendar <= HSLAB_PROLEPTIC_GREGORIAN;
    return a->calendar == b->calendar;
}

double hslab_clock_convert(const struct hslab_clock *to, const struct hslab_clock *from,
                           double coordinate)
{
    const double between = (double)(from->epoch_day - to->epoch_day) * SECONDS_PER_DAY +
                           (from->epoch_second - to->epoch_second);
    return (coordinate * from->unit + between) / to->unit;
}

int hslab_compare_date(const struct hslab_date *date, const struct hslab_date *span)
{
    for (size_t part = 0; part < span->count; part++)
        if (date->parts[part] != span->parts[part])
            return date->parts[part] < span->parts[part] ? -1 : 1;
    return 0;
}

struct hslab_date_text hslab_date_text(const struct hslab_date *date)
{
    struct hslab_date_text result;
    const int32_t *parts = date->parts;
    snprintf(result.text, sizeof result.text, "%04d-%02d-%02dT%02d:%02d:%02d", parts[HSLAB_YEAR],
             parts[HSLAB_MONTH], parts[HSLAB_DAY], parts[HSLAB_HOUR], parts[HSLAB_MINUTE],
             parts[HSLAB_SECOND]);
    char *midnight = strstr(result.text, "T00:00:00");
    if (midnight)
        *midnight = '\0';
    return result;
}
