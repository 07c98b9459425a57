/*
 * A first pass finds the coordinates, and a second the span of cells that each batch of rows has.
 * Reading a box then fetches only the batches that reach it. So a table in order of its keys, as
 * group makes one, is read a fixed number of times however large it is.
 */
#include "array/from_keys.h"

#include <math.h>
#include <stdlib.h>

#include "array/dates.h"
#include "array/distinct.h"
#include "array/tiles.h"
#include "kernel/kernel.h"
#include "par/collective.h"
#include "table/scan.h"
#include "table/schema/convert.h"

#define BYTES_PER_CELL 16 /* of working memory */

struct placer {
    struct hslab_table *table;
    struct hslab_column *keys;
    struct hslab_column *columns; /* by field */

    /* By batch of rows, the least and the greatest number of a cell. */
    size_t batches;
    size_t *lowest, *highest;

    struct hslab_rows rows;
    struct hslab_buffer filled; /* a byte for each cell of the box in hand */
    struct hslab_buffer converted;
    size_t cells[HSLAB_BATCH]; /* by row of the batch in hand */
};

static struct hslab_range rows_of_batch(const struct placer *placer, size_t batch)
{
    const size_t end = hslab_min((batch + 1) * HSLAB_BATCH, placer->table->rows);
    return (struct hslab_range){.begin = batch * HSLAB_BATCH, .end = end};
}

static enum hslab_status read_batch(struct placer *placer, const struct hslab_column *column,
                                    size_t batch, size_t *n, struct hslab_error *err)
{
    const struct hslab_range rows = rows_of_batch(placer, batch);
    *n = rows.end - rows.begin;
    return hslab_table_read(placer->table, column, rows.begin, *n, &placer->rows, err);
}

static bool is_no_coordinate(const struct hslab_column *key, const void *value)
{
    struct hslab_meaning meaning = key->meaning;
    meaning.has_missing |= key->type.kind == HSLAB_FLOAT;
    return hslab_is_missing(&meaning, key->type, value);
}

/* Give an axis the distinct keys of some batches. New ones are appended, and sorted now and then.
 */
