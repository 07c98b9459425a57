#include "array/select.h"

#include <math.h>
#include <stdio.h>

#include "array/dates.h"
#include "table/region.h"

#define ROUNDING 1e-12 /* of float64 coordinates that were summed, as 0.1 + 0.2 is */

/* What the steps so far have left: the axes that are not dropped, and the cut that gave each. */
struct part {
    struct hslab_pool *pool;
    struct hslab_axis axes[HSLAB_MAX_RANK];
    struct hslab_cut *cuts[HSLAB_MAX_RANK];
    size_t rank;
};

/* One end of a range of coordinates, or both. */
struct bound {
    enum { OPEN, NUMBER, DATE, TEXT } kind;
    double number;
    struct hslab_date date;
    const char *text;
};

/* A test of the coordinates of one axis. */
struct range {
    const struct hslab_axis *axis;
    struct hslab_clock clock; /* if a bound is a date */
    struct bound low, high;
    bool excludes_high;
    double shift; /* added to each coordinate */
    double slack; /* by which a coordinate may differ from a number, and still equal it */
};

static struct range start_range(const struct hslab_axis *axis)
{
    struct range range = {.axis = axis};
    if (!hslab_same_type(axis->type, HSLAB_F64) || axis->count == 0)
        return range;
    const double first = hslab_axis_at(axis, 0);
    const double last = hslab_axis_at(axis, axis->count - 1);
    if (!isfinite(first) || !isfinite(last))
        return range;

    /* On an axis that spans many powers of ten, the small coordinates are still told apart. */
    range.slack = ROUNDING * fmax(fabs(first), fabs(last));
    for (size_t i = 1; i < axis->count; i++) {
        const double gap = fabs(hslab_axis_at(axis, i) - hslab_axis_at(axis, i - 1));
        range.slack = fmin(range.slack, gap * 1e-6);
    }
    return range;
}

/* Beside float32 coordinates, a number stands for the nearest value of that type. */
static struct bound number_bound(const struct hslab_axis *axis, double number)
{
    if (hslab_same_type(axis->type, HSLAB_F32))
        number = (float)number;
    return (struct bound){.kind = NUMBER, .number = number};
}

/* Where a coordinate is, compared with a bound. A missing one, or another text, is nowhere. */
enum relation { BELOW = -1, AT, ABOVE, NOWHERE };

static enum relation compare(const struct range *range, size_t index, const struct bound *bound)
{
    const struct hslab_axis *axis = range->axis;
    if (bound->kind == TEXT) {
        const size_t size = axis->type.size;
        const char *text = (const char *)axis->values + index * size;
        return strlen(bound->text) <= size && strncmp(text, bound->text, size) == 0 ? AT : NOWHERE;
    }
    if (bound->kind == DATE) {
        struct hslab_date date;
        if (!hslab_axis_date(axis, &range->clock, index, &date))
            return NOWHERE;
        return (enum relation)hslab_compare_date(&date, &bound->date);
    }
    const double coordinate = hslab_axis_at(axis, index) + range->shift;
    if (isnan(coordinate))
        return NOWHERE;
    if (fabs(coordinate - bound->number) <= range->slack)
        return AT;
    return coordinate < bound->number ? BELOW : ABOVE;
}

static bool is_in_range(const struct range *range, size_t index)
{
    const enum relation to_low =
        range->low.kind == OPEN ? ABOVE : compare(range, index, &range->low);
    const enum relation to_high =
        range->high.kind == OPEN ? BELOW : compare(range, index, &range->high);
    if (to_low == BELOW || to_low == NOWHERE)
        return false;
    return to_high == BELOW || (to_high == AT && !range->excludes_high);
}

/* Narrow a cut to some of the items that it has. */
static void keep_items(struct hslab_cut *cut, size_t first, size_t count)
{
    cut->first = count > 0 ? hslab_cut_index(cut, first) : 0;
    cut->count = count;
    if (count <= 1)
        cut->step = 1;
}

