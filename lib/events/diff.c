/* Both sets are seen in order of key, so equal content is equal tables. */
#include "events/diff.h"

#define BATCH_BYTES (16 * HSLAB_MIB)

struct comparison {
    struct hslab_pool *pool;
    struct hslab_event_index *sets;
    const char *names[2];
    struct hslab_rows rows[2];
    const char *lines;
};

/*
 * Give the first row, of those that both have, in which a pair of columns differs, or their number.
 */
static enum hslab_status first_difference(struct comparison *c, struct hslab_table *const *tables,
                                          const struct hslab_column *const *columns,
                                          struct hslab_range range, size_t *row,
                                          struct hslab_error *err)
{
    const size_t bytes = hslab_column_bytes(*columns),
                 step = hslab_ceil_div(BATCH_BYTES, hslab_max(bytes, 1));
    for (*row = range.begin; *row < range.end;) {
        const size_t n = hslab_min(range.end - *row, step), first = *row;
        for (size_t s = 0; s < 2; s++)
            if (hslab_table_read(tables[s], columns[s], first, n, &c->rows[s], err))
                return HSLAB_FAILED;
        const char *a = c->rows[0].values, *b = c->rows[1].values;
        if (!memcmp(a, b, n * bytes)) {
            *row += n;
            continue;
        }
        while (!memcmp(a + (*row - first) * bytes, b + (*row - first) * bytes, bytes))
            ++*row;
        break;
    }
    return HSLAB_OK;
}

/*
 * Compare two lists that start with keys, and say whose the first odd one is. *same is set if they
 * are.
 */
static enum hslab_status compare_keys(struct comparison *c, const char *what,
                                      struct hslab_table *const *lists, bool *same,
                                      struct hslab_error *err)
{
    struct hslab_event_key keys[2];
    size_t row;
    if (first_difference(
            c, lists, (const struct hslab_column *[]){lists[0]->columns, lists[1]->columns},
            (struct hslab_range){0, hslab_min(lists[0]->rows, lists[1]->rows)}, &row, err))
        return HSLAB_FAILED;
    if ((*same = row == lists[0]->rows && row == lists[1]->rows))
        return HSLAB_OK;
    for (size_t s = 0; s < 2; s++) {
        keys[s] = (struct hslab_event_key){{INT64_MAX, INT64_MAX, INT64_MAX}};
        if (row < lists[s]->rows &&
            hslab_table_read(lists[s], lists[s]->columns, row, 1, &c->rows[s], err))
            return HSLAB_FAILED;
        if (row < lists[s]->rows)
            memcpy(&keys[s], c->rows[s].values, sizeof *keys);
    }
    const int order = hslab_key_compare(&keys[0], &keys[1], HSLAB_KEY_PARTS);
    return HSLAB_FORMAT(c->pool, c->lines, err, "%s%s: %s %s%s\n", c->lines, what,
                        hslab_key_text(&keys[order > 0]).text,
                        order ? "is only in " : "has different numbers of rows",
                        order ? c->names[order > 0] : "");
}

/* Pair the columns by name. Sets *same if each has its like. */
static enum hslab_status match_columns(struct comparison *c, const char *name,
                                       struct hslab_table *const *tables, bool *same,
                                       struct hslab_error *err)
{
    *same = false;
    for (size_t s = 0; s < 2; s++)
        for (const struct hslab_column *a = tables[s]->columns;
             a < tables[s]->columns + tables[s]->column_count; a++) {
            const struct hslab_table *other = tables[!s];
            const struct hslab_column *b =
                other->columns + HSLAB_INDEX_OF(a->name, other->columns, other->column_count);
            if (b == other->columns + other->column_count)
                return HSLAB_FORMAT(c->pool, c->lines, err, "%s%s: the column %s is only in %s\n",
                                    c->lines, name, a->name, c->names[s]);
            if (!hslab_same_type(a->type, b->type) || a->components != b->components)
                return HSLAB_FORMAT(c->pool, c->lines, err,
                                    "%s%s: %s is %zu of %s in %s, but %zu of %s\n", c->lines, name,
                                    a->name, a->components, hslab_type_name(a->type).text,
                                    c->names[s], b->components, hslab_type_name(b->type).text);
        }
    *same = true;
    return HSLAB_OK;
}

static enum hslab_status compare_product(struct comparison *c, struct hslab_indexed *a,
                                         struct hslab_indexed *b, struct hslab_error *err)
{
    struct hslab_table *const tables[] = {&a->rows, &b->rows};
    const char *name = a->product->name;
    const size_t width = 1 + hslab_row_bytes(a->rows.columns, a->rows.column_count);
    size_t row;
    bool same;
    if (match_columns(c, name, tables, &same, err) ||
        (same &&
         compare_keys(c, name, (struct hslab_table *[]){&a->extents, &b->extents}, &same, err)))
        return HSLAB_FAILED;
    for (size_t first = 0, step = hslab_ceil_div(BATCH_BYTES, width); same && first < a->rows.rows;
         first += step, hslab_files_drop_pages())
        for (const struct hslab_column *own = a->rows.columns;
             own < a->rows.columns + a->rows.column_count; own++) {
            const struct hslab_column *other =
                b->rows.columns + HSLAB_INDEX_OF(own->name, b->rows.columns, b->rows.column_count);
            const struct hslab_range range = {first, hslab_min(first + step, a->rows.rows)};
            struct hslab_extent_cursor cursor = {a};
            struct hslab_extent at;
            if (first_difference(c, tables, (const struct hslab_column *[]){own, other}, range,
                                 &row, err))
                return HSLAB_FAILED;
            if (row < range.end)
                return hslab_extent_seek(&cursor, row, err) ||
                       hslab_extent_next(&cursor, &at, err) ||
                       HSLAB_FORMAT(c->pool, c->lines, err, "%s%s: %s differs in row %zu of %s\n",
                                    c->lines, name, own->name, row - at.rows.begin,
                                    hslab_key_text(&at.key).text);
        }
    return HSLAB_OK;
}

static enum hslab_status compare_share(struct comparison *c, const struct hslab_world *world,
                                       struct hslab_error *err)
{
    const struct hslab_range mine = hslab_my_share(world, c->sets[0].count);
    bool same;
    if (!world->rank &&
        compare_keys(c, "events", (struct hslab_table *[]){&c->sets[0].keys, &c->sets[1].keys},
                     &same, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < 2; s++) {
        const struct hslab_event_index *other = &c->sets[!s];
        for (size_t p = s ? 0 : mine.begin;
             s ? world->rank + 1 == world->size && p < c->sets[1].count : p < mine.end; p++) {
            struct hslab_indexed *own = &c->sets[s].products[p], *match = other->products;
            while (match < other->products + other->count &&
                   strcmp(match->product->name, own->product->name) != 0)
                match++;
            if (match == other->products + other->count
                    ? HSLAB_FORMAT(c->pool, c->lines, err, "%s%s: is only in %s\n", c->lines,
                                   own->product->name, c->names[s])
                    : !s && compare_product(c, own, match, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_diff_events(struct hslab_pool *pool, const struct hslab_world *world,
                                    struct hslab_event_index *sets, struct hslab_span *lines,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct comparison c = {&local,
                           sets,
                           {sets[0].events->given->name, sets[1].events->given->name},
                           {{&local}, {&local}},
                           ""};
    return hslab_agree(world, compare_share(&c, world, err), err) ||
           hslab_all_gather(pool, world, (struct hslab_span){(void *)c.lines, strlen(c.lines)},
                            lines, err);
}
