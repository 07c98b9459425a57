/* The index as tables. */
#include "events/index.h"

#define WINDOW 256

/* The last of count records, each with its first row at an offset, that starts at or before a row.
 */
static enum hslab_status search(const struct hslab_spill *spill, size_t at, size_t size,
                                size_t count, size_t row, size_t *found, struct hslab_error *err)
{
    for (*found = 0; count > 1; count -= count / 2) {
        size_t start;
        if (hslab_spill_read(spill, at + (*found + count / 2) * size, &start, sizeof start, err))
            return HSLAB_FAILED;
        *found += start <= row ? count / 2 : 0;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_extent_seek(struct hslab_extent_cursor *cursor, size_t row,
                                    struct hslab_error *err)
{
    const struct hslab_indexed *of = cursor->of;
    const enum hslab_status status =
        search(&of->index->spill, of->extents_at + offsetof(struct hslab_extent, rows),
               sizeof *cursor->batch, of->extents.rows, row, &cursor->next, err);
    cursor->loaded = 0;
    return status;
}

enum hslab_status hslab_extent_next(struct hslab_extent_cursor *cursor,
                                    struct hslab_indexed_extent *extent, struct hslab_error *err)
{
    const struct hslab_indexed *of = cursor->of;
    const size_t place = cursor->next % HSLAB_LENGTH(cursor->batch);
    if (cursor->next >= cursor->loaded) {
        cursor->loaded =
            hslab_min(cursor->next - place + HSLAB_LENGTH(cursor->batch), of->extents.rows);
        if (hslab_spill_read(&of->index->spill, of->extents_at + cursor->next * sizeof *extent,
                             cursor->batch + place,
                             (cursor->loaded - cursor->next) * sizeof *extent, err))
            return HSLAB_FAILED;
    }
    *extent = cursor->batch[place];
    cursor->next++;
    return HSLAB_OK;
}

static enum hslab_status read_keys(struct hslab_table *table, size_t index, size_t first, size_t n,
                                   void *buffer, const void **values, struct hslab_error *err)
{
    (void)index, (void)values;
    return hslab_spill_read(table->reader, first * sizeof(struct hslab_event_key), buffer,
                            n * sizeof(struct hslab_event_key), err);
}

static enum hslab_status read_extents(struct hslab_table *table, size_t index, size_t first,
                                      size_t n, void *buffer, const void **values,
                                      struct hslab_error *err)
{
    (void)index, (void)values;
    struct hslab_extent_cursor cursor = {table->reader, first};
    struct hslab_indexed_extent next;
    for (size_t i = 0; i < n; i++) {
        if (hslab_extent_next(&cursor, &next, err))
            return HSLAB_FAILED;
        ((struct hslab_extent *)buffer)[i] = next.extent;
    }
    return HSLAB_OK;
}

/* Point *values at n rows that follow one another in the product. */
static enum hslab_status read_stretch(const struct hslab_indexed *of, size_t index, size_t first,
                                      size_t n, char *out, const void **values,
                                      struct hslab_error *err)
{
    struct hslab_table *table = &of->product->table;
    *values = out;
    return table->read(table, table->chosen[index].index, first, n, out, values, err);
}

static enum hslab_status read_rows(struct hslab_table *table, size_t index, size_t first, size_t n,
                                   void *buffer, const void **values, struct hslab_error *err)
{
    const struct hslab_indexed *of = table->reader;
    const size_t bytes = hslab_column_bytes(&table->columns[index]);
    struct hslab_stretch window[WINDOW + 1],
        pending = {first, 0}; /* not read yet, in case the next goes on from it */
    const void *piece;
    size_t next, row = first;
    if (search(&of->index->spill, of->stretches_at, sizeof *window, of->stretch_count, first, &next,
               err))
        return HSLAB_FAILED;
    for (size_t i = WINDOW; pending.row < first + n; i++, next++) {
        if (i == WINDOW && row < first + n) {
            const size_t count = hslab_min(of->stretch_count - next, WINDOW + 1);
            window[hslab_min(count, WINDOW)].row = table->rows;
            if (hslab_spill_read(&of->index->spill, of->stretches_at + next * sizeof *window,
                                 window, count * sizeof *window, err))
                return HSLAB_FAILED;
            i = 0;
        }
        const size_t source_row =
            row < first + n ? window[i].source_row + (row - window[i].row) : SIZE_MAX;
        if (source_row != pending.source_row + (row - pending.row)) {
            char *out = (char *)buffer + (pending.row - first) * bytes;
            if (row > pending.row &&
                read_stretch(of, index, pending.source_row, row - pending.row, out, &piece, err))
                return HSLAB_FAILED;
            if (row - pending.row == n)
                *values = piece;
            else if (row > pending.row && piece != out)
                memcpy(out, piece, (row - pending.row) * bytes);
            pending = (struct hslab_stretch){row, source_row};
        }
        row = row < first + n ? hslab_min(window[i + 1].row, first + n) : row;
    }
    return HSLAB_OK;
}

static enum hslab_status start_view(struct hslab_pool *pool, struct hslab_table *table,
                                    const struct hslab_column *columns, size_t count, void *reader,
                                    struct hslab_error *err)
{
    table->pool = pool;
    table->reader = reader;
    for (size_t c = 0; c < count; c++)
        if (hslab_table_add(table, hslab_column_plain(&columns[c]), err))
            return HSLAB_FAILED;
    return hslab_table_choose(table, NULL, err);
}

enum hslab_status hslab_index_views(struct hslab_pool *pool, struct hslab_event_index *index,
                                    struct hslab_error *err)
{
    const struct hslab_column keys = hslab_column("events", HSLAB_I64, HSLAB_KEY_PARTS),
                              extents = hslab_column("extents", HSLAB_I64, HSLAB_EXTENT_WORDS);
    for (struct hslab_indexed *p = index->products; p < index->products + index->count; p++) {
        const struct hslab_table *whole = &p->product->table;
        p->rows.name = p->extents.name = whole->name;
        p->rows.origin = whole->origin;
        p->rows.read = read_rows;
        p->extents.read = read_extents;
        if (start_view(pool, &p->rows, whole->chosen, whole->chosen_count, p, err) ||
            start_view(pool, &p->extents, &extents, 1, p, err))
            return HSLAB_FAILED;
    }
    index->keys.name = index->events->given->name;
    index->keys.read = read_keys;
    return start_view(pool, &index->keys, &keys, 1, &index->spill, err);
}
