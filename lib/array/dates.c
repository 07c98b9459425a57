#include "array/dates.h"

#include "base/number.h"

const struct hslab_axis *hslab_time_axis(const struct hslab_axis *axes, size_t count)
{
    const struct hslab_axis *found = NULL;
    size_t times = 0;
    for (size_t i = 0; i < count; i++) {
        if (!hslab_is_time(&axes[i].meaning))
            continue;
        found = &axes[i];
        times++;
        if (strcmp(found->name, "time") == 0)
            return found;
    }
    return times == 1 ? found : NULL;
}

bool hslab_axis_date(const struct hslab_axis *axis, const struct hslab_clock *clock, size_t index,
                     struct hslab_date *date)
{
    return hslab_clock_date(clock, hslab_axis_at(axis, index), axis->type, date);
}

enum hslab_status hslab_date_fields(struct hslab_pool *pool, const struct hslab_axis *time,
                                    struct hslab_column *fields, int32_t **values,
                                    struct hslab_error *err)
{
    static const char *const names[HSLAB_DATE_FIELDS] = {"year", "month", "day"};
    struct hslab_clock clock;
    struct hslab_error why;
    const bool has_dates = hslab_clock_start(&clock, &time->meaning, &why) == HSLAB_OK;
    for (size_t part = 0; part < HSLAB_DATE_FIELDS; part++) {
        fields[part] = hslab_column(names[part], HSLAB_I32, 1);
        fields[part].derived = true;
        fields[part].meaning.missing_integer = hslab_usual_missing_integer(HSLAB_I32);
        if (HSLAB_NEW(pool, values[part], time->count, err))
            return HSLAB_FAILED;
        if (!has_dates && HSLAB_FORMAT(pool, fields[part].conflict, err, "'%s' has no %s: %s",
                                       time->name, names[part], why.text))
            return HSLAB_FAILED;
    }
    if (!has_dates)
        return HSLAB_OK;

    for (size_t i = 0; i < time->count; i++) {
        struct hslab_date date;
        const bool is_known = hslab_axis_date(time, &clock, i, &date);
        for (size_t part = 0; part < HSLAB_DATE_FIELDS; part++) {
            values[part][i] = is_known ? date.parts[part] : INT32_MIN;
            fields[part].meaning.has_missing |= !is_known;
        }
    }
    return HSLAB_OK;
}

const char *hslab_coordinate_text(struct hslab_pool *pool, const struct hslab_axis *axis,
                                  size_t index, struct hslab_error *err)
{
    const size_t size = axis->type.size;
    if (axis->type.kind == HSLAB_STRING)
        return hslab_format(pool, err, "%.*s", (int)size,
                            (const char *)axis->values + index * size);

    struct hslab_clock clock;
    struct hslab_date date;
    struct hslab_error ignored;
    const bool has_clock = hslab_is_time(&axis->meaning) &&
                           hslab_clock_start(&clock, &axis->meaning, &ignored) == HSLAB_OK;
    if (has_clock && hslab_axis_date(axis, &clock, index, &date))
        return hslab_format(pool, err, "%s", hslab_date_text(&date).text);

    uint64_t value;
    char text[HSLAB_NUMBER_TEXT];
    hslab_axis_copy(axis, index, 1, &value);
    hslab_print_number(text, axis->type, &value);
    return hslab_format(pool, err, "%s", text);
}
