#include "array/rows.h"

#include "array/dates.h"
#include "array/tiles.h"
#include "table/expr/evaluate.h"
#include "table/schema/convert.h"

/* Where a column of the table gets its values. */
struct source {
    /* A field keeps a window: the values of some rows, which were read together. */
    struct hslab_buffer window;
    struct hslab_range rows;

    /* Any other column has a value for each index of one axis, or else is constant. */
    struct hslab_axis values;
    size_t axis; /* HSLAB_MAX_RANK if it is constant */
};

struct reader {
    struct hslab_ndarray *array;
    struct source *sources;     /* by column; the first are the array's fields */
    struct hslab_array_box box; /* the cells that are rows */
    bool is_tile;               /* the box is small enough to be one window */
};

static enum hslab_status load_window(struct reader *reader, size_t field, size_t row,
                                     struct hslab_error *err)
{
    struct hslab_ndarray *array = reader->array;
    struct source *source = &reader->sources[field];
    const struct hslab_array_box box =
        reader->is_tile ? reader->box : hslab_window_around(array, row);
    const size_t cells = hslab_array_box_size(&box, 0, array->rank);

    source->rows = (struct hslab_range){0};
    if (hslab_reserve(array->pool, &source->window, cells * array->fields[field].type.size, err) ||
        array->read(array, field, &box, source->window.data, err))
        return HSLAB_FAILED;
    source->rows.begin = reader->is_tile ? 0 : hslab_array_place(array, &box, 0);
    source->rows.end = source->rows.begin + cells;
    return HSLAB_OK;
}

static enum hslab_status read_field(struct reader *reader, size_t field, struct hslab_range rows,
                                    char *out, struct hslab_error *err)
{
    const struct source *source = &reader->sources[field];
    const size_t size = reader->array->fields[field].type.size;
    size_t row = rows.begin;
    while (row < rows.end) {
        const bool is_loaded = row >= source->rows.begin && row < source->rows.end;
        if (!is_loaded && load_window(reader, field, row, err))
            return HSLAB_FAILED;
        const size_t n = hslab_min(rows.end, source->rows.end) - row;
        const char *window = source->window.data;
        memcpy(out + (row - rows.begin) * size, window + (row - source->rows.begin) * size,
               n * size);
        row += n;
    }
    return HSLAB_OK;
}

/* Make n values equal to the first, by doubling. */
static void repeat_first(char *values, size_t n, size_t size)
{
    for (size_t done = 1; done < n; done *= 2)
        memcpy(values + done * size, values, hslab_min(done, n - done) * size);
}

static void read_coordinates(const struct reader *reader, const struct source *source,
                             struct hslab_range rows, char *out)
{
    const struct hslab_array_box *box = &reader->box;
    const size_t size = source->values.type.size;
    if (source->axis == HSLAB_MAX_RANK) {
        hslab_axis_copy(&source->values, 0, 1, out);
        repeat_first(out, rows.end - rows.begin, size);
        return;
    }

    const size_t length = box->count[source->axis];
    const size_t repeats = hslab_array_box_size(box, source->axis + 1, reader->array->rank);
    size_t row = rows.begin;
    while (row < rows.end) {
        const size_t index = row / repeats % length;
        const size_t run = repeats == 1 ? length - index : repeats - row % repeats;
        const size_t n = hslab_min(run, rows.end - row);
        hslab_axis_copy(&source->values, box->start[source->axis] + index, repeats == 1 ? n : 1,
                        out);
        if (repeats > 1)
            repeat_first(out, n, size);
        out += n * size;
        row += n;
    }
}

/* The table's read(). */
static enum hslab_status read_rows(struct hslab_table *table, size_t index, size_t first, size_t n,
                                   void *buffer, const void **values, struct hslab_error *err)
{
    (void)values;
    struct reader *reader = table->reader;
    const struct hslab_range rows = {.begin = first, .end = first + n};
    if (index < reader->array->field_count)
        return read_field(reader, index, rows, buffer, err);
    read_coordinates(reader, &reader->sources[index], rows, buffer);
    return HSLAB_OK;
}

