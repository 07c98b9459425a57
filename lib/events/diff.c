#include "events/diff.h"

#define BATCH_BYTES (16 * HSLAB_MIB)

/* Every array of two in this file has one item for each of the sets that are compared. */
struct comparison {
    struct hslab_pool *pool;
    struct hslab_event_index *sets[2];
    const char *names[2];
    struct hslab_rows buffers[2];
    const char *lines; /* the differences that this rank has found */
};

/* A column of each set. The two have the same type and width. */
struct column_pair {
    struct hslab_table *tables[2];
    const struct hslab_column *columns[2];
    hid_t type; /* from hslab_type_to_hash(), if the values cannot be compared as bytes; else 0 */
};

/* Read n rows of both columns into the buffers. */
static enum hslab_status read_pair(struct comparison *comparison, const struct column_pair *pair,
                                   size_t first, size_t n, struct hslab_error *err)
{
    for (size_t s = 0; s < 2; s++)
        if (hslab_table_read(pair->tables[s], pair->columns[s], first, n, &comparison->buffers[s],
                             err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* The first of the n rows in the buffers that differs, or n. */
static size_t first_unequal(const struct comparison *comparison, const struct column_pair *pair,
                            size_t n)
{
    const struct hslab_column *column = pair->columns[0];
    const size_t width = hslab_column_bytes(column);
    const char *a = comparison->buffers[0].values;
    const char *b = comparison->buffers[1].values;
    if (pair->type <= 0 && memcmp(a, b, n * width) == 0)
        return n;
    for (size_t i = 0; i < n; i++, a += width, b += width) {
        const bool same = pair->type <= 0 ? memcmp(a, b, width) == 0
                                          : hslab_hash_row(0, column, pair->type, a) ==
                                                hslab_hash_row(0, column, pair->type, b);
        if (!same)
            return i;
    }
    return n;
}

/* Set *found to the first of some rows in which two columns differ, or to rows.end. */
static enum hslab_status find_difference(struct comparison *comparison,
                                         const struct column_pair *pair, struct hslab_range rows,
                                         size_t *found, struct hslab_error *err)
{
    const size_t width = hslab_column_bytes(pair->columns[0]);
    const size_t step = hslab_ceil_div(BATCH_BYTES, hslab_max(width, 1));

    for (size_t first = rows.begin, n = 0; first < rows.end; first += n) {
        size_t most = step;
        for (size_t s = 0; s < 2 && pair->type > 0; s++)
            most = hslab_min(most, hslab_heap_next_batch(comparison->sets[s]->events->heap, n));
        n = hslab_min(rows.end - first, most);
        if (read_pair(comparison, pair, first, n, err))
            return HSLAB_FAILED;
        *found = first + first_unequal(comparison, pair, n);
        if (*found < first + n)
            return HSLAB_OK;
    }
    *found = rows.end;
    return HSLAB_OK;
}

/* The key that a row of a list starts with. Beyond the end of the list, it is the highest key. */
static enum hslab_status read_key(struct hslab_table *list, size_t row, struct hslab_rows *buffer,
                                  struct hslab_event_key *key, struct hslab_error *err)
{
    *key = HSLAB_HIGHEST_KEY;
    if (row >= list->rows)
        return HSLAB_OK;
    if (hslab_table_read(list, &list->columns[0], row, 1, buffer, err))
        return HSLAB_FAILED;
    memcpy(key, buffer->values, sizeof *key);
    return HSLAB_OK;
}

/* Compare two lists of keys, or of extents, and set *same. A difference is reported under label. */
static enum hslab_status compare_lists(struct comparison *comparison, const char *label,
                                       struct hslab_table *a, struct hslab_table *b, bool *same,
                                       struct hslab_error *err)
{
    const struct column_pair pair = {.tables = {a, b}, .columns = {&a->columns[0], &b->columns[0]}};
    const struct hslab_range common = {.end = hslab_min(a->rows, b->rows)};
    size_t row;
    if (find_difference(comparison, &pair, common, &row, err))
        return HSLAB_FAILED;
    *same = row == a->rows && row == b->rows;
    if (*same)
        return HSLAB_OK;

    struct hslab_event_key keys[2];
    if (read_key(a, row, &comparison->buffers[0], &keys[0], err) ||
        read_key(b, row, &comparison->buffers[1], &keys[1], err))
        return HSLAB_FAILED;

    const int order = hslab_event_key_compare(&keys[0], &keys[1]);
    if (order == 0)
        return HSLAB_FORMAT(comparison->pool, comparison->lines, err,
                            "%s%s: %s has different numbers of rows\n", comparison->lines, label,
                            hslab_key_text(&keys[0]).text);

    /* The lists are sorted, so the lower key is missing from the other list. */
    const size_t lower = order < 0 ? 0 : 1;
    return HSLAB_FORMAT(comparison->pool, comparison->lines, err, "%s%s: %s is only in %s\n",
                        comparison->lines, label, hslab_key_text(&keys[lower]).text,
                        comparison->names[lower]);
}

/* The column with a name, or NULL. */
static const struct hslab_column *find_column(const struct hslab_table *table, const char *name)
{
    const size_t c = HSLAB_INDEX_OF(name, table->columns, table->column_count);
    return c < table->column_count ? &table->columns[c] : NULL;
}

/* Set *same if two tables have columns of the same names, types and widths, in any order. */
static enum hslab_status compare_schemas(struct comparison *comparison, const char *label,
                                         const struct hslab_table *a, const struct hslab_table *b,
                                         bool *same, struct hslab_error *err)
{
    const struct hslab_table *tables[2] = {a, b};
    *same = false;
    for (size_t s = 0; s < 2; s++) {
        for (size_t c = 0; c < tables[s]->column_count; c++) {
            const struct hslab_column *column = &tables[s]->columns[c];
            const struct hslab_column *other = find_column(tables[1 - s], column->name);
            if (!other)
                return HSLAB_FORMAT(comparison->pool, comparison->lines, err,
                                    "%s%s: the column %s is only in %s\n", comparison->lines, label,
                                    column->name, comparison->names[s]);
            if (!hslab_same_type(column->type, other->type) ||
                column->components != other->components)
                return HSLAB_FORMAT(comparison->pool, comparison->lines, err,
                                    "%s%s: %s is %zu of %s in %s, but %zu of %s\n",
                                    comparison->lines, label, column->name, column->components,
                                    hslab_type_name(column->type).text, comparison->names[s],
                                    other->components, hslab_type_name(other->type).text);
        }
    }
    *same = true;
    return HSLAB_OK;
}

/* A set records its process, and a user's file need not. */
static bool is_added_by_sets(const struct hslab_attribute *attribute)
{
    return strcmp(attribute->name, "process") == 0;
}

/* Report the first attribute in which two objects differ, if *same is true until then. */
static enum hslab_status compare_attributes(struct comparison *comparison, const char *label,
                                            const char *column, struct hslab_attributes a,
                                            struct hslab_attributes b, bool *same,
                                            struct hslab_error *err)
{
    const struct hslab_attributes lists[2] = {a, b};
    const char *of = column ? " of " : "";
    for (size_t s = 0; s < 2 && *same; s++) {
        struct hslab_attribute own = {0};
        while (hslab_attributes_next(lists[s], &own)) {
            struct hslab_attribute other;
            const bool in_both = hslab_attributes_find(lists[1 - s], own.name, &other);
            if (in_both ? hslab_attribute_equals(&own, &other) : is_added_by_sets(&own))
                continue;
            *same = false;
            return HSLAB_FORMAT(
                comparison->pool, comparison->lines, err, "%s%s: the attribute %s%s%s %s%s\n",
                comparison->lines, label, own.name, of, column ? column : "",
                in_both ? "differs" : "is only in ", in_both ? "" : comparison->names[s]);
        }
    }
    return HSLAB_OK;
}

static bool have_same_names(const struct hslab_enumeration *a, const struct hslab_enumeration *b)
{
    for (size_t i = 0; i < a->count; i++) {
        const size_t j = HSLAB_INDEX_OF(a->names[i], b->names, b->count);
        if (j == b->count || a->values[i] != b->values[j])
            return false;
    }
    return a->count == b->count;
}

/* Whether two columns, which have the same type in memory, stand for the same type. */
static bool mean_the_same(const struct hslab_indexed_product *a,
                          const struct hslab_indexed_product *b, const struct hslab_column *own,
                          const struct hslab_column *other)
{
    if (own->meaning.logical != other->meaning.logical)
        return false;
    if (own->meaning.logical == HSLAB_ENUM)
        return have_same_names(own->meaning.enumeration, other->meaning.enumeration);
    return hslab_same_special(hslab_form_special(&a->product->form, own->name),
                              hslab_form_special(&b->product->form, own->name));
}

/* The products have columns of the same names. Set *same if their meanings are too. */
static enum hslab_status compare_meanings(struct comparison *comparison,
                                          const struct hslab_indexed_product *a,
                                          const struct hslab_indexed_product *b, bool *same,
                                          struct hslab_error *err)
{
    const char *label = a->product->name;
    for (size_t c = 0; c < a->rows.column_count && *same; c++) {
        const struct hslab_column *own = &a->rows.columns[c];
        const struct hslab_column *other = find_column(&b->rows, own->name);
        *same = mean_the_same(a, b, own, other);
        if (!*same)
            return HSLAB_FORMAT(comparison->pool, comparison->lines, err,
                                "%s%s: %s has another type in %s\n", comparison->lines, label,
                                own->name, comparison->names[1]);
        if (compare_attributes(comparison, label, own->name, own->meaning.attributes,
                               other->meaning.attributes, same, err))
            return HSLAB_FAILED;
    }
    return compare_attributes(comparison, label, NULL, a->rows.facts.attributes,
                              b->rows.facts.attributes, same, err);
}

/* Report a value that differs, by its key and its place among the rows of that key. */
static enum hslab_status report_value(struct comparison *comparison,
                                      const struct hslab_indexed_product *indexed,
                                      const char *column, size_t row, struct hslab_error *err)
{
    struct hslab_extent_cursor cursor = {.indexed = indexed};
    struct hslab_extent extent;
    if (hslab_extent_seek(&cursor, row, err) || hslab_extent_next(&cursor, &extent, err))
        return HSLAB_FAILED;
    return HSLAB_FORMAT(comparison->pool, comparison->lines, err,
                        "%s%s: %s differs in row %zu of %s\n", comparison->lines,
                        indexed->product->name, column, row - extent.rows.begin,
                        hslab_key_text(&extent.key).text);
}

/* The products have the same columns and the same extents. */
static enum hslab_status compare_values(struct comparison *comparison,
                                        struct hslab_indexed_product *a,
                                        struct hslab_indexed_product *b, struct hslab_error *err)
{
    struct hslab_table *table = &a->rows;
    const size_t width = hslab_row_bytes(table->columns, table->column_count);
    const size_t step = hslab_ceil_div(BATCH_BYTES, width + 1); /* the width may be 0 */

    for (size_t first = 0; first < table->rows; first += step) {
        const struct hslab_range rows = {.begin = first,
                                         .end = hslab_min(first + step, table->rows)};
        for (size_t c = 0; c < table->column_count; c++) {
            const struct hslab_column *column = &table->columns[c];
            HSLAB_H5 type = hslab_type_to_hash(&a->product->form, column->name);
            const struct column_pair pair = {
                .type = type,
                .tables = {table, &b->rows},
                .columns = {column, find_column(&b->rows, column->name)},
            };
            size_t row;
            if (find_difference(comparison, &pair, rows, &row, err))
                return HSLAB_FAILED;
            if (row < rows.end)
                return report_value(comparison, a, column->name, row, err);
        }
        hslab_files_drop_pages();
    }
    return HSLAB_OK;
}

static enum hslab_status compare_products(struct comparison *comparison,
                                          struct hslab_indexed_product *a,
                                          struct hslab_indexed_product *b, struct hslab_error *err)
{
    const char *name = a->product->name;
    bool same;
    if (compare_schemas(comparison, name, &a->rows, &b->rows, &same, err))
        return HSLAB_FAILED;
    if (!same)
        return HSLAB_OK;

    if (compare_lists(comparison, name, &a->extents, &b->extents, &same, err))
        return HSLAB_FAILED;
    if (same && compare_meanings(comparison, a, b, &same, err))
        return HSLAB_FAILED;
    if (!same)
        return HSLAB_OK;

    return compare_values(comparison, a, b, err);
}

static enum hslab_status report_lone_product(struct comparison *comparison, const char *name,
                                             size_t set, struct hslab_error *err)
{
    return HSLAB_FORMAT(comparison->pool, comparison->lines, err, "%s%s: is only in %s\n",
                        comparison->lines, name, comparison->names[set]);
}

/* Compare product p of the first set with the product of the same name in the second. */
static enum hslab_status compare_with_namesake(struct comparison *comparison, size_t p,
                                               struct hslab_error *err)
{
    struct hslab_indexed_product *indexed = &comparison->sets[0]->products[p];
    struct hslab_event_index *second = comparison->sets[1];
    const size_t other = hslab_index_find_product(second, indexed->product->name);
    if (other == second->product_count)
        return report_lone_product(comparison, indexed->product->name, 0, err);
    return compare_products(comparison, indexed, &second->products[other], err);
}

static enum hslab_status report_products_only_in_second(struct comparison *comparison,
                                                        struct hslab_error *err)
{
    const struct hslab_event_index *first = comparison->sets[0];
    const struct hslab_event_index *second = comparison->sets[1];
    for (size_t p = 0; p < second->product_count; p++) {
        const char *name = second->products[p].product->name;
        if (hslab_index_find_product(first, name) < first->product_count)
            continue;
        if (report_lone_product(comparison, name, 1, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The work is divided so that the ranks' lines, end to end, are in the same order as one rank's. */
static enum hslab_status compare_my_share(struct comparison *comparison,
                                          const struct hslab_world *world, struct hslab_error *err)
{
    struct hslab_event_index *first = comparison->sets[0];
    struct hslab_event_index *second = comparison->sets[1];
    if (world->rank == 0) {
        bool same;
        if (compare_lists(comparison, "events", &first->keys, &second->keys, &same, err))
            return HSLAB_FAILED;
        same = true;
        if (compare_attributes(comparison, "/", NULL, first->attributes, second->attributes, &same,
                               err))
            return HSLAB_FAILED;
    }

    const struct hslab_range mine = hslab_my_share(world, first->product_count);
    for (size_t p = mine.begin; p < mine.end; p++) {
        if (compare_with_namesake(comparison, p, err))
            return HSLAB_FAILED;
    }

    if (world->rank == world->size - 1)
        return report_products_only_in_second(comparison, err);
    return HSLAB_OK;
}

enum hslab_status hslab_diff_events(struct hslab_pool *pool, struct hslab_span *lines,
                                    const struct hslab_world *world,
                                    struct hslab_event_index *first,
                                    struct hslab_event_index *second, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct comparison comparison = {
        .pool = &local,
        .sets = {first, second},
        .names = {first->events->operands[0].name, second->events->operands[0].name},
        .buffers = {{.pool = &local}, {.pool = &local}},
        .lines = "",
    };
    const enum hslab_status status = compare_my_share(&comparison, world, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    const struct hslab_span mine = {.data = (void *)comparison.lines,
                                    .bytes = strlen(comparison.lines)};
    return hslab_all_gather(pool, world, mine, lines, err);
}
