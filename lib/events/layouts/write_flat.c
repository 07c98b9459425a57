#include "events/layouts/write_flat.h"

#include "events/hdf5/product.h"
#include "events/hdf5/pytables.h"
#include "io/meaning/attribute_references.h"

/* In place of a part of the key: the column holds the event's number. */
#define EVENT_NUMBER HSLAB_KEY_PARTS

/* The columns that the layout adds to a product, or those of the list of events. All are int64. */
struct added_columns {
    struct hslab_table table;
    struct hslab_event_index *index;
    const struct hslab_indexed_product *indexed; /* NULL for the list of events */
    size_t parts[HSLAB_KEY_PARTS + 1]; /* for each column, the first part of the key that it has */
};

static enum hslab_status read_for_product(struct hslab_table *table, size_t column, size_t first,
                                          size_t n, void *buffer, const void **values,
                                          struct hslab_error *err)
{
    (void)values;
    const struct added_columns *added = table->reader;
    const size_t part = added->parts[column];
    const size_t components = table->columns[column].components;
    struct hslab_extent_cursor extents = {.indexed = added->indexed};
    struct hslab_event_cursor events = {.index = added->index};
    if (hslab_extent_seek(&extents, first, err))
        return HSLAB_FAILED;

    int64_t *out = buffer;
    size_t row = first;
    while (row < first + n) {
        struct hslab_extent extent;
        if (hslab_extent_next(&extents, &extent, err))
            return HSLAB_FAILED;
        const size_t rows = hslab_min(extent.rows.end, first + n) - row;
        row += rows;

        /* All the rows of an extent have the same values. */
        if (part == EVENT_NUMBER) {
            int64_t number;
            if (hslab_event_number(&events, &extent.key, &number, err))
                return HSLAB_FAILED;
            for (size_t i = 0; i < rows; i++)
                *out++ = number;
        } else {
            for (size_t i = 0; i < rows; i++) {
                for (size_t k = 0; k < components; k++)
                    *out++ = extent.key.parts[part + k];
            }
        }
    }
    return HSLAB_OK;
}

static enum hslab_status read_for_list(struct hslab_table *table, size_t column, size_t first,
                                       size_t n, void *buffer, const void **values,
                                       struct hslab_error *err)
{
    (void)values;
    const struct added_columns *added = table->reader;
    const size_t part = added->parts[column];
    int64_t *out = buffer;
    if (part == EVENT_NUMBER) {
        for (size_t i = 0; i < n; i++)
            out[i] = (int64_t)(first + i);
        return HSLAB_OK;
    }

    const size_t components = table->columns[column].components;
    for (size_t done = 0; done < n; done += HSLAB_INDEX_BATCH) {
        struct hslab_event_key keys[HSLAB_INDEX_BATCH];
        const size_t count = hslab_min(n - done, HSLAB_INDEX_BATCH);
        if (hslab_index_read_keys(added->index, first + done, count, keys, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < count; i++) {
            for (size_t k = 0; k < components; k++)
                *out++ = keys[i].parts[part + k];
        }
    }
    return HSLAB_OK;
}

/* The column is named after a key column, with a suffix. It has two axes, as ph5concat's have. */
static enum hslab_status add_column(struct added_columns *added, const char *key_name,
                                    const char *suffix, size_t part, size_t components,
                                    struct hslab_error *err)
{
    struct hslab_column column = {
        .type = HSLAB_I64,
        .rank = 2,
        .shape = {0, components},
        .components = components,
    };
    if (HSLAB_FORMAT(added->table.pool, column.name, err, "%.*s%s", hslab_key_stem_length(key_name),
                     key_name, suffix))
        return HSLAB_FAILED;
    added->parts[added->table.column_count] = part;
    return hslab_table_add(&added->table, column, err);
}

/* Whether key column k is written with a product's own columns. indexed may be NULL. */
static bool has_own_key(const struct hslab_indexed_product *indexed, size_t k)
{
    /* Key columns that were added to a flat source count as derived, and are not copied. */
    return indexed && indexed->product->keys.present[k] &&
           !indexed->product->keys.columns[k].derived;
}

/* Add the key columns that are missing. */
static enum hslab_status add_key_columns(struct added_columns *added, struct hslab_error *err)
{
    const struct hslab_names names = added->index->events->key_names;

