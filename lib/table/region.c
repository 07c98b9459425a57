#include "table/region.h"

#include <float.h>
#include <math.h>

#include "par/collective.h"
#include "table/expr/expression.h"
#include "table/positions.h"
#include "table/scan.h"

size_t hslab_count_items(const char *text)
{
    size_t count = 1;
    for (; *text; text++)
        count += *text == ',';
    return count;
}

enum hslab_status hslab_parse_coordinates(const char *option, const char *text, double *numbers,
                                          size_t dimensions, bool radius, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names parts = {0};
    if (hslab_names_split(&local, &parts, text, ',', err))
        return HSLAB_FAILED;
    if (parts.count != dimensions + radius)
        return hslab_fail(err, "has %zu dimensions, so %s needs %.*s%s, not '%s'", dimensions,
                          option, (int)(2 * dimensions - 1), "X,Y,Z", radius ? ",R" : "", text);
    for (size_t i = 0; i < parts.count; i++)
        if (!hslab_parse_real(hslab_trim((char *)parts.items[i]), &numbers[i]) ||
            !isfinite(numbers[i]) || (i == dimensions && numbers[i] < 0))
            return hslab_misuse(err, "%s %s: '%s' is not %s", option, text, parts.items[i],
                                i == dimensions ? "a radius" : "a coordinate");
    return HSLAB_OK;
}

static bool parse_end(const char *text, double *value)
{
    text = hslab_trim((char *)text);
    return !*text || (hslab_parse_real(text, value) && !isnan(*value));
}

enum hslab_status hslab_parse_ranges(const char *option, const char *text, double *low,
                                     double *high, size_t dimensions, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names ranges = {0};
    if (hslab_names_split(&local, &ranges, text, ',', err))
        return HSLAB_FAILED;
    if (ranges.count != dimensions)
        return hslab_fail(err, "has %zu dimensions, but %s %s has %zu", dimensions, option, text,
                          ranges.count);
    for (size_t axis = 0; axis < dimensions; axis++) {
        struct hslab_names ends = {0};
        low[axis] = -INFINITY;
        high[axis] = INFINITY;
        if (hslab_names_split(&local, &ends, ranges.items[axis], ':', err))
            return HSLAB_FAILED;
        if (ends.count != 2 || !parse_end(ends.items[0], &low[axis]) ||
            !parse_end(ends.items[1], &high[axis]) || low[axis] == INFINITY ||
            high[axis] == -INFINITY)
            return hslab_misuse(err, "%s needs LOW:HIGH for each axis, not '%s'", option,
                                ranges.items[axis]);
    }
    return HSLAB_OK;
}

static const char *squared_offset(struct hslab_pool *pool, const char *x, double centre,
                                  double period, struct hslab_error *err)
{
    if (period > 0)
        return hslab_format(pool, err, "(%s - %a - %a * round((%s - %a) / %a))^2", x, centre,
                            period, x, centre, period);
    return hslab_format(pool, err, "(%s - %a)^2", x, centre);
}

static const char *between(struct hslab_pool *pool, const char *x, double low, double high,
                           double period, struct hslab_error *err)
{
    if (period > 0 && isfinite(high - low))
        return hslab_format(pool, err, "(%s - %a) %% %a < %a", x, low, period,
                            high - low + (low > high ? period : 0));
    return hslab_format(pool, err, "%a <= 1.0 * %s < %a", low, x, high);
}

enum hslab_status hslab_table_within(struct hslab_table *table, struct hslab_step step,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const bool sphere = !strcmp(step.name, "sphere");
    const size_t d = hslab_min(hslab_max(hslab_count_items(step.value) - sphere, 1), 3);
    struct hslab_positions positions;
    double a[4], b[3];
    const char *text = "";
    if ((sphere ? hslab_parse_coordinates("--sphere", step.value, a, d, true, err)
                : hslab_parse_ranges("--box", step.value, a, b, d, err)))
        return hslab_fail_within(err, "%s", table->name);
    if (hslab_positions_find(&positions, table, NULL, d, err))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < d; axis++) {
        const char *x = hslab_column_quoted(&local, &positions.axes[axis],
                                            positions.vector.components > 1, err);
        const char *term = !x ? NULL
                           : sphere
                               ? squared_offset(&local, x, a[axis], table->period[axis], err)
                               : between(&local, x, a[axis], b[axis], table->period[axis], err);
        if (!term || HSLAB_FORMAT(&local, text, err, "%s%s%s", text,
                                  !axis    ? ""
                                  : sphere ? " + "
                                           : " && ",
                                  term))
            return HSLAB_FAILED;
    }
    return (sphere && HSLAB_FORMAT(&local, text, err, "sqrt(%s) <= %a", text, a[d])) ||
           hslab_table_where(table, text, err);
}

enum hslab_status hslab_table_set_period(struct hslab_table *table, const char *text,
                                         struct hslab_error *err)
{
    const size_t count = hslab_min(hslab_count_items(text), 3);
    double sides[3] = {0};
    if (hslab_parse_coordinates("--box-size", text, sides, count, false, err))
        return HSLAB_FAILED;
    for (size_t a = 0; a < 3; a++)
        if ((table->period[a] = sides[count == 1 ? 0 : a]) < 0)
            return hslab_misuse(err, "--box-size needs a length, or 0 for no wrapping, not '%s'",
                                text);
    return HSLAB_OK;
}

static enum hslab_status require_finite(struct hslab_table *table, const char *position,
                                        struct hslab_error *err)
{
    struct hslab_positions positions;
    if (hslab_positions_find(&positions, table, position, 0, err))
        return HSLAB_FAILED;
    for (size_t a = 0; a < positions.dimensions; a++) {
        const char *text = hslab_column_quoted(table->pool, &positions.axes[a],
                                               positions.vector.components > 1, err);
        if (!text || HSLAB_FORMAT(table->pool, text, err, "abs(%s) <= %a", text, DBL_MAX) ||
            hslab_table_where(table, text, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_keep_finite(const struct hslab_world *world,
                                          struct hslab_table *table, const char *position,
                                          size_t *dropped, struct hslab_error *err)
{
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;
    const size_t rows = table->rows;
    if (hslab_agree(world, require_finite(table, position, err), err) ||
        hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;
    *dropped = rows - table->rows;
    return HSLAB_OK;
}
