#include "events/layouts/write_flat.h"

/* In place of a part of the key: the column holds the event's number. */
#define EVENT_NUMBER HSLAB_KEY_PARTS

/* The columns that the layout adds to a product, or those of the list of events. All are int64. */
struct added_columns {
    struct hslab_table table;
    struct hslab_event_index *index;
    const struct hslab_indexed_product *indexed; /* NULL for the list of events */
    size_t parts[HSLAB_KEY_PARTS + 1]; /* for each column, the first part of the key that it has */
    struct hslab_rows keys;            /* working memory, for the list of events */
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
    struct added_columns *added = table->reader;
    const size_t part = added->parts[column];
    int64_t *out = buffer;
    if (part == EVENT_NUMBER) {
        for (size_t i = 0; i < n; i++)
            out[i] = (int64_t)(first + i);
        return HSLAB_OK;
    }

    struct hslab_table *list = &added->index->keys;
    if (hslab_table_read(list, &list->columns[0], first, n, &added->keys, err))
        return HSLAB_FAILED;
    const struct hslab_event_key *keys = added->keys.values;
    const size_t components = table->columns[column].components;
    for (size_t i = 0; i < n; i++) {
        for (size_t k = 0; k < components; k++)
            *out++ = keys[i].parts[part + k];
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

/* How many of the key columns are written with a product's own columns. indexed may be NULL. */
static size_t count_own_keys(const struct hslab_indexed_product *indexed)
{
    if (!indexed)
        return 0;
    /* Key columns that were added to a flat source count as derived, and are not copied. */
    const struct hslab_key_columns *keys = &indexed->product->keys;
    return keys->columns[0].derived ? 0 : keys->found;
}

/* Add the key columns that are missing. */
static enum hslab_status add_key_columns(struct added_columns *added, struct hslab_error *err)
{
    const struct hslab_names names = added->index->events->key_names;
    const size_t own = count_own_keys(added->indexed);

    /* A key such as event_id[0],event_id[1],event_id[2] is one column of vectors. */
    if (names.count == HSLAB_KEY_PARTS && strchr(names.items[0], '[')) {
        if (own > 0)
            return HSLAB_OK;
        return add_column(added, names.items[0], "", 0, HSLAB_KEY_PARTS, err);
    }

    for (size_t k = own; k < names.count; k++) {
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
    added->keys.pool = writer->pool;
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
        hslab_bundle_add(&writer->main_file, group, &added->table, err))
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

enum hslab_status hslab_declare_flat(struct hslab_set_writer *writer, struct hslab_error *err)
{
    struct hslab_event_index *index = writer->index;
    for (size_t p = 0; p < index->product_count; p++) {
        struct hslab_indexed_product *indexed = &index->products[p];
        const char *group = hslab_h5_join(writer->pool, "/", indexed->product->name, err);
        if (!group)
            return HSLAB_FAILED;
        if (hslab_bundle_add(&writer->main_file, group, &indexed->rows, err))
            return HSLAB_FAILED;

        /* A product with all the key columns is a table of events even when it is empty. */
        const bool of_events =
            indexed->has_event_rows || hslab_has_all_key_columns(&indexed->product->keys);
        if (of_events && declare_added_columns(writer, group, indexed, err))
            return HSLAB_FAILED;
    }

    if (index->empty_events == 0)
        return HSLAB_OK;
    return declare_added_columns(writer, "/" HSLAB_EVENT_LIST, NULL, err);
}
