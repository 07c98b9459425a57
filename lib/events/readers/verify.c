#include "events/readers/verify.h"

#include "events/index/flaws.h"
#include "events/layouts/layout.h"
#include "events/readers/attributes.h"
#include "events/readers/catalogue.h"
#include "events/readers/check_references.h"
#include "events/readers/extents.h"
#include "events/runs.h"
#include "par/collective.h"

#define BATCH_BYTES (16 * HSLAB_MIB)
#define NUMBERS_PER_READ ((size_t)1024)

/* Follows a part's extents in order. Indexing has already shown that they cover its rows. */
struct extent_checker {
    struct hslab_product *product;
    const struct hslab_part *part;
    struct hslab_event_key previous_key;
    struct hslab_event_key *keys; /* from the key columns */
    struct hslab_range loaded;    /* the rows of the part that those keys belong to */
    struct hslab_rows buffer;
};

static enum hslab_status load_keys(struct extent_checker *checker, size_t first,
                                   struct hslab_error *err)
{
    struct hslab_product *product = checker->product;
    const size_t n = hslab_min(checker->part->table->rows - first, HSLAB_BATCH);
    checker->loaded = (struct hslab_range){.begin = first, .end = first + n};
    return hslab_read_event_keys(&product->table, &product->keys, checker->part->rows.begin + first,
                                 n, checker->keys, &checker->buffer, err);
}

/* Check that the key columns have an extent's key in all its rows. */
static enum hslab_status check_key_columns(struct extent_checker *checker,
                                           const struct hslab_extent *extent,
                                           struct hslab_error *err)
{
    for (size_t row = extent->rows.begin; row < extent->rows.end; row++) {
        if (row >= checker->loaded.end && load_keys(checker, row, err))
            return HSLAB_FAILED;
        const struct hslab_event_key *key = &checker->keys[row - checker->loaded.begin];
        if (hslab_event_key_compare(key, &extent->key) != 0)
            return hslab_fail(err, "%s: row %zu has the key %s, but is in the extent of %s",
                              checker->part->table->name, row, hslab_key_text(key).text,
                              hslab_key_text(&extent->key).text);
    }
    return HSLAB_OK;
}

static enum hslab_status check_extent(void *context, struct hslab_extent extent,
                                      struct hslab_error *err)
{
    struct extent_checker *checker = context;
    const struct hslab_table *table = checker->part->table;
    if (extent.rows.end <= extent.rows.begin || extent.rows.end > table->rows)
        return hslab_fail(err, "%s: the extent of %s has none of its rows", table->name,
                          hslab_key_text(&extent.key).text);

    const bool is_first = extent.rows.begin == 0;
    if (!is_first && hslab_event_key_compare(&extent.key, &checker->previous_key) <= 0)
        return hslab_fail(err, "%s: %s comes after %s", table->name,
                          hslab_key_text(&extent.key).text,
                          hslab_key_text(&checker->previous_key).text);
    checker->previous_key = extent.key;

    if (checker->product->keys.found == 0 || hslab_lacks_leading_keys(&checker->product->keys))
        return HSLAB_OK;
    return check_key_columns(checker, &extent, err);
}

/* Visit the extents of a part that has its own index, and check the references in that index. */
static enum hslab_status visit_and_check_references(const struct hslab_events *events,
                                                    const struct hslab_product *product,
                                                    const struct hslab_part *part,
                                                    struct hslab_extent_visitor visitor,
                                                    struct hslab_error *err)
{
    bool in_attributes;
    if (hslab_extents_are_attributes(part, &in_attributes, err))
        return HSLAB_FAILED;
    if (in_attributes)
        return hslab_visit_attribute_extents(events, part, HSLAB_CHECK_REFERENCES, visitor, err);

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_dataset *extents;
    return hslab_visit_hdf5_extents(events, product, part, visitor, err) ||
           hslab_open_extents(&local, &extents, part->extents, err) ||
           hslab_check_references(part, extents, err);
}

