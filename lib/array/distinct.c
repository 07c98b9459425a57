#include "array/distinct.h"

#include <stdlib.h>

/* Ascending order of values, for qsort_r(). context is their type. */
static int compare_values(const void *a, const void *b, void *context)
{
    const struct hslab_type *type = context;
    if (type->kind == HSLAB_STRING)
        return strncmp(a, b, type->size);
    if (hslab_same_type(*type, HSLAB_F64))
        return hslab_compare_doubles(a, b);
    if (type->kind == HSLAB_FLOAT) {
        const double first = *(const float *)a;
        const double second = *(const float *)b;
        return hslab_compare_doubles(&first, &second);
    }

    /* With their sign bits flipped, signed integers are in the order of unsigned ones. */
    const uint64_t sign = type->kind == HSLAB_INT ? (uint64_t)1 << 63 : 0;
    const uint64_t first = hslab_load_integer(*type, a) ^ sign;
    const uint64_t second = hslab_load_integer(*type, b) ^ sign;
    return hslab_compare_sizes(first, second);
}

size_t hslab_sort_distinct(void *values, size_t count, struct hslab_type type)
{
    if (count == 0)
        return 0;
    qsort_r(values, count, type.size, compare_values, &type);

    char *last_kept = values;
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        const char *value = (const char *)values + i * type.size;
        if (compare_values(value, last_kept, &type) == 0)
            continue;
        last_kept += type.size;
        memmove(last_kept, value, type.size);
        kept++;
    }
    return kept;
}

size_t hslab_find_coordinate(const struct hslab_axis *axis, const void *value, size_t guess)
{
    struct hslab_type type = axis->type;
    const char *values = axis->values;
    for (size_t i = guess; i < hslab_min(guess + 2, axis->count); i++)
        if (compare_values(values + i * type.size, value, &type) == 0)
            return i;

    struct hslab_range left = {.end = axis->count};
    while (left.begin < left.end) {
        const size_t middle = (left.begin + left.end) / 2;
        const int order = compare_values(values + middle * type.size, value, &type);
        if (order == 0)
            return middle;
        if (order < 0)
            left.begin = middle + 1;
        else
            left.end = middle;
    }
    return axis->count;
}
