/*
 * A region selects rows by being written out as an expression, just as if it had been given to
 * --where. Numbers go into the text in hexadecimal, which loses no bits.
 */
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
    for (const char *c = text; *c; c++)
        if (*c == ',')
            count++;
    return count;
}

enum hslab_status hslab_parse_coordinates(const char *option, const char *text, double *numbers,
                                          size_t dimensions, bool radius, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names items = {0};
    if (hslab_names_split(&local, &items, text, ',', err))
        return HSLAB_FAILED;

    const size_t wanted = radius ? dimensions + 1 : dimensions;
    if (items.count != wanted) {
        const int shown = (int)(2 * dimensions - 1); /* the characters of X, X,Y or X,Y,Z */
        return hslab_fail(err, "has %zu dimensions, so %s needs %.*s%s, not '%s'", dimensions,
                          option, shown, "X,Y,Z", radius ? ",R" : "", text);
    }

    for (size_t i = 0; i < items.count; i++) {
        const bool is_radius = i == dimensions;
        const bool parsed = hslab_parse_real(hslab_trim((char *)items.items[i]), &numbers[i]);
        if (!parsed || !isfinite(numbers[i]) || (is_radius && numbers[i] < 0))
            return hslab_misuse(err, "%s %s: '%s' is not %s", option, text, items.items[i],
                                is_radius ? "a radius" : "a coordinate");
    }
    return HSLAB_OK;
}

/* Parse one end of a range, trimming it in place. An empty text leaves *value as it is. */
static bool parse_end(char *text, double *value)
{
    text = hslab_trim(text);
    if (*text == '\0')
        return true;
    return hslab_parse_real(text, value) && !isnan(*value);
}

/* Whether the parts of a text between its colons are a valid LOW:HIGH. */
static bool parse_range(struct hslab_names ends, double *low, double *high)
{
    *low = -INFINITY;
    *high = INFINITY;
    if (ends.count != 2)
        return false;
    if (!parse_end((char *)ends.items[0], low) || !parse_end((char *)ends.items[1], high))
        return false;
    return *low != INFINITY && *high != -INFINITY;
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
        if (hslab_names_split(&local, &ends, ranges.items[axis], ':', err))
            return HSLAB_FAILED;
        if (!parse_range(ends, &low[axis], &high[axis]))
            return hslab_misuse(err, "%s needs LOW:HIGH for each axis, not '%s'", option,
                                ranges.items[axis]);
    }
    return HSLAB_OK;
}

/* The next three functions return a piece of an expression, in pool, or NULL on failure. */

/* The coordinate along an axis. */
static const char *coordinate_text(struct hslab_pool *pool, const struct hslab_positions *positions,
                                   size_t axis, struct hslab_error *err)
{
    return hslab_column_quoted(pool, &positions->axes[axis], positions->vector.components > 1, err);
}

/* The square of the distance along an axis to the nearest periodic image of a centre. */
static const char *squared_offset_text(struct hslab_pool *pool,
                                       const struct hslab_positions *positions, size_t axis,
                                       double centre, struct hslab_error *err)
{
    const double period = positions->table->period[axis];
    const char *x = coordinate_text(pool, positions, axis, err);
    if (!x)
        return NULL;
    if (period > 0)
        return hslab_format(pool, err, "(%s - %a - %a * round((%s - %a) / %a))^2", x, centre,
                            period, x, centre, period);
    return hslab_format(pool, err, "(%s - %a)^2", x, centre);
}

/* Whether a coordinate is in [low, high). On a periodic axis, low > high goes round the edge. */
static const char *between_text(struct hslab_pool *pool, const struct hslab_positions *positions,
                                size_t axis, double low, double high, struct hslab_error *err)
{
    const double period = positions->table->period[axis];
    const char *x = coordinate_text(pool, positions, axis, err);
    if (!x)
        return NULL;
    if (period > 0 && isfinite(high - low)) {
        const double length = high - low + (low > high ? period : 0);
        return hslab_format(pool, err, "(%s - %a) %% %a < %a", x, low, period, length);
    }

    /* Multiplying by 1.0 keeps the ends from being rounded to float32 beside such a column. */
    return hslab_format(pool, err, "%a <= 1.0 * %s < %a", low, x, high);
}