/* Add a column that has a value for each index of an axis, unless its name is taken. */
static enum hslab_status add_along(struct hslab_table *table, struct hslab_column column,
                                   struct hslab_axis values, size_t axis, struct hslab_error *err)
{
    if (hslab_table_has(table, column.name))
        return HSLAB_OK;
    struct reader *reader = table->reader;
    struct source *source = &reader->sources[table->column_count];
    source->values = values;
    source->axis = axis < reader->array->rank ? axis : HSLAB_MAX_RANK;
    column.derived = true;
    return hslab_table_add(table, column, err);
}

static enum hslab_status add_coordinates(struct hslab_table *table,
                                         const struct hslab_ndarray *array, struct hslab_error *err)
{
    struct hslab_axis axes[2 * HSLAB_MAX_RANK];
    const size_t count = array->rank + array->dropped_count;
    memcpy(axes, array->axes, array->rank * sizeof *axes);
    memcpy(axes + array->rank, array->dropped, array->dropped_count * sizeof *axes);
    for (size_t axis = 0; axis < count; axis++) {
        struct hslab_column column = hslab_column(axes[axis].name, axes[axis].type, 1);
        column.meaning = axes[axis].meaning;
        if (add_along(table, column, axes[axis], axis, err))
            return HSLAB_FAILED;
    }

    const struct hslab_axis *time = hslab_time_axis(axes, count);
    if (!time)
        return HSLAB_OK;
    struct hslab_column fields[HSLAB_DATE_FIELDS];
    int32_t *values[HSLAB_DATE_FIELDS];
    if (hslab_date_fields(table->pool, time, fields, values, err))
        return HSLAB_FAILED;
    for (size_t part = 0; part < HSLAB_DATE_FIELDS; part++) {
        const struct hslab_axis along = {.type = HSLAB_I32, .values = values[part]};
        if (add_along(table, fields[part], along, (size_t)(time - axes), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static size_t most_columns(const struct hslab_ndarray *array)
{
    return array->field_count + array->rank + array->dropped_count + HSLAB_DATE_FIELDS;
}

enum hslab_status hslab_array_as_table(struct hslab_ndarray *array, struct hslab_table *table,
                                       struct hslab_error *err)
{
    struct reader *reader;
    if (HSLAB_NEW(table->pool, reader, 1, err) ||
        HSLAB_NEW(table->pool, reader->sources, most_columns(array), err))
        return HSLAB_FAILED;
    reader->array = array;
    reader->box = hslab_array_whole(array);

    array->table = table;
    table->rows = hslab_array_box_size(&reader->box, 0, array->rank);
    table->facts = array->facts;
    table->read = read_rows;
    table->reader = reader;
    for (size_t f = 0; f < array->field_count; f++)
        if (hslab_table_add(table, array->fields[f], err))
            return HSLAB_FAILED;
    return add_coordinates(table, array, err);
}

bool hslab_is_coordinate(const struct hslab_ndarray *array, const struct hslab_column *column)
{
    const bool is_field = column->index < array->field_count && array->rank > 1;
    return !is_field && HSLAB_INDEX_OF(column->name, array->axes, array->rank) < array->rank;
}

/* The reader of an array of columns. It has a table of its own, whose rows are the box in hand. */
struct computer {
    struct hslab_table table;
    struct reader reader;
    struct hslab_column *columns; /* by field */
    struct hslab_rows rows;
    uint32_t kept[HSLAB_BATCH];
};

static void move_to_box(struct computer *computer, const struct hslab_array_box *box)
{
    struct reader *reader = &computer->reader;
    if (reader->is_tile && memcmp(&reader->box, box, sizeof *box) == 0)
        return;
    reader->box = *box;
    reader->is_tile = true;
    for (size_t f = 0; f < reader->array->field_count; f++)
        reader->sources[f].rows = (struct hslab_range){0};
    computer->table.rows = hslab_array_box_size(box, 0, reader->array->rank);
}

/* Make the values of a batch's rows missing where they fail the filter. */
static enum hslab_status mask_batch(struct computer *computer, const struct hslab_column *field,
                                    size_t first, size_t n, char *values, struct hslab_error *err)
{
    size_t count;
    if (hslab_filter(&computer->table, first, n, computer->kept, &count, err))
        return HSLAB_FAILED;
    size_t next = 0;
    for (size_t i = 0; i < n; i++) {
        if (next < count && computer->kept[next] == i)
            next++;
        else
            hslab_store_missing(&field->meaning, field->type, values + i * field->type.size);
    }
    return HSLAB_OK;
}

static enum hslab_status compute_box(struct hslab_ndarray *result, size_t f,
                                     const struct hslab_array_box *box, void *out,
                                     struct hslab_error *err)
{
    struct computer *computer = result->reader;
    struct hslab_ndarray *array = computer->reader.array;
    struct hslab_table *table = &computer->table;
    const struct hslab_column *column = &computer->columns[f];
    const struct hslab_column *field = &result->fields[f];
    const bool is_stored =
        !column->expression && !column->numbers_rows && column->index < array->field_count;
    if (is_stored && !table->filter)
        return array->read(array, column->index, box, out, err);

    move_to_box(computer, box);
    for (size_t first = 0; first < table->rows; first += HSLAB_BATCH) {
        const size_t n = hslab_min(table->rows - first, HSLAB_BATCH);
        char *values = (char *)out + first * field->type.size;
        if (hslab_table_read(table, column, first, n, &computer->rows, err))
            return HSLAB_FAILED;
        uint64_t lost;
        if (hslab_same_encoding(field, column))
            memcpy(values, computer->rows.values, n * field->type.size);
        else if (!hslab_convert_rows(values, field, computer->rows.values, column, n, &lost))
            return hslab_fail(err, "%s: '%s' needs every integer, so none can mark a missing cell",
                              table->name, field->name);
        if (table->filter && mask_batch(computer, field, first, n, values, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status start_computer(struct hslab_pool *pool, struct computer *computer,
                                        struct hslab_ndarray *array, struct hslab_error *err)
{
    const struct reader *whole = array->table->reader;
    struct source *sources;
    if (HSLAB_NEW(pool, sources, most_columns(array), err) ||
        hslab_table_clone(&computer->table, array->table, err))
        return HSLAB_FAILED;
    for (size_t c = array->field_count; c < most_columns(array); c++)
        sources[c] = whole->sources[c];
    computer->reader = (struct reader){.array = array, .sources = sources};
    computer->table.reader = &computer->reader;
    computer->table.numbered_read = NULL; /* its rows are not numbered as the input's are */
    computer->rows.pool = pool;
    return HSLAB_OK;
}

enum hslab_status hslab_array_of_columns(struct hslab_pool *pool, struct hslab_ndarray **result,
                                         struct hslab_ndarray *array,
                                         const struct hslab_column *columns, size_t count,
                                         struct hslab_error *err)
{
    struct computer *computer;
    if (HSLAB_NEW(pool, computer, 1, err) || HSLAB_NEW(pool, computer->columns, count, err))
        return HSLAB_FAILED;
    if (start_computer(pool, computer, array, err) ||
        hslab_array_new_like(pool, result, array, err))
        return HSLAB_FAILED;
    (*result)->read = compute_box;
    (*result)->reader = computer;

    for (size_t c = 0; c < count; c++) {
        if (hslab_table_need_readable(array->table, &columns[c], err))
            return HSLAB_FAILED;
        if (columns[c].components != 1)
            return hslab_fail(err, "%s: '%s' has several values in a cell; choose one, as NAME[0]",
                              array->name, columns[c].name);
        computer->columns[c] = columns[c];
        struct hslab_column field = hslab_column_plain(&columns[c]);
        if (array->table->filter)
            hslab_allow_missing(&field);
        if (hslab_array_add_field(*result, field, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_array_of_chosen(struct hslab_pool *pool, struct hslab_ndarray **result,
                                        struct hslab_ndarray *array, struct hslab_error *err)
{
    const struct hslab_table *table = array->table;
    struct hslab_column *columns;
    if (HSLAB_NEW(pool, columns, table->chosen_count, err))
        return HSLAB_FAILED;
    size_t count = 0;
    for (size_t c = 0; c < table->chosen_count; c++)
        if (!hslab_is_coordinate(array, &table->chosen[c]))
            columns[count++] = table->chosen[c];
    return hslab_array_of_columns(pool, result, array, columns, count, err);
}
