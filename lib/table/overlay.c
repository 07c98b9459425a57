#include "table/overlay.h"

#include "kernel/move.h"
#include "par/collective.h"

static enum hslab_status read_overlay(struct hslab_table *table, size_t index, size_t first,
                                      size_t n, void *buffer, const void **values,
                                      struct hslab_error *err)
{
    struct hslab_overlay *o = table->reader;
    const size_t bytes = hslab_column_bytes(&table->columns[index]), own = first - table->own.begin;
    if (o->held[index]) {
        *values = (const char *)o->held[index] + own * bytes;
        return HSLAB_OK;
    }
    const struct hslab_column *column = &o->base->chosen[index];
    if (!o->sources && !column->expression && !column->stored_components && !column->numbers_rows)
        return o->base->read(o->base, column->index, first, n, buffer, values, err);
    for (size_t i = 0; i < n;) {
        const size_t start = o->sources ? o->sources[own + i] : first + i;
        const size_t end =
            hslab_min(start + HSLAB_BATCH, o->sources ? o->sources[own + n - 1] + 1 : first + n);
        if (hslab_table_read(o->base, column, start, end - start, &o->rows, err))
            return HSLAB_FAILED;
        for (size_t row; i < n && (row = o->sources ? o->sources[own + i] : first + i) < end; i++)
            memcpy((char *)buffer + i * bytes, (const char *)o->rows.values + (row - start) * bytes,
                   bytes);
    }
    return HSLAB_OK;
}

static enum hslab_status append(struct hslab_overlay *o, struct hslab_column column,
                                const void *values, struct hslab_error *err)
{
    struct hslab_table *table = &o->table;
    if (HSLAB_GROW(table->pool, o->held, table->column_count, err) ||
        hslab_table_add(table, hslab_column_plain(&column), err))
        return HSLAB_FAILED;
    o->held[table->column_count - 1] = values;
    table->chosen = table->columns;
    table->chosen_count = table->column_count;
    return HSLAB_OK;
}

enum hslab_status hslab_overlay_start(struct hslab_overlay *overlay,
                                      const struct hslab_world *world, struct hslab_table *base,
                                      const char *prefix, struct hslab_error *err)
{
    *overlay = (struct hslab_overlay){{base->pool, base->name, base->rows, .divided = true,
                                       .own = hslab_table_share(world, base), .read = read_overlay,
                                       .reader = overlay},
                                      prefix ? prefix : "",
                                      base,
                                      .rows.pool = base->pool};
    memcpy(overlay->table.period, base->period, sizeof base->period);
    for (size_t c = 0; c < base->chosen_count; c++)
        if (append(overlay, base->chosen[c], NULL, err))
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
    if (HSLAB_INDEX_OF(column.name, table->columns, table->column_count) < table->column_count)
        return hslab_fail(err, "%s: already has a column '%s'; give a --prefix for the new ones",
                          table->name, column.name);
    return append(overlay, column, values, err);
}

static enum hslab_status replace(struct hslab_overlay *o, const struct hslab_column *old,
                                 const void *values, struct hslab_error *err)
{
    const size_t c = HSLAB_INDEX_OF(old->name, o->table.columns, o->table.column_count);
    if (c == o->table.column_count && append(o, *old, NULL, err))
        return HSLAB_FAILED;
    o->table.columns[c].type = HSLAB_F64;
    o->held[c] = values;
    return HSLAB_OK;
}

enum hslab_status hslab_overlay_move(struct hslab_overlay *overlay,
                                     const struct hslab_positions *positions, const double *points,
                                     struct hslab_error *err)
{
    const size_t n = overlay->table.own.end - overlay->table.own.begin, d = positions->dimensions;
    if (positions->vector.name)
        return replace(overlay, &positions->vector, points, err);
    for (size_t a = 0; a < d; a++) {
        double *values;
        if (HSLAB_BULK(overlay->table.pool, values, n, err) ||
            replace(overlay, &positions->axes[a], values, err))
            return HSLAB_FAILED;
        hslab_copy_strided(values, sizeof *values, points + a, d * sizeof *points, n,
                           sizeof *values);
    }
    return HSLAB_OK;
}