const char *hslab_distance_text(struct hslab_pool *pool, const struct hslab_positions *positions,
                                const double *centre, struct hslab_error *err)
{
    if (hslab_table_need_box(positions->table, err))
        return NULL;
    const char *sum = "";
    for (size_t axis = 0; axis < positions->dimensions; axis++) {
        const char *term = squared_offset_text(pool, positions, axis, centre[axis], err);
        if (!term || HSLAB_FORMAT(pool, sum, err, "%s%s%s", sum, axis > 0 ? " + " : "", term))
            return NULL;
    }
    return hslab_format(pool, err, "sqrt(%s)", sum);
}

enum hslab_status hslab_parse_sphere(const char *text, double numbers[4], size_t *dimensions,
                                     struct hslab_error *err)
{
    *dimensions = hslab_min(hslab_max(hslab_count_items(text) - 1, 1), 3);
    return hslab_parse_coordinates("--sphere", text, numbers, *dimensions, true, err);
}

static enum hslab_status keep_within_sphere(struct hslab_table *table, const char *sphere,
                                            struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    size_t dimensions;
    double numbers[4] = {0};
    if (hslab_parse_sphere(sphere, numbers, &dimensions, err))
        return hslab_fail_within(err, "%s", table->name);

    struct hslab_positions positions;
    if (hslab_positions_find(&positions, table, NULL, dimensions, err))
        return HSLAB_FAILED;
    const char *distance = hslab_distance_text(&local, &positions, numbers, err);
    if (!distance)
        return HSLAB_FAILED;

    const char *condition;
    return HSLAB_FORMAT(&local, condition, err, "%s <= %a", distance, numbers[dimensions]) ||
           hslab_table_where(table, condition, err);
}

static enum hslab_status keep_within_box(struct hslab_table *table, const char *box,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t dimensions = hslab_min(hslab_count_items(box), 3);
    double low[3], high[3];
    if (hslab_parse_ranges("--box", box, low, high, dimensions, err))
        return hslab_fail_within(err, "%s", table->name);

    struct hslab_positions positions;
    if (hslab_positions_find(&positions, table, NULL, dimensions, err) ||
        hslab_table_need_box(table, err))
        return HSLAB_FAILED;

    const char *condition = "";
    for (size_t axis = 0; axis < dimensions; axis++) {
        const char *term = between_text(&local, &positions, axis, low[axis], high[axis], err);
        if (!term)
            return HSLAB_FAILED;
        if (HSLAB_FORMAT(&local, condition, err, "%s%s%s", condition, axis > 0 ? " && " : "", term))
            return HSLAB_FAILED;
    }
    return hslab_table_where(table, condition, err);
}

enum hslab_status hslab_table_within(struct hslab_table *table, struct hslab_step step,
                                     struct hslab_error *err)
{
    if (strcmp(step.name, "sphere") == 0)
        return keep_within_sphere(table, step.value, err);
    return keep_within_box(table, step.value, err);
}

enum hslab_status hslab_table_set_period(struct hslab_table *table, const char *text,
                                         struct hslab_error *err)
{
    const size_t count = hslab_min(hslab_count_items(text), 3);
    double sides[3] = {0};
    if (hslab_parse_coordinates("--box-size", text, sides, count, false, err))
        return HSLAB_FAILED;

    for (size_t axis = 0; axis < 3; axis++) {
        const double side = count == 1 ? sides[0] : sides[axis];
        if (side < 0)
            return hslab_misuse(err, "--box-size needs a length, or 0 for no wrapping, not '%s'",
                                text);
        table->period[axis] = side;
    }
    table->box_conflict = NULL;
    return HSLAB_OK;
}

/* Narrow a table's filter to the rows whose coordinates are all finite. */
static enum hslab_status filter_finite(struct hslab_table *table, const char *position,
                                       struct hslab_error *err)
{
    struct hslab_positions positions;
    if (hslab_positions_find(&positions, table, position, 0, err))
        return HSLAB_FAILED;

    for (size_t axis = 0; axis < positions.dimensions; axis++) {
        const char *x = coordinate_text(table->pool, &positions, axis, err);
        if (!x)
            return HSLAB_FAILED;
        const char *condition;
        if (HSLAB_FORMAT(table->pool, condition, err, "abs(%s) <= %a", x, DBL_MAX) ||
            hslab_table_where(table, condition, err))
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
    const size_t rows_before = table->rows;

    if (hslab_agree(world, filter_finite(table, position, err), err))
        return HSLAB_FAILED;
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;

    *dropped = rows_before - table->rows;
    return HSLAB_OK;
}