static enum hslab_status check_part(struct hslab_events *events, struct hslab_product *product,
                                    const struct hslab_part *part, struct hslab_error *err)
{
    const enum hslab_layout layout = part->source->layout;
    if (layout == HSLAB_NO_LAYOUT)
        return HSLAB_OK; /* a user's file may have its rows in any order */

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct extent_checker checker = {.product = product, .part = part, .buffer.pool = &local};
    if (HSLAB_BULK(&local, checker.keys, HSLAB_BATCH, err))
        return HSLAB_FAILED;
    const struct hslab_extent_visitor visitor = {.visit = check_extent, .context = &checker};

    if (layout == HSLAB_FLAT)
        return hslab_visit_runs(events, product, part, visitor, err);
    const bool has_own_index =
        layout == HSLAB_PER_PRODUCT || layout == HSLAB_PER_SEQUENCE || layout == HSLAB_SHARED;
    if (has_own_index && part->table->column_count > 0)
        return visit_and_check_references(events, product, part, visitor, err);
    return part->source->visit_extents(events, product, part, visitor, err);
}

/* Open the column KEY.seq, in which a flat file has the number of each row's event. */
static enum hslab_status open_event_numbers(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                            const struct hslab_indexed_product *indexed,
                                            struct hslab_error *err)
{
    const struct hslab_events *events = indexed->index->events;
    const char *key = events->key_names.items[events->key_names.count - 1];
    const char *path;
    if (HSLAB_FORMAT(pool, path, err, "/%s/%.*s.seq", indexed->product->name,
                     hslab_key_stem_length(key), key))
        return HSLAB_FAILED;
    const size_t shape[] = {indexed->rows.rows, 1};
    return hslab_dataset_expect(pool, dataset, events->sources[0].file, path, HSLAB_I64, 2, shape,
                                err);
}

static enum hslab_status check_event_numbers(const struct hslab_indexed_product *indexed,
                                             struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_dataset *dataset;
    if (open_event_numbers(&local, &dataset, indexed, err))
        return HSLAB_FAILED;

    struct hslab_extent_cursor extents = {.indexed = indexed};
    struct hslab_event_cursor events = {.index = indexed->index};
    struct hslab_extent extent = {0};
    int64_t expected = HSLAB_NOT_AN_EVENT;
    int64_t stored[NUMBERS_PER_READ];
    for (size_t first = 0; first < indexed->rows.rows; first += NUMBERS_PER_READ) {
        const size_t n = hslab_min(indexed->rows.rows - first, NUMBERS_PER_READ);
        if (hslab_dataset_rows(dataset, first, n, stored, err))
            return HSLAB_FAILED;

        for (size_t i = 0; i < n; i++) {
            if (first + i == extent.rows.end) {
                if (hslab_extent_next(&extents, &extent, err) ||
                    hslab_event_number(&events, &extent.key, &expected, err))
                    return HSLAB_FAILED;
            }
            if (stored[i] != expected)
                return hslab_fail(err, "%s:%s: row %zu is %lld, but %s is event %lld",
                                  dataset->file->name, dataset->path, first + i,
                                  (long long)stored[i], hslab_key_text(&extent.key).text,
                                  (long long)expected);
        }
    }
    return HSLAB_OK;
}

/* KEY.seq_cnt has a row for each extent: its event's number, and how many rows it has. */
static enum hslab_status check_counts(const struct hslab_indexed_product *indexed,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_product *product = indexed->product;
    struct hslab_file *file = indexed->index->events->sources[0].file;
    const size_t shape[] = {indexed->extents.rows, 2};
    struct hslab_dataset *dataset;
    const char *path;
    if (HSLAB_FORMAT(&local, path, err, "/%s/%s", product->name, product->form.counts) ||
        hslab_dataset_expect(&local, &dataset, file, path, HSLAB_I64, 2, shape, err))
        return HSLAB_FAILED;

    struct hslab_extent_cursor extents = {.indexed = indexed};
    struct hslab_event_cursor events = {.index = indexed->index};
    for (size_t row = 0; row < indexed->extents.rows; row++) {
        struct hslab_extent extent;
        int64_t number;
        int64_t stored[2];
        if (hslab_extent_next(&extents, &extent, err) ||
            hslab_event_number(&events, &extent.key, &number, err) ||
            hslab_dataset_rows(dataset, row, 1, stored, err))
            return HSLAB_FAILED;
        if (stored[0] != number || (size_t)stored[1] != extent.rows.end - extent.rows.begin)
            return hslab_fail(err, "%s:%s: row %zu does not agree with the rows of %s", file->name,
                              path, row, hslab_key_text(&extent.key).text);
    }
    return HSLAB_OK;
}

