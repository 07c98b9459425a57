#include "events/diff.h"
#include "events/layouts/write.h"

#define BATCH_BYTES HSLAB_MIB

/* Follows a part's stored extents. Indexing has shown that they tile its rows. */
struct tiling {
    struct hslab_product *product;
    const struct hslab_part *part;
    struct hslab_extent last;
    struct hslab_range loaded; /* rows whose keys are here */
    struct hslab_event_key *keys;
    struct hslab_rows rows;
};

static enum hslab_status check_extent(void *context, struct hslab_extent extent,
                                      struct hslab_error *err)
{
    struct tiling *t = context;
    const char *name = t->part->table->name;
    const struct hslab_key_text key = hslab_key_text(&extent.key);
    if (extent.rows.end <= extent.rows.begin || extent.rows.end > t->part->table->rows)
        return hslab_fail(err, "%s: the extent of %s has none of its rows", name, key.text);
    if (extent.rows.begin && hslab_key_compare(&extent.key, &t->last.key, HSLAB_KEY_PARTS) <= 0)
        return hslab_fail(err, "%s: %s comes after %s", name, key.text,
                          hslab_key_text(&t->last.key).text);
    t->last = extent;
    for (size_t row = extent.rows.begin; t->product->keys.found && row < extent.rows.end; row++) {
        if (row >= t->loaded.end) {
            t->loaded =
                (struct hslab_range){row, hslab_min(row + HSLAB_BATCH, t->part->table->rows)};
            if (hslab_read_keys(&t->product->table, &t->product->keys, t->part->rows.begin + row,
                                t->loaded.end - row, t->keys, &t->rows, err))
                return HSLAB_FAILED;
        }
        if (hslab_key_compare(&t->keys[row - t->loaded.begin], &extent.key, HSLAB_KEY_PARTS))
            return hslab_fail(err, "%s: row %zu has the key %s, but is in the extent of %s", name,
                              row, hslab_key_text(&t->keys[row - t->loaded.begin]).text, key.text);
    }
    return HSLAB_OK;
}

static enum hslab_status check_part(struct hslab_events *events, struct hslab_product *product,
                                    const struct hslab_part *part, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const enum hslab_layout layout = part->source->layout;
    const bool refers =
        (layout == HSLAB_PER_PRODUCT || layout == HSLAB_PER_SEQUENCE || layout == HSLAB_SHARED) &&
        part->table->column_count;
    struct tiling t = {product, part, .rows.pool = &local};
    const struct hslab_visitor visitor = {check_extent, &t};
    hid_t id = H5I_INVALID_HID;
    if (layout == HSLAB_FOREIGN)
        return HSLAB_OK;
    if (HSLAB_BULK(&local, t.keys, HSLAB_BATCH, err) ||
        (refers && hslab_file_hdf5(part->extents.file, &id, err)))
        return HSLAB_FAILED;
    return refers && hslab_h5_object_type(id, part->extents.path) == H5I_GROUP
               ? hslab_visit_attributes(events, part, true, visitor, err)
           : layout == HSLAB_FLAT ? hslab_visit_runs(events, product, part, visitor, err)
                                  : hslab_visit_extents(events, product, part, visitor, err) ||
                                        (refers && hslab_check_references(part, err));
}

static enum hslab_status check_numbers(const struct hslab_indexed *indexed, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_names keys = indexed->index->events->key_names;
    const char *last = keys.items[keys.count - 1], *path;
    struct hslab_extent_cursor cursor = {indexed};
    struct hslab_extent at = {0};
    struct hslab_event_cursor events = {indexed->index};
    struct hslab_dataset *numbers;
    int64_t batch[1024], place = -1;
    if (HSLAB_FORMAT(&local, path, err, "/%s/%.*s.seq", indexed->product->name,
                     (int)strcspn(last, "["), last) ||
        hslab_dataset_expect(&local, &numbers, indexed->index->events->sources->file, path,
                             HSLAB_I64, 2, (size_t[]){indexed->rows.rows, 1}, err))
        return HSLAB_FAILED;
    for (size_t row = 0; row < indexed->rows.rows; row++) {
        const size_t k = row % HSLAB_LENGTH(batch);
        if ((!k && hslab_dataset_rows(numbers, row,
                                      hslab_min(indexed->rows.rows - row, HSLAB_LENGTH(batch)),
                                      batch, err)) ||
            (row == at.rows.end && (hslab_extent_next(&cursor, &at, err) ||
                                    hslab_event_place(&events, &at.key, &place, err))))
            return HSLAB_FAILED;
        if (batch[k] != place)
            return hslab_fail(err, "%s:%s: row %zu is %lld, but %s is event %lld",
                              numbers->file->name, path, row, (long long)batch[k],
                              hslab_key_text(&at.key).text, (long long)place);
    }
    return HSLAB_OK;
}

static enum hslab_status check_product(const struct hslab_indexed *indexed, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_events *events = indexed->index->events;
    struct hslab_product *product = indexed->product;
    struct hslab_table *table = &product->table;
    struct hslab_rows rows = {.pool = &local};
    const size_t width = 1 + hslab_row_bytes(table->chosen, table->chosen_count);
    for (size_t i = 0; i < product->part_count; i++)
        if (check_part(events, product, &product->parts[i], err))
            return HSLAB_FAILED;
    for (size_t first = 0, step = hslab_ceil_div(16 * BATCH_BYTES, width); first < table->rows;
         first += step, hslab_files_drop_pages())
        for (size_t c = 0; c < table->chosen_count; c++)
            if (hslab_table_read(table, &table->chosen[c], first,
                                 hslab_min(table->rows - first, step), &rows, err))
                return HSLAB_FAILED;
    return events->source_count == 1 && events->sources->layout == HSLAB_FLAT &&
           indexed->of_events && check_numbers(indexed, err);
}

/* The index has every listed event and every one with rows, so a whole list is the same as it. */
static enum hslab_status check_list(struct hslab_event_index *index, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_dataset *list = index->events->sources->events;
    struct hslab_rows rows = {.pool = &local};
    for (size_t i = 0; i < hslab_max(index->keys.rows, list->shape[0]); i++) {
        struct hslab_event_key listed = HSLAB_FILE_KEY;
        if (i == index->keys.rows)
            return hslab_fail(err, "%s:%s: lists an event twice", list->file->name, list->path);
        if ((i % HSLAB_BATCH == 0 &&
             hslab_table_read(&index->keys, index->keys.columns, i,
                              hslab_min(index->keys.rows - i, HSLAB_BATCH), &rows, err)) ||
            (i < list->shape[0] && hslab_dataset_rows(list, i, 1, &listed, err)))
            return HSLAB_FAILED;
        const struct hslab_event_key *key =
            (const struct hslab_event_key *)rows.values + i % HSLAB_BATCH;
        if (hslab_key_compare(key, &listed, HSLAB_KEY_PARTS))
            return hslab_fail(err, "%s:%s: row %zu should be event %s", list->file->name,
                              list->path, i, hslab_key_text(key).text);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_verify_events(const struct hslab_world *world,
                                      struct hslab_event_index *index, struct hslab_error *err)
{
    const struct hslab_range mine = hslab_my_share(world, index->count);
    enum hslab_status status = HSLAB_OK;
    for (size_t p = mine.begin; !status && p < mine.end; p++) {
        hslab_report_progress(world, "verifying", p - mine.begin, mine.end - mine.begin);
        status = check_product(&index->products[p], err);
    }
    return hslab_agree(world, status, err) ||
           hslab_agree(world,
                       !world->rank && index->events->source_count == 1 &&
                           index->events->sources->events && check_list(index, err),
                       err);
}
