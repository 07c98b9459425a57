/* The index as tables. */
#include "events/index/index.h"

#define WINDOW 1024

/*
 * The last of count records, each with its first row at an offset, that starts at or before a row.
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

static const struct hslab_segment *segment_with(const struct hslab_indexed *of, size_t number,
                                                bool of_row)
{
    const struct hslab_segment *found = of->segments;
    for (size_t count = of->segment_count; count > 1; count -= count / 2)
        found +=
            (of_row ? found[count / 2].row : found[count / 2].extent) <= number ? count / 2 : 0;
    return found;
}

enum hslab_status hslab_extent_seek(struct hslab_extent_cursor *cursor, size_t row,
                                    struct hslab_error *err)
{
    const struct hslab_segment *s = segment_with(cursor->of, row, true);
    const enum hslab_status status =
        search(&cursor->of->index->spill, s->at + offsetof(struct hslab_extent, rows),
               sizeof *cursor->batch, s[1].extent - s->extent, row - s->row + s->stored_row,
               &cursor->next, err);
    cursor->next += s->extent;
    cursor->loaded = (struct hslab_range){0};
    return status;
}

static enum hslab_status load_extents(const struct hslab_indexed *of, size_t first, size_t n,
                                      struct hslab_extent *out, struct hslab_error *err)
{
    for (const struct hslab_segment *s = segment_with(of, first, false); n; s++) {
        const size_t count = hslab_min(n, s[1].extent - first), shift = s->row - s->stored_row;
        if (hslab_spill_read(&of->index->spill, s->at + (first - s->extent) * sizeof *out, out,
                             count * sizeof *out, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < count; i++, out++)
            out->rows = (struct hslab_range){out->rows.begin + shift, out->rows.end + shift};
        first += count;
        n -= count;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_extent_next(struct hslab_extent_cursor *cursor, struct hslab_extent *extent,
                                    struct hslab_error *err)
{
    if (cursor->next >= cursor->loaded.end) {
        const size_t n =
            hslab_min(cursor->of->extents.rows - cursor->next, HSLAB_LENGTH(cursor->batch));
        cursor->loaded = (struct hslab_range){cursor->next, cursor->next + n};
        if (load_extents(cursor->of, cursor->next, n, cursor->batch, err))
            return HSLAB_FAILED;
    }
    *extent = cursor->batch[cursor->next++ - cursor->loaded.begin];
    return HSLAB_OK;
}

static enum hslab_status load_keys(const struct hslab_event_index *index, size_t first, size_t n,
                                   struct hslab_event_key *out, struct hslab_error *err)
{
    return hslab_spill_read(&index->spill, index->keys_at + first * sizeof *out, out,
                            n * sizeof *out, err);
}

/* Load the batch with a key, which is usually the next batch, by galloping. */
static enum hslab_status load_batch(struct hslab_event_cursor *c, const struct hslab_event_key *key,
                                    struct hslab_error *err)
{
    const size_t batch = HSLAB_LENGTH(c->batch), all = c->index->keys.rows;
    bool growing = true;
    for (size_t step = batch; step >= batch; step = growing ? 2 * step : step / 2) {
        if (c->next + step < all && load_keys(c->index, c->next + step, 1, c->batch, err))
            return HSLAB_FAILED;
        if (c->next + step < all && hslab_key_compare(c->batch, key, HSLAB_KEY_PARTS) <= 0)
            c->next += step;
        else
            growing = false;
    }
    c->loaded = (struct hslab_range){c->next, hslab_min(c->next + batch, all)};
    return load_keys(c->index, c->next, c->loaded.end - c->next, c->batch, err);
}

enum hslab_status hslab_event_place(struct hslab_event_cursor *cursor,
                                    const struct hslab_event_key *key, int64_t *place,
                                    struct hslab_error *err)
{
    *place = -1;
    for (; key->parts[HSLAB_KEY_PARTS - 1] != HSLAB_NO_PART &&
           cursor->next < cursor->index->keys.rows;
         cursor->next++) {
        if (cursor->next == cursor->loaded.end && load_batch(cursor, key, err))
            return HSLAB_FAILED;
        if (!hslab_key_compare(&cursor->batch[cursor->next - cursor->loaded.begin], key,
                               HSLAB_KEY_PARTS)) {
            *place = (int64_t)cursor->next;
            break;
        }
    }
    return HSLAB_OK;
}

static enum hslab_status read_keys(struct hslab_table *table, size_t index, size_t first, size_t n,
                                   void *buffer, const void **values, struct hslab_error *err)
{
    (void)index, (void)values;
    return load_keys(table->reader, first, n, buffer, err);
}

static enum hslab_status read_extents(struct hslab_table *table, size_t index, size_t first,
                                      size_t n, void *buffer, const void **values,
                                      struct hslab_error *err)
{
    (void)index, (void)values;
    return load_extents(table->reader, first, n, buffer, err);
}

/* From the stretch with a row on, as many as there are up to WINDOW, and then where they end. */
static enum hslab_status load_window(const struct hslab_indexed *of, size_t row,
                                     struct hslab_stretch *window, struct hslab_error *err)
{
    size_t next;
    if (!of->stretch_count) {
        const struct hslab_segment *s = segment_with(of, row, true);
        for (size_t i = 0; i <= WINDOW && s + i <= of->segments + of->segment_count; i++)
            window[i] = (struct hslab_stretch){s[i].row, s[i].stored_row};
        return HSLAB_OK;
    }
    if (search(&of->index->spill, of->stretches_at, sizeof *window, of->stretch_count, row, &next,
               err))
        return HSLAB_FAILED;
    const size_t count = hslab_min(of->stretch_count - next, WINDOW + 1);
    window[hslab_min(count, WINDOW)].row = of->rows.rows;
    return hslab_spill_read(&of->index->spill, of->stretches_at + next * sizeof *window, window,
                            count * sizeof *window, err);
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
    struct hslab_stretch window[WINDOW + 1] = {0};
    struct hslab_stretch pending = {first}; /* not read yet, in case the next goes on from it */
    const void *piece = buffer;
    for (size_t i = WINDOW, row = first; pending.row < first + n; i++) {
        if (i == WINDOW && row < first + n) {
            if (load_window(of, row, window, err))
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

enum hslab_status hslab_index_views(struct hslab_event_index *index, struct hslab_error *err)
{
    struct hslab_pool *pool = index->pool;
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
    return start_view(pool, &index->keys, &keys, 1, index, err);
}
