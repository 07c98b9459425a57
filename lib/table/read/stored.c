#include "table/read/stored.h"

#include "kernel/move.h"

/* Point rows->values at whole rows, with all their components. rows->stored has room for them. */
static enum hslab_status fetch(struct hslab_table *table, const struct hslab_column *column,
                               size_t first, size_t n, struct hslab_rows *rows,
                               struct hslab_error *err)
{
    void *buffer = rows->stored.data;
    rows->values = buffer;
    if (n == 0)
        return HSLAB_OK;
    if (!column->numbers_rows)
        return table->read(table, column->index, first, n, buffer, &rows->values, err);

    if (column->index == HSLAB_ROW_INDEX) {
        if (table->numbered_read != table->read)
            return hslab_fail(err, "%s: has no 'row' here, since it is not read as a table",
                              table->name);
        if (table->selects_rows)
            return table->read(table, column->index, first, n, buffer, &rows->values, err);
    }

    size_t *numbers = buffer;
    for (size_t i = 0; i < n; i++)
        numbers[i] = first + i;
    return HSLAB_OK;
}

/* Read one component of a vector. The whole vectors are fetched, a batch at a time. */
static enum hslab_status pick_component(struct hslab_table *table,
                                        const struct hslab_column *column, size_t first, size_t n,
                                        struct hslab_rows *rows, struct hslab_error *err)
{
    const size_t size = column->type.size;
    const size_t row_bytes = column->stored_components * size;
    const size_t step = hslab_batch_rows(row_bytes);
    if (hslab_reserve(rows->pool, &rows->stored, hslab_min(n, step) * row_bytes, err) ||
        hslab_reserve(rows->pool, &rows->picked, hslab_saturating_product(n, size), err))
        return HSLAB_FAILED;

    for (size_t done = 0; done < n; done += step) {
        const size_t count = hslab_min(n - done, step);
        if (fetch(table, column, first + done, count, rows, err))
            return HSLAB_FAILED;
        const char *component = (const char *)rows->values + column->component * size;
        hslab_copy_strided((char *)rows->picked.data + done * size, size, component, row_bytes,
                           count, size);
    }
    rows->values = rows->picked.data;
    return HSLAB_OK;
}

enum hslab_status hslab_table_read_stored(struct hslab_table *table,
                                          const struct hslab_column *column, size_t first, size_t n,
                                          struct hslab_rows *rows, struct hslab_error *err)
{
    if (table->stream)
        return hslab_fail(err, "%s: a streamed table must be held in memory before it is read",
                          table->name);
    if (hslab_table_need_readable(table, column, err))
        return HSLAB_FAILED;

    if (column->stored_components != 0)
        return pick_component(table, column, first, n, rows, err);

    /* Where the rows are mapped, the buffer is never touched, and so takes no memory. */
    const size_t bytes = hslab_saturating_product(n, hslab_column_bytes(column));
    return hslab_reserve(rows->pool, &rows->stored, bytes, err) ||
           fetch(table, column, first, n, rows, err);
}

enum hslab_status hslab_rows_to_doubles(struct hslab_rows *rows, const struct hslab_column *column,
                                        size_t n, struct hslab_error *err)
{
    if (hslab_same_type(column->type, HSLAB_F64))
        return HSLAB_OK;

    const size_t count = n * column->components;
    if (hslab_reserve(rows->pool, &rows->widened, count * sizeof(double), err))
        return HSLAB_FAILED;
    hslab_load_doubles(rows->widened.data, &column->meaning, column->type, rows->values, count);
    rows->values = rows->widened.data;
    return HSLAB_OK;
}
