#include "events/index/index.h"

/* Records in the scratch file that each contain the row at which they start, in rising order. */
struct stored_list {
    size_t row_offset; /* where the first record's row is in the file */
    size_t record_bytes;
    size_t count;
};

/* Find, by bisection, the last record that starts at or before a row. */
static enum hslab_status find_record(const struct hslab_spill *spill, struct stored_list list,
                                     size_t row, size_t *found, struct hslab_error *err)
{
    size_t low = 0;
    size_t count = list.count;
    while (count > 1) {
        const size_t half = count / 2;
        const size_t offset = list.row_offset + (low + half) * list.record_bytes;
        size_t start;
        if (hslab_spill_read(spill, offset, &start, sizeof start, err))
            return HSLAB_FAILED;
        if (start <= row)
            low += half;
        count -= half;
    }
    *found = low;
    return HSLAB_OK;
}

enum segment_measure { BY_ROW, BY_EXTENT };

/* Find, by bisection, the segment that contains a sorted row or an extent. */
static const struct hslab_extent_segment *find_segment(const struct hslab_indexed_product *indexed,
                                                       enum segment_measure measure, size_t number)
{
    const struct hslab_extent_segment *low = indexed->segments;
    size_t count = indexed->segment_count;
    while (count > 1) {
        const size_t half = count / 2;
        const size_t start = measure == BY_ROW ? low[half].first_row : low[half].first_extent;
        if (start <= number)
            low += half;
        count -= half;
    }
    return low;
}

size_t hslab_index_segment_end(const struct hslab_indexed_product *indexed, size_t row)
{
    return find_segment(indexed, BY_ROW, row)[1].first_row;
}

size_t hslab_index_find_product(const struct hslab_event_index *index, const char *name)
{
    for (size_t p = 0; p < index->product_count; p++) {
        if (strcmp(index->products[p].product->name, name) == 0)
            return p;
    }
    return index->product_count;
}

enum hslab_status hslab_index_read_keys(const struct hslab_event_index *index, size_t first,
                                        size_t n, struct hslab_event_key *keys,
                                        struct hslab_error *err)
{
    const size_t offset = index->keys_offset + first * sizeof *keys;
    return hslab_spill_read(&index->spill, offset, keys, n * sizeof *keys, err);
}

enum hslab_status hslab_index_read_extents(const struct hslab_indexed_product *indexed,
                                           size_t first, size_t n, struct hslab_extent *extents,
                                           struct hslab_error *err)
{
    const struct hslab_extent_segment *segment = find_segment(indexed, BY_EXTENT, first);
    while (n > 0) {
        const size_t count = hslab_min(n, segment[1].first_extent - first);
        const size_t offset = segment->offset + (first - segment->first_extent) * sizeof *extents;
        if (hslab_spill_read(&indexed->index->spill, offset, extents, count * sizeof *extents, err))
            return HSLAB_FAILED;

        /* Turn stored rows into sorted rows. The shift may wrap, and the sums then wrap back. */
        const size_t shift = segment->first_row - segment->stored_row;
        for (size_t i = 0; i < count; i++) {
            extents[i].rows.begin += shift;
            extents[i].rows.end += shift;
        }

        extents += count;
        first += count;
        n -= count;
        segment++;
    }
    return HSLAB_OK;
}

/* In a product whose parts were in order, each segment is one stretch. */
static void stretches_from_segments(const struct hslab_indexed_product *indexed, size_t row,
                                    struct hslab_stretch *stretches)
{
    const struct hslab_extent_segment *segments = find_segment(indexed, BY_ROW, row);
    const size_t remaining = indexed->segment_count - (size_t)(segments - indexed->segments);
    const size_t count = hslab_min(remaining, HSLAB_INDEX_BATCH);
    for (size_t i = 0; i <= count; i++) {
        stretches[i].row = segments[i].first_row;
        stretches[i].source_row = segments[i].stored_row;
    }
}

enum hslab_status hslab_index_read_stretches(const struct hslab_indexed_product *indexed,
                                             size_t row,
                                             struct hslab_stretch stretches[HSLAB_INDEX_BATCH + 1],
                                             struct hslab_error *err)
{
    if (indexed->stretch_count == 0) {
        stretches_from_segments(indexed, row, stretches);
        return HSLAB_OK;
    }

    const struct hslab_spill *spill = &indexed->index->spill;
    const struct stored_list list = {
        .row_offset = indexed->stretches_offset + offsetof(struct hslab_stretch, row),
        .record_bytes = sizeof *stretches,
        .count = indexed->stretch_count,
    };
    size_t first;
    if (find_record(spill, list, row, &first, err))
        return HSLAB_FAILED;

    const size_t count = hslab_min(indexed->stretch_count - first, HSLAB_INDEX_BATCH + 1);
    if (count <= HSLAB_INDEX_BATCH)
        stretches[count].row = indexed->rows.rows; /* the last stretch ends with the product */
    return hslab_spill_read(spill, indexed->stretches_offset + first * sizeof *stretches, stretches,
                            count * sizeof *stretches, err);
}

enum hslab_status hslab_visit_stretches(const struct hslab_indexed_product *indexed, size_t first,
                                        size_t n, hslab_stretch_visitor *visit, void *context,
                                        struct hslab_error *err)
{
    struct hslab_stretch stretches[HSLAB_INDEX_BATCH + 1] = {0};
    size_t next = HSLAB_INDEX_BATCH; /* none is loaded yet */

