#include "events/relations/pointers.h"

bool hslab_pointer_uses(const struct hslab_pointer *pointer, const struct hslab_product *product,
                        const char *column)
{
    for (size_t i = 0; i < HSLAB_LENGTH(pointer->columns) && pointer->columns[i].name; i++)
        if (pointer->holder == product && strcmp(pointer->columns[i].name, column) == 0)
            return true;
    return false;
}

/* No table has so many rows as the bounds, within which sums cannot overflow. */
static int64_t clamp(int64_t number)
{
    const int64_t most = INT64_MAX / 4;
    if (number > most)
        return most;
    return number < -most ? -most : number;
}

/* The value that stands for no row in a column: its _FillValue, or the highest of its type. */
static uint64_t mark_of_none(const struct hslab_column *column)
{
    struct hslab_attribute fill;
    uint64_t bits;
    if (hslab_attributes_find(column->meaning.attributes, "_FillValue", &fill) && fill.count == 1 &&
        hslab_attribute_integer(&fill, 0, column->type, &bits))
        return bits;
    return hslab_usual_missing_integer(column->type);
}

/* Read n rows of one of a pointer's columns, with -1 for the mark of none unless it is a row. */
static enum hslab_status read_numbers(struct hslab_pool *pool, const struct hslab_pointer *pointer,
                                      size_t which, size_t target_rows, size_t first, size_t n,
                                      int64_t *numbers, struct hslab_error *err)
{
    const struct hslab_column *column = &pointer->columns[which];
    const struct hslab_type type = column->type;
    const uint64_t none = mark_of_none(column);
    const bool is_count = which == 1 && pointer->kind == HSLAB_STARTS_AND_COUNTS;
    const int64_t base = is_count ? 0 : pointer->base;
    struct hslab_rows rows = {.pool = pool};
    if (hslab_table_read(&pointer->holder->table, column, first, n, &rows, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        const uint64_t bits = hslab_load_integer(type, (const char *)rows.values + i * type.size);
        numbers[i] = bits == none && bits > target_rows ? -1 : clamp((int64_t)bits) - base;
    }
    return HSLAB_OK;
}

/* own points at the row's number in the first column, between those of its neighbours. */
static struct hslab_pointed_rows to_range(enum hslab_pointer_kind kind, const int64_t *own,
                                          int64_t second)
{
    switch (kind) {
    case HSLAB_LAST_ROWS:
        return (struct hslab_pointed_rows){own[-1] + 1, own[0] + 1};
    case HSLAB_ENDS:
    case HSLAB_COUNTS:
        return (struct hslab_pointed_rows){own[-1], own[0]};
    case HSLAB_STARTS:
        return (struct hslab_pointed_rows){own[0], own[1]};
    case HSLAB_STARTS_AND_STOPS:
        return (struct hslab_pointed_rows){own[0], second};
    case HSLAB_FIRST_AND_LAST_ROWS:
        return (struct hslab_pointed_rows){own[0], second + 1};
    case HSLAB_STARTS_AND_COUNTS:
        return (struct hslab_pointed_rows){own[0], own[0] + second};
    default:
        return (struct hslab_pointed_rows){own[0], own[0] + 1};
    }
}

enum hslab_status hslab_read_pointer(const struct hslab_pointer *pointer,
                                     const struct hslab_part *part, struct hslab_range rows,
                                     size_t target_rows, struct hslab_pointed_rows *pointed,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t n = rows.end - rows.begin;
    const size_t first = part->rows.begin + rows.begin;
    int64_t *numbers; /* with one more on each side */
    int64_t *seconds;
    if (HSLAB_NEW(&local, numbers, n + 2, err) || HSLAB_NEW(&local, seconds, n, err))
        return HSLAB_FAILED;
    numbers[0] = pointer->kind == HSLAB_LAST_ROWS ? -1 : 0;
    numbers[n + 1] = (int64_t)target_rows;

    const size_t before = rows.begin > 0 ? 1 : 0;
    const size_t after = rows.end < part->table->rows ? 1 : 0;
    if (read_numbers(&local, pointer, 0, target_rows, first - before, before + n + after,
                     numbers + 1 - before, err))
        return HSLAB_FAILED;
    if (pointer->columns[1].name &&
        read_numbers(&local, pointer, 1, target_rows, first, n, seconds, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < n; i++) {
        if (pointer->kind == HSLAB_COUNTS)
            numbers[i + 1] = clamp(numbers[i] + numbers[i + 1]);
        pointed[i] = to_range(pointer->kind, &numbers[i + 1], seconds[i]);
    }
    return HSLAB_OK;
}
