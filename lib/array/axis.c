#include "array/axis.h"

#include <math.h>

#include "base/number.h"
#include "kernel/kernel.h"

struct hslab_axis hslab_numbered_axis(const char *name, size_t count)
{
    return (struct hslab_axis){.name = name, .count = count, .type = HSLAB_I64, .step = 1};
}

static int64_t number_at(const struct hslab_axis *axis, size_t index)
{
    return axis->first + (int64_t)index * axis->step;
}

double hslab_axis_at(const struct hslab_axis *axis, size_t index)
{
    if (!axis->values)
        return (double)number_at(axis, index);
    const char *value = (const char *)axis->values + index * axis->type.size;
    if (axis->type.kind == HSLAB_STRING || hslab_is_missing(&axis->meaning, axis->type, value))
        return NAN;
    double coordinate;
    hslab_kernels->widen(&coordinate, value, 1, axis->type, false);
    return coordinate;
}

void hslab_axis_copy(const struct hslab_axis *axis, size_t first, size_t n, void *out)
{
    if (axis->values) {
        memcpy(out, (const char *)axis->values + first * axis->type.size, n * axis->type.size);
        return;
    }
    int64_t *numbers = out;
    for (size_t i = 0; i < n; i++)
        numbers[i] = number_at(axis, first + i);
}

int hslab_axis_direction(const struct hslab_axis *axis)
{
    if (!axis->values)
        return axis->step > 0 ? 1 : -1;
    bool rises = true;
    bool falls = true;
    double previous = 0;
    for (size_t i = 0; i < axis->count; i++) {
        const double coordinate = hslab_axis_at(axis, i);
        if (!isfinite(coordinate))
            return 0;
        if (i > 0 && coordinate <= previous)
            rises = false;
        if (i > 0 && coordinate >= previous)
            falls = false;
        previous = coordinate;
    }
    if (rises)
        return 1;
    return falls ? -1 : 0;
}

double hslab_axis_face(const struct hslab_axis *axis, size_t index)
{
    if (!axis->values)
        return (double)number_at(axis, index) + 0.5 - (double)axis->step / 2;
    if (axis->count == 1)
        return hslab_axis_at(axis, 0) + (double)index - 0.5;
    if (index > 0 && index < axis->count)
        return hslab_axis_at(axis, index - 1) / 2 + hslab_axis_at(axis, index) / 2;

    const double outermost = hslab_axis_at(axis, index == 0 ? 0 : index - 1);
    const double neighbour = hslab_axis_at(axis, index == 0 ? 1 : index - 2);
    return outermost + (outermost - neighbour) / 2;
}

enum hslab_status hslab_axis_need_order(const struct hslab_axis *axis, const char *purpose,
                                        struct hslab_error *err)
{
    if (hslab_axis_direction(axis) != 0)
        return HSLAB_OK;
    return hslab_fail(err, "%s needs coordinates that rise or fall, and those of '%s' do neither",
                      purpose, axis->name);
}

enum hslab_status hslab_axis_cut(struct hslab_pool *pool, struct hslab_axis *axis,
                                 const struct hslab_cut *cut, struct hslab_error *err)
{
    const size_t size = axis->type.size;
    const char *whole = axis->values;
    if (cut->count != axis->count)
        axis->periodic = false;
    axis->count = cut->count;
    if (!whole) {
        axis->first = number_at(axis, cut->first);
        axis->step *= cut->step;
        return HSLAB_OK;
    }
    if (cut->step == 1) {
        axis->values = whole + cut->first * size;
        return HSLAB_OK;
    }

    char *part = hslab_alloc(pool, cut->count, size, err);
    if (!part)
        return HSLAB_FAILED;
    for (size_t i = 0; i < cut->count; i++)
        memcpy(part + i * size, whole + hslab_cut_index(cut, i) * size, size);
    axis->values = part;
    return HSLAB_OK;
}

enum hslab_status hslab_find_axis(const struct hslab_axis *axes, size_t rank, const char *name,
                                  size_t *found, struct hslab_error *err)
{
    static const char *const letters[] = {"x", "y", "z"};
    *found = HSLAB_INDEX_OF(name, axes, rank);
    if (*found < rank)
        return HSLAB_OK;

    /* Among axes (time, y, x), z would surprise its user. */
    bool has_letters = false;
    for (size_t i = 0; i < HSLAB_LENGTH(letters); i++)
        if (HSLAB_INDEX_OF(letters[i], axes, rank) < rank)
            has_letters = true;

    const size_t letter = HSLAB_INDEX_OF(name, letters, HSLAB_LENGTH(letters));
    if (letter < HSLAB_LENGTH(letters) && !has_letters)
        *found = letter;
    else if (!hslab_parse_count(name, found))
        *found = rank;
    if (*found < rank)
        return HSLAB_OK;

    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *names = hslab_axis_names(&local, axes, rank, err);
    if (!names)
        return HSLAB_FAILED;
    return hslab_fail(err, "has no axis '%s', but (%s)", name, names);
}

const char *hslab_axis_names(struct hslab_pool *pool, const struct hslab_axis *axes, size_t rank,
                             struct hslab_error *err)
{
    const char *names = "";
    for (size_t axis = 0; axis < rank && names; axis++)
        names = hslab_format(pool, err, "%s%s%s", names, axis > 0 ? ", " : "", axes[axis].name);
    return names;
}
