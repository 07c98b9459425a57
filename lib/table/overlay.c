#include "table/overlay.h"

#include "kernel/move.h"
#include "par/collective.h"

/* Copy rows [first, first + n) of one of the base's columns to out, a batch at a time. */
static enum hslab_status copy_base_rows(struct hslab_overlay *overlay,
                                        const struct hslab_column *column, size_t first, size_t n,
                                        char *out, struct hslab_error *err)
{
    const size_t bytes = hslab_column_bytes(column);
    const size_t batch = hslab_batch_rows(bytes);
    for (size_t done = 0; done < n; done += batch) {
        const size_t count = hslab_min(n - done, batch);
        if (hslab_table_read(overlay->base, column, first + done, count, &overlay->rows, err))
            return HSLAB_FAILED;
        memcpy(out + done * bytes, overlay->rows.values, count * bytes);
    }
    return HSLAB_OK;
}

/* Copy the n rows whose ascending numbers are in sources from one of the base's columns to out. */
static enum hslab_status gather_base_rows(struct hslab_overlay *overlay,
                                          const struct hslab_column *column, const size_t *sources,
                                          size_t n, char *out, struct hslab_error *err)
{
    const size_t bytes = hslab_column_bytes(column);
    size_t i = 0;
    while (i < n) {
        /* Read a batch that starts at the next row wanted, and take all that are wanted from it. */
        const size_t first = sources[i];
        const size_t end = hslab_min(first + hslab_batch_rows(bytes), sources[n - 1] + 1);
        if (hslab_table_read(overlay->base, column, first, end - first, &overlay->rows, err))
            return HSLAB_FAILED;

        const char *batch = overlay->rows.values;
        for (; i < n && sources[i] < end; i++)
            memcpy(out + i * bytes, batch + (sources[i] - first) * bytes, bytes);
    }
    return HSLAB_OK;
}

static enum hslab_status read_overlay(struct hslab_table *table, size_t index, size_t first,
                                      size_t n, void *buffer, const void **values,
                                      struct hslab_error *err)
{
    struct hslab_overlay *overlay = table->reader;
    const size_t offset = first - table->own.begin;
    const char *held = overlay->held[index];
    if (held) {
        *values = held + offset * hslab_column_bytes(&table->columns[index]);
        return HSLAB_OK;
    }

    struct hslab_table *base = overlay->base;
    const struct hslab_column *column = &base->chosen[index];
    if (overlay->sources)
        return gather_base_rows(overlay, column, overlay->sources + offset, n, buffer, err);

    /* Going straight to the base's reader saves a copy, where that reader has the column as it is.
     */
    const bool computed = column->expression || column->stored_components || column->numbers_rows;
    if (!computed && !base->stream)
        return base->read(base, column->index, first, n, buffer, values, err);
    return copy_base_rows(overlay, column, first, n, buffer, err);
}

static enum hslab_status append_column(struct hslab_overlay *overlay,
                                       const struct hslab_column *column, const void *values,
                                       struct hslab_error *err)
{
    struct hslab_table *table = &overlay->table;
    if (HSLAB_GROW(table->pool, overlay->held, table->column_count, err) ||
        hslab_table_add(table, hslab_column_plain(column), err))
        return HSLAB_FAILED;

    overlay->held[table->column_count - 1] = values;
    table->chosen = table->columns;
    table->chosen_count = table->column_count;
    return HSLAB_OK;
}

enum hslab_status hslab_overlay_start(struct hslab_overlay *overlay,
                                      const struct hslab_world *world, struct hslab_table *base,
                                      const char *prefix, struct hslab_error *err)
{
    *overlay = (struct hslab_overlay){
        .prefix = prefix ? prefix : "", .base = base, .rows.pool = base->pool};
    overlay->table = (struct hslab_table){
        .pool = base->pool,
        .name = base->name,
        .rows = base->rows,
        .divided = true,
        .own = hslab_table_share(world, base),
        .read = read_overlay,
        .reader = overlay,
    };
    hslab_table_inherit_facts(&overlay->table, base);

    for (size_t c = 0; c < base->chosen_count; c++)
        if (append_column(overlay, &base->chosen[c], NULL, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

void hslab_overlay_repeat(struct hslab_overlay *overlay, const struct hslab_world *world,
                          const size_t *sources, size_t n)
{
    struct hslab_table *table = &overlay->table;
    overlay->sources = sources;
    table->own = hslab_rank_range(world, n, &table->rows);
}

enum hslab_status hslab_overlay_add(struct hslab_overlay *overlay, struct hslab_column column,
                                    const void *values, struct hslab_error *err)
{
    const struct hslab_table *table = &overlay->table;
    if (HSLAB_FORMAT(table->pool, column.name, err, "%s%s", overlay->prefix, column.name))
        return HSLAB_FAILED;
    if (hslab_table_has(table, column.name))
        return hslab_fail(err, "%s: already has a column '%s'; give a --prefix for the new ones",
                          table->name, column.name);
    return append_column(overlay, &column, values, err);
}

/* Show doubles in place of one of the base's columns, which is appended if it was not chosen. */
static enum hslab_status replace_column(struct hslab_overlay *overlay,
                                        const struct hslab_column *column, const double *values,
                                        struct hslab_error *err)
{
    struct hslab_table *table = &overlay->table;
    const size_t c = hslab_table_index_of(table, column->name);
    if (c == table->column_count && append_column(overlay, column, NULL, err))
        return HSLAB_FAILED;

    table->columns[c].type = HSLAB_F64;
    table->columns[c].meaning = hslab_meaning_as_doubles(table->columns[c].meaning);
    overlay->held[c] = values;
    return HSLAB_OK;
}

enum hslab_status hslab_overlay_move(struct hslab_overlay *overlay,
                                     const struct hslab_positions *positions, const double *points,
                                     struct hslab_error *err)
{
    if (positions->vector.name)
        return replace_column(overlay, &positions->vector, points, err);

    const size_t n = overlay->table.own.end - overlay->table.own.begin;
    const size_t point_bytes = positions->dimensions * sizeof(double);
    for (size_t axis = 0; axis < positions->dimensions; axis++) {
        double *values;
        if (HSLAB_BULK(overlay->table.pool, values, n, err))
            return HSLAB_FAILED;
        hslab_copy_strided(values, sizeof(double), points + axis, point_bytes, n, sizeof(double));
        if (replace_column(overlay, &positions->axes[axis], values, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