/* Narrow the cut that gave the range's axis to the coordinates in the range. */
static enum hslab_status keep_range(struct hslab_cut *cut, const struct range *range,
                                    struct hslab_error *err)
{
    size_t first = 0;
    size_t count = 0;
    for (size_t i = 0; i < range->axis->count; i++) {
        if (!is_in_range(range, i))
            continue;
        if (count == 0)
            first = i;
        if (i != first + count)
            return hslab_fail(err, "those coordinates of '%s' do not lie together; use --where",
                              range->axis->name);
        count++;
    }
    keep_items(cut, first, count);
    return HSLAB_OK;
}

/* Whether a value lies between the first and the last of something, in either order. */
static bool is_between(double value, double first, double last)
{
    return value >= fmin(first, last) && value <= fmax(first, last);
}

/* Parse a date that could as well be a number: a year such as 2000, or a day such as 20000601. */
static bool parse_bare_date(const char *text, struct hslab_date *date)
{
    const size_t digits = strspn(text, "0123456789");
    if (text[digits] != '\0' || (digits != 4 && digits != 8))
        return false;
    if (digits == 4)
        return hslab_parse_date(text, date);
    char dashed[sizeof "2000-06-01"];
    snprintf(dashed, sizeof dashed, "%.4s-%.2s-%.2s", text, text + 4, text + 6);
    return hslab_parse_date(dashed, date);
}

/* On an axis of time, such digits are a date or a coordinate, whichever the axis reaches. */
static enum hslab_status choose_year_or_number(struct range *range, struct bound *bounds,
                                               struct hslab_error *err)
{
    const struct hslab_axis *axis = range->axis;
    struct hslab_error ignored;
    struct hslab_date first, last;
    if (axis->count == 0 || hslab_clock_start(&range->clock, &axis->meaning, &ignored))
        return HSLAB_OK;
    if (!hslab_axis_date(axis, &range->clock, 0, &first) ||
        !hslab_axis_date(axis, &range->clock, axis->count - 1, &last))
        return HSLAB_OK;

    bool is_year = false;
    bool is_number = false;
    for (size_t end = 0; end < 2; end++) {
        const struct bound *bound = &bounds[end];
        if (bound->kind == DATE)
            is_year = true;
        if (bound->kind != NUMBER)
            continue;
        struct hslab_date date;
        if (!parse_bare_date(bound->text, &date))
            return HSLAB_OK;
        is_year |=
            is_between(date.parts[HSLAB_YEAR], first.parts[HSLAB_YEAR], last.parts[HSLAB_YEAR]);
        is_number |=
            is_between(bound->number, hslab_axis_at(axis, 0), hslab_axis_at(axis, axis->count - 1));
    }
    const bool has_date = bounds[0].kind == DATE || bounds[1].kind == DATE;
    if (is_year && is_number && !has_date)
        return hslab_fail(err,
                          "that may be a date or a number of %s; write a date as in "
                          "2000-01:2000-12, and a number as in 2000.0",
                          axis->meaning.unit);
    if (is_number && !is_year)
        return HSLAB_OK;
    for (size_t end = 0; end < 2; end++)
        if (bounds[end].kind == NUMBER && parse_bare_date(bounds[end].text, &bounds[end].date))
            bounds[end].kind = DATE;
    return HSLAB_OK;
}

static bool parse_bound(const struct hslab_axis *axis, char *text, struct bound *bound)
{
    text = hslab_trim(text);
    double number;
    *bound = (struct bound){.kind = OPEN};
    if (hslab_parse_real(text, &number) && !isnan(number))
        *bound = number_bound(axis, number);
    else if (hslab_parse_date(text, &bound->date))
        bound->kind = DATE;
    bound->text = text;
    return bound->kind != OPEN || *text == '\0';
}

/* Parse VALUE or LOW:HIGH. A time of day has colons too, so each colon is tried in turn. */
static enum hslab_status parse_bounds(struct hslab_pool *pool, const struct hslab_axis *axis,
                                      const char *text, struct bound *bounds, bool *single,
                                      struct hslab_error *err)
{
    char *copy;
    if (HSLAB_FORMAT(pool, copy, err, "%s", text))
        return HSLAB_FAILED;
    *single = true;
    if (axis->type.kind == HSLAB_STRING) {
        bounds[0] = bounds[1] = (struct bound){.kind = TEXT, .text = text};
        return HSLAB_OK;
    }
    if (parse_bound(axis, copy, &bounds[0]) && bounds[0].kind != OPEN) {
        bounds[1] = bounds[0];
        return HSLAB_OK;
    }