static enum hslab_status collect_keys(struct hslab_pool *pool, struct placer *placer,
                                      const struct hslab_column *key, struct hslab_range batches,
                                      struct hslab_axis *axis, struct hslab_error *err)
{
    const size_t size = key->type.size;
    char *values = NULL;
    size_t count = 0;
    size_t found = 0;
    for (size_t batch = batches.begin; batch < batches.end; batch++) {
        size_t n;
        if (read_batch(placer, key, batch, &n, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < n; i++) {
            const char *value = (const char *)placer->rows.values + i * size;
            if (is_no_coordinate(key, value))
                return hslab_fail(err, "%s: a row has no '%s'; leave it out with --where",
                                  placer->table->name, key->name);
            found = hslab_find_coordinate(axis, value, found);
            if (found < axis->count)
                continue;
            values = hslab_grow(pool, values, count, size, err);
            if (!values)
                return HSLAB_FAILED;
            memcpy(values + count * size, value, size);
            count++;
            axis->values = values;
            if (count > 2 * axis->count) {
                count = hslab_sort_distinct(values, count, key->type);
                axis->count = count;
            }
        }
    }
    axis->count = hslab_sort_distinct(values, count, key->type);
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status make_axis(struct hslab_ndarray *array, const struct hslab_world *world,
                                   size_t a, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct placer *placer = array->reader;
    const struct hslab_column *key = &placer->keys[a];
    struct hslab_axis *axis = &array->axes[a];
    *axis = (struct hslab_axis){.name = key->name, .type = key->type, .meaning = key->meaning};
    axis->meaning.has_missing = false;

    const struct hslab_range mine = hslab_my_share(world, placer->batches);
    if (hslab_agree(world, collect_keys(&local, placer, key, mine, axis, err), err))
        return HSLAB_FAILED;
    const struct hslab_span own = {.data = (void *)axis->values,
                                   .bytes = axis->count * key->type.size};
    struct hslab_span all;
    if (hslab_all_gather(array->pool, world, own, &all, err))
        return HSLAB_FAILED;
    axis->values = all.bytes > 0 ? all.data : "";
    axis->count = hslab_sort_distinct(all.data, all.bytes / key->type.size, key->type);
    return HSLAB_OK;
}

/* Set placer->cells to the numbers in a box of a batch's cells, or to SIZE_MAX for any outside. */
static enum hslab_status locate_rows(struct hslab_ndarray *array, const struct hslab_array_box *box,
                                     size_t batch, size_t *n, struct hslab_error *err)
{
    struct placer *placer = array->reader;
    memset(placer->cells, 0, sizeof placer->cells);
    for (size_t a = 0; a < array->rank; a++) {
        const struct hslab_axis *axis = &array->axes[a];
        if (read_batch(placer, &placer->keys[a], batch, n, err))
            return HSLAB_FAILED;
        size_t index = 0;
        for (size_t i = 0; i < *n; i++) {
            index = hslab_find_coordinate(
                axis, (const char *)placer->rows.values + i * axis->type.size, index);
            const bool is_inside = index >= box->start[a] && index - box->start[a] < box->count[a];
            size_t *cell = &placer->cells[i];
            if (is_inside && *cell != SIZE_MAX)
                *cell = *cell * box->count[a] + (index - box->start[a]);
            else
                *cell = SIZE_MAX;
        }
    }
    return HSLAB_OK;
}

/* Set lowest and highest for this rank's batches. The rest stay 0. */
static enum hslab_status find_spans(struct hslab_ndarray *array, const struct hslab_world *world,
                                    struct hslab_error *err)
{
    struct placer *placer = array->reader;
    if (HSLAB_NEW(array->pool, placer->lowest, placer->batches, err) ||
        HSLAB_NEW(array->pool, placer->highest, placer->batches, err))
        return HSLAB_FAILED;
    const struct hslab_array_box whole = hslab_array_whole(array);
    const struct hslab_range mine = hslab_my_share(world, placer->batches);
    for (size_t batch = mine.begin; batch < mine.end; batch++) {
        size_t n = 0;
        if (locate_rows(array, &whole, batch, &n, err))
            return HSLAB_FAILED;
        placer->lowest[batch] = SIZE_MAX;
        for (size_t i = 0; i < n; i++) {
            placer->lowest[batch] = hslab_min(placer->lowest[batch], placer->cells[i]);
            placer->highest[batch] = hslab_max(placer->highest[batch], placer->cells[i]);
        }
    }
    return HSLAB_OK;
}

static enum hslab_status refuse_repeat(const struct hslab_ndarray *array,
                                       const struct hslab_array_box *box, size_t cell,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *keys = "";
    for (size_t a = array->rank; a-- > 0;) {
        const size_t index = box->start[a] + cell % box->count[a];
        const char *value = hslab_coordinate_text(&local, &array->axes[a], index, err);
        if (!value || HSLAB_FORMAT(&local, keys, err, " %s=%s%s", array->axes[a].name, value, keys))
            return HSLAB_FAILED;
        cell /= box->count[a];
    }
    return hslab_fail(err, "%s: two rows have%s; add a key to --axes, or combine them with group",
                      array->name, keys);
}

/* Copy a field's values from the rows of a batch to their cells in a box. */
static enum hslab_status place_batch(struct hslab_ndarray *array, size_t f,
                                     const struct hslab_array_box *box, size_t batch, char *out,
                                     struct hslab_error *err)
{
    struct placer *placer = array->reader;
    const struct hslab_column *field = &array->fields[f];
    const struct hslab_column *column = &placer->columns[f];
    const size_t size = field->type.size;
    size_t n;
    if (locate_rows(array, box, batch, &n, err) || read_batch(placer, column, batch, &n, err))
        return HSLAB_FAILED;

    const char *values = placer->rows.values;
    if (!hslab_same_encoding(field, column)) {
        uint64_t lost;
        if (hslab_reserve(array->pool, &placer->converted, n * size, err))
            return HSLAB_FAILED;
        if (!hslab_convert_rows(placer->converted.data, field, values, column, n, &lost))
            return hslab_fail(err, "%s: '%s' needs every integer, so none can mark a missing cell",
                              array->name, field->name);
        values = placer->converted.data;
    }

    bool *filled = placer->filled.data;
    for (size_t i = 0; i < n; i++) {
        const size_t cell = placer->cells[i];
        if (cell == SIZE_MAX)
            continue;
        if (filled[cell])
            return refuse_repeat(array, box, cell, err);
        filled[cell] = true;
        memcpy(out + cell * size, values + i * size, size);
    }
    return HSLAB_OK;
}

/* The array's read(). */
static enum hslab_status place_rows(struct hslab_ndarray *array, size_t f,
                                    const struct hslab_array_box *box, void *out,
                                    struct hslab_error *err)
{
    struct placer *placer = array->reader;
    const struct hslab_column *field = &array->fields[f];
    const size_t cells = hslab_array_box_size(box, 0, array->rank);
    if (hslab_reserve(array->pool, &placer->filled, cells, err))
        return HSLAB_FAILED;
    bool *filled = placer->filled.data;
    memset(filled, 0, cells);

    const size_t lowest = hslab_array_place(array, box, 0);
    const size_t highest = hslab_array_place(array, box, cells - 1);
    for (size_t batch = 0; batch < placer->batches; batch++) {
        if (placer->lowest[batch] > highest || placer->highest[batch] < lowest)
            continue;
        if (place_batch(array, f, box, batch, out, err))
            return HSLAB_FAILED;
    }
    for (size_t cell = 0; cell < cells; cell++)
        if (!filled[cell])
            hslab_store_missing(&field->meaning, field->type,
                                (char *)out + cell * field->type.size);
    return HSLAB_OK;
}

static enum hslab_status start_array(struct hslab_pool *pool, struct hslab_ndarray **result,
                                     struct hslab_table *table, const char *list,
                                     struct hslab_error *err)
{
    struct hslab_key key;
    struct placer *placer;
    if (hslab_table_key(table, list, false, &key, err) || HSLAB_NEW(pool, placer, 1, err) ||
        HSLAB_NEW(pool, *result, 1, err))
        return HSLAB_FAILED;
    if (key.count == 0 || key.count > HSLAB_MAX_RANK)
        return hslab_misuse(err, "--axes takes 1 to %d columns", HSLAB_MAX_RANK);
    for (size_t a = 0; a < key.count; a++) {
        const struct hslab_column *column = &key.columns[a];
        if (HSLAB_INDEX_OF(column->name, key.columns, a) < a)
            return hslab_misuse(err, "--axes names '%s' twice", column->name);
        if (column->components != 1)
            return hslab_fail(err, "%s: '%s' has several values in a row, and so is no axis",
                              table->name, column->name);
    }

    placer->table = table;
    placer->keys = key.columns;
    placer->batches = hslab_ceil_div(table->rows, HSLAB_BATCH);
    placer->rows.pool = pool;
    **result = (struct hslab_ndarray){.pool = pool,
                                      .name = table->name,
                                      .rank = key.count,
                                      .facts = table->facts,
                                      .threads = 1,
                                      .read = place_rows,
                                      .reader = placer};
    return HSLAB_OK;
}

static enum hslab_status add_fields(struct hslab_ndarray *array, struct hslab_error *err)
{
    struct placer *placer = array->reader;
    const struct hslab_table *table = placer->table;
    const struct hslab_array_box whole = hslab_array_whole(array);
    const size_t cells = hslab_array_box_size(&whole, 0, array->rank);
    if (cells > PTRDIFF_MAX / BYTES_PER_CELL)
        return hslab_fail(err, "%s: its keys have too many values for an array", array->name);
    if (HSLAB_NEW(array->pool, placer->columns, table->chosen_count, err))
        return HSLAB_FAILED;

    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        if (HSLAB_INDEX_OF(column->name, array->axes, array->rank) < array->rank)
            continue;
        if (column->components != 1)
            return hslab_fail(err, "%s: '%s' has several values in a row; choose one with -f %s[0]",
                              table->name, column->name, column->name);
        struct hslab_column field = hslab_column_plain(column);
        if (cells != table->rows)
            hslab_allow_missing(&field);
        placer->columns[array->field_count] = *column;
        if (hslab_array_add_field(array, field, err))
            return HSLAB_FAILED;
    }
    if (array->field_count == 0)
        return hslab_fail(err, "%s: has no column besides those of --axes", array->name);
    return HSLAB_OK;
}

enum hslab_status hslab_array_from_keys(struct hslab_pool *pool, struct hslab_ndarray **result,
                                        const struct hslab_world *world, struct hslab_table *table,
                                        const char *keys, size_t memory, struct hslab_error *err)
{
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;
    if (hslab_agree(world, start_array(pool, result, table, keys, err), err))
        return HSLAB_FAILED;
    struct hslab_ndarray *array = *result;
    array->tile_cells = hslab_max(memory / BYTES_PER_CELL / 2, HSLAB_BATCH);
    for (size_t axis = 0; axis < array->rank; axis++)
        if (make_axis(array, world, axis, err))
            return HSLAB_FAILED;

    if (hslab_agree(world, add_fields(array, err) || find_spans(array, world, err), err))
        return HSLAB_FAILED;
    const struct placer *placer = array->reader;
    hslab_all_reduce(world, placer->lowest, placer->batches, HSLAB_SUM);
    hslab_all_reduce(world, placer->highest, placer->batches, HSLAB_SUM);
    return HSLAB_OK;
}
