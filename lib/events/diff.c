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
};

/* Set *found to the first of some rows in which two columns differ, or to rows.end. */
static enum hslab_status find_difference(struct comparison *comparison,
                                         const struct column_pair *pair, struct hslab_range rows,
                                         size_t *found, struct hslab_error *err)
{
    const size_t width = hslab_column_bytes(pair->columns[0]);
    const size_t step = hslab_ceil_div(BATCH_BYTES, hslab_max(width, 1));

    for (size_t first = rows.begin; first < rows.end; first += step) {
        const size_t n = hslab_min(rows.end - first, step);
        for (size_t s = 0; s < 2; s++) {
            if (hslab_table_read(pair->tables[s], pair->columns[s], first, n,
                                 &comparison->buffers[s], err))
                return HSLAB_FAILED;
        }

        const char *a = comparison->buffers[0].values;
        const char *b = comparison->buffers[1].values;
        if (memcmp(a, b, n * width) == 0)
            continue;
        size_t i = 0;
        while (memcmp(a + i * width, b + i * width, width) == 0)
            i++;
        *found = first + i;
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
            const struct column_pair pair = {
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