    *single = false;
    for (const char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':')) {
        char *high;
        if (HSLAB_FORMAT(pool, copy, err, "%.*s", (int)(colon - text), text) ||
            HSLAB_FORMAT(pool, high, err, "%s", colon + 1))
            return HSLAB_FAILED;
        if (parse_bound(axis, copy, &bounds[0]) && parse_bound(axis, high, &bounds[1]))
            return HSLAB_OK;
    }
    return hslab_misuse(err, "needs a number, a date such as 2000-06-01, or LOW:HIGH");
}

static bool runs_backwards(const struct bound *bounds)
{
    if (bounds[0].kind == NUMBER && bounds[1].kind == NUMBER)
        return bounds[0].number > bounds[1].number;
    if (bounds[0].kind == DATE && bounds[1].kind == DATE)
        return hslab_compare_date(&bounds[0].date, &bounds[1].date) > 0;
    return false;
}

/* Make the range that some text gives on an axis, and say whether it was a single value. */
static enum hslab_status parse_range(struct hslab_pool *pool, struct range *range,
                                     const struct hslab_axis *axis, const char *text, bool *single,
                                     struct hslab_error *err)
{
    struct bound bounds[2];
    const bool is_time = hslab_is_time(&axis->meaning);
    *range = start_range(axis);
    if (parse_bounds(pool, axis, text, bounds, single, err))
        return HSLAB_FAILED;
    if (is_time && choose_year_or_number(range, bounds, err))
        return HSLAB_FAILED;

    if (bounds[0].kind == DATE || bounds[1].kind == DATE) {
        if (!is_time)
            return hslab_fail(err, "'%s' has no unit such as 'days since 2000-01-01', so no dates",
                              axis->name);
        if (hslab_clock_start(&range->clock, &axis->meaning, err))
            return HSLAB_FAILED;
    }

    /* On a falling axis, people also give the ends in the axis's own order. */
    const bool backwards = runs_backwards(bounds);
    if (backwards && hslab_axis_direction(axis) != -1 && axis->count > 1)
        return hslab_fail(err,
                          "the range runs backwards; to take two parts of an axis use --where");
    range->low = bounds[backwards ? 1 : 0];
    range->high = bounds[backwards ? 0 : 1];
    return HSLAB_OK;
}

/* Say that no coordinate equals a value, and which do exist. */
static enum hslab_status refuse_value(struct hslab_pool *pool, const struct range *range,
                                      struct hslab_error *err)
{
    const struct hslab_axis *axis = range->axis;
    if (axis->count == 0)
        return hslab_fail(err, "'%s' has no coordinates left", axis->name);
    size_t before = 0;
    size_t after = axis->count - 1;
    for (size_t i = 1; i < axis->count; i++) {
        if (compare(range, i, &range->low) != compare(range, i - 1, &range->low)) {
            before = i - 1;
            after = i;
        }
    }
    const char *first = hslab_coordinate_text(pool, axis, before, err);
    const char *second = hslab_coordinate_text(pool, axis, after, err);
    if (!first || !second)
        return HSLAB_FAILED;
    return hslab_fail(err, "'%s' has no such coordinate, but has %s and %s; give one, or LOW:HIGH",
                      axis->name, first, second);
}

/* Split AXIS=TEXT, and find the axis. */
static enum hslab_status split_step(const struct part *part, const char *step, size_t *axis,
                                    const char **text, struct hslab_error *err)
{
    const char *equals = strchr(step, '=');
    if (!equals)
        return hslab_misuse(err, "needs an axis and a place, as in level=850");
    char *name;
    if (HSLAB_FORMAT(part->pool, name, err, "%.*s", (int)(equals - step), step))
        return HSLAB_FAILED;
    *text = equals + 1;
    return hslab_find_axis(part->axes, part->rank, hslab_trim(name), axis, err);
}

static enum hslab_status apply_sel(const struct part *part, const char *step,
                                   struct hslab_error *err)
{
    size_t axis;
    const char *text;
    struct range range;
    bool single;
    if (split_step(part, step, &axis, &text, err) ||
        parse_range(part->pool, &range, &part->axes[axis], text, &single, err))
        return HSLAB_FAILED;

