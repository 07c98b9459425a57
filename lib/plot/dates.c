#include "plot/dates.h"

#include <math.h>

#define DAY 86400.0
#define SHORTEST_MONTH 28

struct hslab_date_step hslab_round_date_step(size_t i)
{
    static const struct hslab_date_step steps[] = {
        {HSLAB_SECOND, 1, 1},       {HSLAB_SECOND, 5, 5},       {HSLAB_SECOND, 15, 15},
        {HSLAB_MINUTE, 1, 60},      {HSLAB_MINUTE, 5, 300},     {HSLAB_MINUTE, 15, 900},
        {HSLAB_HOUR, 1, 3600},      {HSLAB_HOUR, 3, DAY / 8},   {HSLAB_HOUR, 6, DAY / 4},
        {HSLAB_HOUR, 12, DAY / 2},  {HSLAB_DAY, 1, DAY},        {HSLAB_DAY, 2, 2 * DAY},
        {HSLAB_DAY, 7, 7 * DAY},    {HSLAB_DAY, 14, 14 * DAY},  {HSLAB_MONTH, 1, 28 * DAY},
        {HSLAB_MONTH, 2, 59 * DAY}, {HSLAB_MONTH, 3, 89 * DAY}, {HSLAB_MONTH, 6, 180 * DAY},
    };
    if (i < HSLAB_LENGTH(steps))
        return steps[i];

    static const double multiples[] = {1, 2, 5};
    const size_t beyond = i - HSLAB_LENGTH(steps);
    const double years = multiples[beyond % 3] * pow(10, floor((double)beyond / 3));
    return (struct hslab_date_step){HSLAB_YEAR, (int32_t)fmin(years, 1e9), years * 360 * DAY};
}

/* The start of the step that holds a coordinate. It has no parts if there is no such date. */
static struct hslab_date round_down(const struct hslab_clock *clock, struct hslab_date_step step,
                                    double coordinate)
{
    struct hslab_date date = {0};
    if (!hslab_clock_date(clock, coordinate, HSLAB_F64, &date))
        return (struct hslab_date){0};
    date.count = step.part + 1;

    /* Months and days count from 1. The days at the end of a month join its last whole step. */
    const int32_t first = step.part == HSLAB_MONTH || step.part == HSLAB_DAY ? 1 : 0;
    int32_t steps = (int32_t)floor((double)(date.parts[step.part] - first) / step.multiple);
    if (step.part == HSLAB_DAY && step.multiple > 1 && steps >= SHORTEST_MONTH / step.multiple)
        steps = SHORTEST_MONTH / step.multiple - 1;
    date.parts[step.part] = first + steps * step.multiple;
    return date;
}

static bool is_same_step(struct hslab_date a, struct hslab_date b)
{
    return a.count == b.count && memcmp(a.parts, b.parts, a.count * sizeof *a.parts) == 0;
}

double hslab_next_round_date(const struct hslab_clock *clock, struct hslab_date_step step,
                             double low, double high)
{
    const struct hslab_date start = round_down(clock, step, low);
    if (start.count == 0 || is_same_step(start, round_down(clock, step, high)))
        return NAN;

    /* The calendars' months and years are uneven, so halve the interval in which the step ends. */
    for (double middle = low / 2 + high / 2; middle > low && middle < high;
         middle = low / 2 + high / 2) {
        if (is_same_step(start, round_down(clock, step, middle)))
            low = middle;
        else
            high = middle;
    }
    return high;
}

const char *hslab_date_label(struct hslab_pool *pool, const struct hslab_clock *clock,
                             struct hslab_date_step step, double coordinate,
                             struct hslab_error *err)
{
    static const char *const separators[] = {"", "-", "-", " ", ":", ":"};
    const struct hslab_date date = round_down(clock, step, coordinate);
    const char *label = hslab_format(pool, err, "%d", date.parts[HSLAB_YEAR]);
    for (size_t part = HSLAB_MONTH; label && part <= step.part; part++)
        label = hslab_format(pool, err, "%s%s%02d", label, separators[part], date.parts[part]);
    if (label && step.part == HSLAB_HOUR)
        return hslab_format(pool, err, "%s:00", label);
    return label;
}
