/* The flat layout: a group for each table, with the key and its event's number on every row. */
#include "events/layouts/write.h"

#include "par/collective.h"

/* A product's added columns, or the list of events. */
struct addition {
    struct hslab_table table;
    struct hslab_event_index *index;
    const struct hslab_indexed *product; /* NULL for the list */
    size_t parts[HSLAB_KEY_PARTS + 1]; /* of the key that each column is; one more is the number */
    struct hslab_rows rows;
};

static enum hslab_status read_added(struct hslab_table *table, size_t index, size_t first, size_t n,
                                    void *buffer, const void **values, struct hslab_error *err)
{
    (void)values;
    struct addition *a = table->reader;
    const size_t width = table->columns[index].components, part = a->parts[index];
    struct hslab_extent_cursor cursor = {a->product};
    struct hslab_event_cursor events = {a->index};
    struct hslab_extent at = {.rows.end = first};
    int64_t *out = buffer, place = 0;
    if (a->product
            ? hslab_extent_seek(&cursor, first, err)
            : hslab_table_read(&a->index->keys, a->index->keys.columns, first, n, &a->rows, err))
        return HSLAB_FAILED;
    for (size_t row = first; row < first + n;) {
        if (!a->product)
            at = (struct hslab_extent){
                ((const struct hslab_event_key *)a->rows.values)[row - first], {row, row + 1}};
        if ((a->product && hslab_extent_next(&cursor, &at, err)) ||
            (part == HSLAB_KEY_PARTS && hslab_event_place(&events, &at.key, &place, err)))
            return HSLAB_FAILED;
        for (; row < hslab_min(at.rows.end, first + n); row++)
            for (size_t k = 0; k < width; k++)
                *out++ = part < HSLAB_KEY_PARTS ? at.key.parts[part + k] : place;
    }
    return HSLAB_OK;
}

/* Columns are (n, 1), as ph5concat's are. */
static enum hslab_status add_column(struct addition *a, const char *name, const char *ending,
                                    size_t part, size_t width, struct hslab_error *err)
{
    struct hslab_column column = {
        .type = HSLAB_I64, .rank = 2, .shape = {0, width}, .components = width};
    a->parts[a->table.column_count] = part;
    return HSLAB_FORMAT(a->table.pool, column.name, err, "%.*s%s", (int)strcspn(name, "["), name,
                        ending) ||
           hslab_table_add(&a->table, column, err);
}

static enum hslab_status add_index(struct hslab_set_writer *w, const char *group,
                                   const struct hslab_indexed *product, struct hslab_error *err)
{
    const struct hslab_names names = w->index->events->key_names;
    const bool vector = names.count == HSLAB_KEY_PARTS && strchr(*names.items, '[');
    const size_t rows = product ? product->rows.rows : w->index->keys.rows;
    /* Key columns that a flat source had been given are not among the chosen. */
    const struct hslab_key_columns *own = product ? &product->product->keys : NULL;
    const size_t found = own && !own->columns->derived ? own->found : 0;
    struct addition *a;
    if (HSLAB_NEW(w->pool, a, 1, err))
        return HSLAB_FAILED;
    *a = (struct addition){{w->pool, group, rows, .read = read_added, .reader = a},
                           w->index,
                           product,
                           .rows.pool = w->pool};
    for (size_t k = found; k < (vector ? 1 : names.count); k++)
        if (add_column(a, names.items[k], "", hslab_key_part(k, names.count),
                       vector ? HSLAB_KEY_PARTS : 1, err))
            return HSLAB_FAILED;
    const size_t added = a->table.column_count;
    if (add_column(a, names.items[names.count - 1], ".seq", HSLAB_KEY_PARTS, 1, err) ||
        hslab_table_choose(&a->table, NULL, err) ||
        hslab_bundle_add(&w->main, group, &a->table, (struct hslab_range){0, rows}, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < added; c++) {
        const char *path = hslab_h5_member_path(w->pool, group, a->table.columns[c].name, err);
        if (!path || hslab_skeleton_text(w->main.skeleton, path, "hslab_added", "key", err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status declare(struct hslab_set_writer *w, struct hslab_error *err)
{
    for (struct hslab_indexed *p = w->index->products; p < w->index->products + w->index->count;
         p++) {
        const struct hslab_key_columns *keys = &p->product->keys;
        const char *group = hslab_h5_join(w->pool, "/", p->product->name, err);
        if (!group ||
            hslab_bundle_add(&w->main, group, &p->rows, (struct hslab_range){0, p->rows.rows},
                             err) ||
            ((p->of_events || keys->found == keys->count) && add_index(w, group, p, err)))
            return HSLAB_FAILED;
    }
    return w->index->bare && add_index(w, "/" HSLAB_EVENT_LIST, NULL, err);
}

enum hslab_status hslab_write_flat(struct hslab_set_writer *w, struct hslab_error *err)
{
    return hslab_agree(w->out->world, declare(w, err), err);
}