/* This finds damaged chunks and missing datasets. */
static enum hslab_status read_all_values(struct hslab_product *product, struct hslab_heap *heap,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_table *table = &product->table;
    struct hslab_rows rows = {.pool = &local};
    const size_t width = hslab_row_bytes(table->chosen, table->chosen_count);
    const size_t step = hslab_ceil_div(BATCH_BYTES, width + 1); /* the width may be 0 */

    for (size_t first = 0, n = 0; first < table->rows; first += n) {
        const size_t most = product->form.special_count > 0 ? hslab_heap_next_batch(heap, n) : step;
        n = hslab_min(table->rows - first, hslab_min(step, most));
        for (size_t c = 0; c < table->chosen_count; c++) {
            if (hslab_table_read(table, &table->chosen[c], first, n, &rows, err))
                return HSLAB_FAILED;
        }
        hslab_files_drop_pages();
    }
    return HSLAB_OK;
}

static enum hslab_status check_product(const struct hslab_indexed_product *indexed,
                                       struct hslab_error *err)
{
    struct hslab_events *events = indexed->index->events;
    struct hslab_product *product = indexed->product;
    for (size_t i = 0; i < product->part_count; i++) {
        if (check_part(events, product, &product->parts[i], err))
            return HSLAB_FAILED;
        if (events->source_count > 1)
            hslab_event_source_rest(product->parts[i].source);
    }
    if (read_all_values(product, events->heap, err))
        return HSLAB_FAILED;

    /* A file numbers its own events, so the index has the same numbers only if it has one source.
     */
    const bool is_flat = events->sources[0].layout == HSLAB_FLAT;
    if (!is_flat || events->source_count > 1 || product->form.storage != HSLAB_GROUP)
        return HSLAB_OK;
    if (indexed->has_event_rows && check_event_numbers(indexed, err))
        return HSLAB_FAILED;
    return product->form.counts ? check_counts(indexed, err) : HSLAB_OK;
}

/* The index has each event that is listed or has rows, so a correct list is equal to the index's.
 */
static enum hslab_status check_event_list(const struct hslab_event_source *source,
                                          struct hslab_table *keys, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_dataset *list;
    if (hslab_open_event_list(&local, &list, source, err))
        return HSLAB_FAILED;
    if (!list)
        return HSLAB_OK;

    struct hslab_rows rows = {.pool = &local};
    for (size_t first = 0; first < keys->rows; first += HSLAB_BATCH) {
        const size_t n = hslab_min(keys->rows - first, HSLAB_BATCH);
        if (hslab_table_read(keys, &keys->columns[0], first, n, &rows, err))
            return HSLAB_FAILED;

        const struct hslab_event_key *expected = rows.values;
        for (size_t i = 0; i < n; i++) {
            const size_t row = first + i;
            struct hslab_event_key listed = HSLAB_FILE_KEY; /* which is equal to no event */
            if (row < list->shape[0] && hslab_dataset_rows(list, row, 1, &listed, err))
                return HSLAB_FAILED;
            if (hslab_event_key_compare(&expected[i], &listed) != 0)
                return hslab_fail(err, "%s:%s: row %zu should be event %s", list->file->name,
                                  list->path, row, hslab_key_text(&expected[i]).text);
        }
    }

    if (list->shape[0] > keys->rows)
        return hslab_fail(err, "%s:%s: lists an event twice", list->file->name, list->path);
    return HSLAB_OK;
}

static enum hslab_status check_lists(struct hslab_event_index *index, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *flaw;
    if (hslab_find_event_listed_twice(&local, &flaw, index, err))
        return HSLAB_FAILED;
    if (flaw)
        return hslab_fail(err, "%s", flaw);
    if (index->events->source_count > 1)
        return HSLAB_OK;
    return check_event_list(&index->events->sources[0], &index->keys, err);
}

enum hslab_status hslab_verify_events(const struct hslab_world *world,
                                      struct hslab_event_index *index, struct hslab_error *err)
{
    const struct hslab_range mine = hslab_my_share(world, index->product_count);
    enum hslab_status status = HSLAB_OK;
    for (size_t p = mine.begin; p < mine.end && status == HSLAB_OK; p++) {
        hslab_report_progress(world, "verifying", p - mine.begin, mine.end - mine.begin);
        status = check_product(&index->products[p], err);
    }
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    if (world->rank == 0)
        status = check_lists(index, err);
    return hslab_agree(world, status, err);
}