    /* A visit is put off for as long as each stretch continues the one before it in the source. */
    struct hslab_stretch pending = {.row = first};
    size_t row = first;
    while (row < first + n) {
        if (next == HSLAB_INDEX_BATCH) {
            if (hslab_index_read_stretches(indexed, row, stretches, err))
                return HSLAB_FAILED;
            next = 0;
        }

        const size_t source_row = stretches[next].source_row + (row - stretches[next].row);
        if (source_row != pending.source_row + (row - pending.row)) {
            if (row > pending.row && visit(context, pending, row - pending.row, err))
                return HSLAB_FAILED;
            pending = (struct hslab_stretch){.row = row, .source_row = source_row};
        }

        next++;
        row = stretches[next].row;
    }
    return n > 0 ? visit(context, pending, first + n - pending.row, err) : HSLAB_OK;
}

/* A call of hslab_visit_part_rows(). */
struct piece_request {
    const struct hslab_product *product;
    hslab_part_visitor *visit;
    void *context;
};

static enum hslab_status cut_stretch(void *context, struct hslab_stretch stretch, size_t n,
                                     struct hslab_error *err)
{
    const struct piece_request *request = context;
    while (n > 0) {
        const struct hslab_part *part = hslab_part_of_row(request->product, stretch.source_row);
        const size_t count = hslab_min(n, part->rows.end - stretch.source_row);
        if (request->visit(request->context, part, stretch, count, err))
            return HSLAB_FAILED;
        stretch.row += count;
        stretch.source_row += count;
        n -= count;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_visit_part_rows(const struct hslab_indexed_product *indexed, size_t first,
                                        size_t n, hslab_part_visitor *visit, void *context,
                                        struct hslab_error *err)
{
    struct piece_request request = {indexed->product, visit, context};
    return hslab_visit_stretches(indexed, first, n, cut_stretch, &request, err);
}

enum hslab_status hslab_extent_seek(struct hslab_extent_cursor *cursor, size_t row,
                                    struct hslab_error *err)
{
    const struct hslab_extent_segment *segment = find_segment(cursor->indexed, BY_ROW, row);
    const struct stored_list list = {
        .row_offset = segment->offset + offsetof(struct hslab_extent, rows.begin),
        .record_bytes = sizeof(struct hslab_extent),
        .count = segment[1].first_extent - segment->first_extent,
    };
    const size_t stored_row = row - segment->first_row + segment->stored_row;
    size_t found;
    if (find_record(&cursor->indexed->index->spill, list, stored_row, &found, err))
        return HSLAB_FAILED;

    cursor->next = segment->first_extent + found;
    cursor->loaded = (struct hslab_range){0};
    return HSLAB_OK;
}

enum hslab_status hslab_extent_next(struct hslab_extent_cursor *cursor, struct hslab_extent *extent,
                                    struct hslab_error *err)
{
    if (cursor->next >= cursor->loaded.end) {
        const size_t n = hslab_min(cursor->indexed->extents.rows - cursor->next, HSLAB_INDEX_BATCH);
        cursor->loaded = (struct hslab_range){.begin = cursor->next, .end = cursor->next + n};
        if (hslab_index_read_extents(cursor->indexed, cursor->next, n, cursor->batch, err))
            return HSLAB_FAILED;
    }
    *extent = cursor->batch[cursor->next - cursor->loaded.begin];
    cursor->next++;
    return HSLAB_OK;
}

/*
 * Move the cursor on to the batch that contains a key, and load it. That is usually the very next
 * batch, so the search gallops: its step doubles until it overshoots, and then halves.
 */
static enum hslab_status load_batch_with_key(struct hslab_event_cursor *cursor,
                                             const struct hslab_event_key *key,
                                             struct hslab_error *err)
{
    const struct hslab_event_index *index = cursor->index;
    bool has_overshot = false;
    size_t step = HSLAB_INDEX_BATCH;
    while (step >= HSLAB_INDEX_BATCH) {
        bool too_far = true;
        if (cursor->next + step < index->keys.rows) {
            struct hslab_event_key probe;
            if (hslab_index_read_keys(index, cursor->next + step, 1, &probe, err))
                return HSLAB_FAILED;
            too_far = hslab_event_key_compare(&probe, key) > 0;
        }

        if (too_far)
            has_overshot = true;
        else
            cursor->next += step;
        step = has_overshot ? step / 2 : step * 2;
    }

    const size_t n = hslab_min(index->keys.rows - cursor->next, HSLAB_INDEX_BATCH);
    cursor->loaded = (struct hslab_range){.begin = cursor->next, .end = cursor->next + n};
    return hslab_index_read_keys(index, cursor->next, n, cursor->batch, err);
}

enum hslab_status hslab_event_number(struct hslab_event_cursor *cursor,
                                     const struct hslab_event_key *key, int64_t *number,
                                     struct hslab_error *err)
{
    *number = HSLAB_NOT_AN_EVENT;
    if (!hslab_key_has_event(key))
        return HSLAB_OK;

    while (cursor->next < cursor->index->keys.rows) {
        if (cursor->next == cursor->loaded.end && load_batch_with_key(cursor, key, err))
            return HSLAB_FAILED;
        const struct hslab_event_key *next = &cursor->batch[cursor->next - cursor->loaded.begin];
        if (hslab_event_key_compare(next, key) == 0) {
            *number = (int64_t)cursor->next;
            break;
        }
        cursor->next++;
    }
    return HSLAB_OK;
}