    struct hslab_cut *cut = part->cuts[axis];
    if (keep_range(cut, &range, err))
        return HSLAB_FAILED;
    if (single && cut->count == 0)
        return refuse_value(part->pool, &range, err);
    cut->dropped = single && cut->count == 1; /* a day may have several times */
    return HSLAB_OK;
}

/* Keep the cell that holds a place. A face belongs to the cell above it, but for the last face. */
static void keep_cell_at(struct hslab_cut *cut, const struct hslab_axis *axis, double place)
{
    const bool rises = hslab_axis_direction(axis) == 1;
    size_t found = 0;
    size_t count = 0;
    for (size_t i = 0; i < axis->count; i++) {
        if (!is_between(place, hslab_axis_face(axis, i), hslab_axis_face(axis, i + 1)))
            continue;
        if (count == 0 || rises)
            found = i;
        count = 1;
    }
    keep_items(cut, found, count);
}

static enum hslab_status apply_slice(const struct part *part, const char *step,
                                     struct hslab_error *err)
{
    size_t axis;
    const char *text;
    if (split_step(part, step, &axis, &text, err))
        return HSLAB_FAILED;
    double place;
    if (!hslab_parse_real(text, &place) || !isfinite(place))
        return hslab_misuse(err, "needs a number; --sel takes dates and ranges");
    if (hslab_axis_need_order(&part->axes[axis], "a slice", err))
        return HSLAB_FAILED;
    keep_cell_at(part->cuts[axis], &part->axes[axis], place);
    return HSLAB_OK;
}

static enum hslab_status apply_box(const struct part *part, const char *step,
                                   struct hslab_error *err)
{
    double lows[HSLAB_MAX_RANK];
    double highs[HSLAB_MAX_RANK];
    if (hslab_parse_ranges("--box", step, lows, highs, part->rank, err))
        return HSLAB_FAILED;

    for (size_t a = 0; a < part->rank; a++) {
        const struct hslab_axis *axis = &part->axes[a];
        if (lows[a] > highs[a])
            return hslab_fail(err, "runs backwards along '%s', which is not periodic", axis->name);
        struct range range = start_range(axis);
        range.excludes_high = true;
        range.shift = axis->values ? 0 : 0.5; /* the centre of a cell that has no coordinate */
        if (!isinf(lows[a]))
            range.low = number_bound(axis, lows[a]);
        if (!isinf(highs[a]))
            range.high = number_bound(axis, highs[a]);
        if (keep_range(part->cuts[a], &range, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status apply_step(struct hslab_cut *cuts, const struct hslab_axis *axes,
                                    size_t rank, struct hslab_step step, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct part part = {.pool = &local};
    for (size_t axis = 0; axis < rank; axis++) {
        if (cuts[axis].dropped)
            continue;
        part.axes[part.rank] = axes[axis];
        part.cuts[part.rank] = &cuts[axis];
        if (hslab_axis_cut(&local, &part.axes[part.rank], &cuts[axis], err))
            return HSLAB_FAILED;
        part.rank++;
    }
    if (strcmp(step.name, "sel") == 0)
        return apply_sel(&part, step.value, err);
    if (strcmp(step.name, "box") == 0)
        return apply_box(&part, step.value, err);
    return apply_slice(&part, step.value, err);
}

enum hslab_status hslab_axes_select(struct hslab_cut *cuts, const struct hslab_axis *axes,
                                    size_t rank, const struct hslab_view *view, bool in_space,
                                    struct hslab_error *err)
{
    for (size_t axis = 0; axis < rank; axis++)
        hslab_cuts_start(&cuts[axis], 1, &axes[axis].count);

    for (size_t i = 0; i < view->step_count; i++) {
        const struct hslab_step step = view->steps[i];
        if (strcmp(step.name, "index") == 0 && hslab_cuts_narrow(cuts, rank, step.value, err))
            return HSLAB_FAILED;
        const bool is_shape = strcmp(step.name, "box") == 0 || strcmp(step.name, "slice") == 0;
        const bool applies = strcmp(step.name, "sel") == 0 || (is_shape && !in_space);
        if (applies && apply_step(cuts, axes, rank, step, err))
            return hslab_fail_within(err, "--%s %s", step.name, step.value);
    }
    return HSLAB_OK;
}