    /* A key such as event_id[0],event_id[1],event_id[2] is one column of vectors. */
    if (names.count == HSLAB_KEY_PARTS && strchr(names.items[0], '[')) {
        if (has_own_key(added->indexed, 0))
            return HSLAB_OK;
        return add_column(added, names.items[0], "", 0, HSLAB_KEY_PARTS, err);
    }

    for (size_t k = 0; k < names.count; k++) {
        if (has_own_key(added->indexed, k))
            continue;
        if (add_column(added, names.items[k], "", hslab_key_part(k, names.count), 1, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Declare, in a group, the added columns of a product or, if indexed is NULL, the list of events.
 */
static enum hslab_status declare_added_columns(struct hslab_set_writer *writer, const char *group,
                                               const struct hslab_indexed_product *indexed,
                                               struct hslab_error *err)
{
    struct added_columns *added;
    if (HSLAB_NEW(writer->pool, added, 1, err))
        return HSLAB_FAILED;
    added->index = writer->index;
    added->indexed = indexed;
    added->table = (struct hslab_table){
        .pool = writer->pool,
        .name = group,
        .rows = indexed ? indexed->rows.rows : writer->index->keys.rows,
        .read = indexed ? read_for_product : read_for_list,
        .reader = added,
    };

    if (add_key_columns(added, err))
        return HSLAB_FAILED;
    const size_t key_count = added->table.column_count;
    const struct hslab_names names = writer->index->events->key_names;
    if (add_column(added, names.items[names.count - 1], ".seq", EVENT_NUMBER, 1, err) ||
        hslab_table_choose(&added->table, NULL, err) ||
        hslab_bundle_add_for_threads(&writer->main_file, group, &added->table, err))
        return HSLAB_FAILED;

    /* Mark the added key columns, so that a conversion of this file can leave them out again. */
    for (size_t c = 0; c < key_count; c++) {
        const char *path =
            hslab_h5_member_path(writer->pool, group, added->table.columns[c].name, err);
        if (!path)
            return HSLAB_FAILED;
        if (hslab_skeleton_text(writer->main_file.skeleton, path, HSLAB_ADDED_ATTRIBUTE, "key",
                                err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The rows of KEY.seq_cnt: for each extent, its event's number and how many rows it has. */
static enum hslab_status read_counts(struct hslab_table *table, size_t column, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)column;
    (void)values;
    const struct hslab_indexed_product *indexed = table->reader;
    struct hslab_extent_cursor extents = {.indexed = indexed, .next = first};
    struct hslab_event_cursor events = {.index = indexed->index};
    int64_t *out = buffer;
    for (size_t i = 0; i < n; i++) {
        struct hslab_extent extent;
        if (hslab_extent_next(&extents, &extent, err) ||
            hslab_event_number(&events, &extent.key, &out[2 * i], err))
            return HSLAB_FAILED;
        out[2 * i + 1] = (int64_t)(extent.rows.end - extent.rows.begin);
    }
    return HSLAB_OK;
}

static enum hslab_status declare_counts(struct hslab_set_writer *writer, const char *group,
                                        struct hslab_indexed_product *indexed,
                                        struct hslab_error *err)
{
    const struct hslab_column column = hslab_column(indexed->product->form.counts, HSLAB_I64, 2);
    struct hslab_table *table;
    if (hslab_table_new(writer->pool, &table, group, indexed->extents.rows, &column, 1, err))
        return HSLAB_FAILED;
    table->read = read_counts;
    table->reader = indexed;
    return hslab_bundle_add_for_threads(&writer->main_file, group, table, err);
}

static bool has_all_own_keys(const struct hslab_indexed_product *indexed)
{
    for (size_t k = 0; k < indexed->product->keys.count; k++)
        if (!has_own_key(indexed, k))
            return false;
    return true;
}

static enum hslab_status declare_with_indices(struct hslab_set_writer *writer, const char *path,
                                              struct hslab_indexed_product *indexed,
                                              struct hslab_error *err)
{
    struct hslab_bundle *bundle = &writer->main_file;
    const struct hslab_product *product = indexed->product;
    if (hslab_declare_product(bundle, path, indexed, hslab_all_rows(indexed), HSLAB_AT_OWN_PATHS,
                              err))
        return HSLAB_FAILED;

    /* A table with no key columns may also follow one of subruns or runs. */
    struct hslab_extent last = {.key = HSLAB_FILE_KEY};
    const size_t extents = indexed->extents.rows;
    if (extents > 0 && hslab_index_read_extents(indexed, extents - 1, 1, &last, err))
        return HSLAB_FAILED;
    const bool borrows_keys = product->keys.found == 0 && hslab_key_level(&last.key) > 0;
    if (borrows_keys || (indexed->has_event_rows && !has_all_own_keys(indexed))) {
        const char *entry =
            hslab_h5_member_path(writer->pool, HSLAB_CATALOGUE_ENTRIES, product->name, err);
        if (!entry || hslab_bundle_add_for_threads(bundle, entry, &indexed->extents, err))
            return HSLAB_FAILED;
    }
    if (product->form.storage != HSLAB_GROUP)
        return hslab_declare_pytables_indices(bundle, path, indexed, err);

    /* A product with all the key columns is a table of events even when it is empty. */
    const bool of_events = indexed->has_event_rows || has_all_own_keys(indexed);
    if (of_events && declare_added_columns(writer, path, indexed, err))
        return HSLAB_FAILED;
    return product->form.counts ? declare_counts(writer, path, indexed, err) : HSLAB_OK;
}

static enum hslab_status restore_in_product(hid_t file, const struct hslab_indexed_product *indexed,
                                            const char *where, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_table *table = &indexed->rows;
    const char *product = indexed->product->name;
    if (hslab_attributes_restore_references(file, product, table->facts.attributes, where, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->column_count; c++) {
        const struct hslab_column *column = &table->columns[c];
        const char *path = product;
        if (indexed->product->form.storage == HSLAB_GROUP)
            path = hslab_h5_member_path(&local, product, column->name, err);
        if (!path ||
            hslab_attributes_restore_references(file, path, column->meaning.attributes, where, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Every object is now at the path that it had, so attributes can refer to it again. */
static enum hslab_status restore_references(const struct hslab_set_writer *writer,
                                            struct hslab_error *err)
{
    const struct hslab_event_index *index = writer->index;
    const hid_t file = hslab_skeleton_file(writer->main_file.skeleton);
    if (file < 0)
        return HSLAB_OK;
    for (size_t p = 0; p < index->product_count; p++)
        if (restore_in_product(file, &index->products[p], writer->out->name, err))
            return HSLAB_FAILED;
    return hslab_attributes_restore_references(file, "/", index->attributes, writer->out->name,
                                               err);
}

enum hslab_status hslab_declare_flat(struct hslab_set_writer *writer, struct hslab_error *err)
{
    struct hslab_event_index *index = writer->index;
    for (size_t p = 0; p < index->product_count; p++) {
        struct hslab_indexed_product *indexed = &index->products[p];
        const char *path = hslab_h5_join(writer->pool, "/", indexed->product->name, err);
        if (!path || declare_with_indices(writer, path, indexed, err))
            return HSLAB_FAILED;
    }
    if (index->empty_events > 0 && declare_added_columns(writer, "/" HSLAB_EVENT_LIST, NULL, err))
        return HSLAB_FAILED;
    return restore_references(writer, err);
}
