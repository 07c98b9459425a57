/* Which rows of a user's table belong to which key: by its own columns, or by another table's. */
#include "events/events.h"

#include <stdlib.h>

#include "io/hdf5/reference.h"

#define BATCH ((size_t)4096)

/* In a flat file, rows are in order of key. */
static enum hslab_status seek(const struct hslab_events *events, struct hslab_product *product,
                              struct hslab_range *rows, struct hslab_rows *room,
                              struct hslab_error *err)
{
    for (size_t end = 0; end < 2; end++) {
        size_t low = rows->begin;
        for (size_t high = rows->end; low < high;) {
            struct hslab_event_key key;
            const size_t middle = (low + high) / 2;
            if (hslab_read_keys(&product->table, &product->keys, middle, 1, &key, room, err))
                return HSLAB_FAILED;
            if (hslab_precedes(events, &key, end))
                low = middle + 1;
            else
                high = middle;
        }
        *(end ? &rows->end : &rows->begin) = low;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_visit_keys(const struct hslab_events *events, struct hslab_product *product,
                                   const struct hslab_part *part, struct hslab_visitor visitor,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows room = {.pool = &local};
    struct hslab_range rows = part->rows;
    struct hslab_event_key *keys;
    if (HSLAB_BULK(&local, keys, hslab_min(BATCH, rows.end - rows.begin), err) ||
        (events->seeking && part->source->layout == HSLAB_FLAT &&
         seek(events, product, &rows, &room, err)))
        return HSLAB_FAILED;
    struct hslab_extent run = {
        .rows = {rows.begin - part->rows.begin, rows.begin - part->rows.begin}};
    for (size_t first = rows.begin; first < rows.end; first += BATCH) {
        const size_t n = hslab_min(rows.end - first, BATCH);
        if (hslab_read_keys(&product->table, &product->keys, first, n, keys, &room, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < n; i++, run.rows.end++) {
            if (!hslab_key_compare(&keys[i], &run.key, HSLAB_KEY_PARTS))
                continue;
            if (visitor.visit(visitor.context, run, err))
                return HSLAB_FAILED;
            run = (struct hslab_extent){keys[i], {run.rows.end, run.rows.end}};
        }
    }
    return visitor.visit(visitor.context, run, err);
}

/* The runs that an index gives a table. */
struct pointers {
    struct hslab_pool *pool;
    const struct hslab_part *part;
    const char *path;
    struct hslab_extent *runs;
    size_t count;
};

static enum hslab_status add_run(struct pointers *p, struct hslab_event_key key, size_t begin,
                                 size_t end, struct hslab_error *err)
{
    if (HSLAB_GROW(p->pool, p->runs, p->count, err))
        return HSLAB_FAILED;
    p->runs[p->count] = (struct hslab_extent){key, {begin, end}};
    p->count += begin != end;
    return HSLAB_OK;
}

/* Whether a column is called last_NAME, for the table NAMEs beside its own, as in NEXT's files. */
static bool has_last_rows(const struct pointers *p, const struct hslab_product *index,
                          const struct hslab_column *column)
{
    const char *base = hslab_base_name(p->path), *own = hslab_base_name(index->name);
    const size_t length = strlen(base), folder = (size_t)(own - index->name);
    return hslab_starts_with(column->name, "last_") && hslab_is_integer(column->type) &&
           column->components == 1 && strlen(column->name) == length + 4 &&
           !strncmp(column->name + 5, base, length - 1) && folder + 1 == (size_t)(base - p->path) &&
           !strncmp(index->name, p->path + 1, folder);
}

static enum hslab_status follow_column(struct pointers *p, struct hslab_product *index,
                                       struct hslab_range rows, const struct hslab_column *column,
                                       const struct hslab_event_key *keys, struct hslab_error *err)
{
    struct hslab_rows values = {.pool = p->pool};
    const size_t size = column->type.size, length = strlen(p->path);
    char *text;
    if (hslab_table_read(&index->table, column, rows.begin, rows.end - rows.begin, &values, err) ||
        HSLAB_NEW(p->pool, text, size + 1, err))
        return HSLAB_FAILED;
    for (size_t i = 0, next = 0; i < rows.end - rows.begin; i++) {
        struct hslab_range range = {next};
        memcpy(text, (const char *)values.values + i * size, size);
        if (column->type.kind != HSLAB_STRING &&
            add_run(p, keys[i], range.begin, next = hslab_load_integer(column->type, text) + 1,
                    err))
            return HSLAB_FAILED;
        if (column->type.kind != HSLAB_STRING || !hslab_starts_with(text, p->path))
            continue;
        for (const char *rest = text + length; hslab_reference_next(&rest, &range);)
            if (add_run(p, keys[i], range.begin, range.end, err))
                return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* KM3NeT's _indices has a start and a count for each event of the file. */
static enum hslab_status follow_indices(struct pointers *p, const struct hslab_event_key *keys,
                                        size_t n, struct hslab_error *err)
{
    struct hslab_origin records = {p->part->source->file,
                                   hslab_h5_join(p->pool, p->path, "_indices", err)};
    struct hslab_table table = {p->pool, records.path};
    struct hslab_rows starts = {p->pool}, counts = {p->pool};
    hid_t id;
    if (!records.path || hslab_file_hdf5(records.file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, records.path) != H5I_DATASET)
        return HSLAB_OK;
    if (hslab_table_from_groups(&table, &records, 1, HSLAB_AS_STORED, err))
        return HSLAB_FAILED;
    if (table.rows != n || table.column_count != 2)
        return HSLAB_OK;
    for (size_t c = 0; c < 2; c++)
        if (hslab_table_need_number(&table, &table.columns[c], err) ||
            hslab_table_read_doubles(&table, &table.columns[c], 0, n, c ? &counts : &starts, err))
            return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        const double start = ((const double *)starts.values)[i],
                     count = ((const double *)counts.values)[i];
        if (!(start >= 0 && count >= 0 && start + count < 0x1p53))
            return hslab_fail(err, "%s:%s: row %zu is no start and count", records.file->name,
                              records.path, i);
        if (add_run(p, keys[i], (size_t)start, (size_t)(start + count), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status try_index(struct pointers *p, struct hslab_product *index,
                                   struct hslab_range rows, struct hslab_error *err)
{
    struct hslab_rows room = {.pool = p->pool};
    struct hslab_event_key *keys;
    if (HSLAB_BULK(p->pool, keys, rows.end - rows.begin, err) ||
        hslab_read_keys(&index->table, &index->keys, rows.begin, rows.end - rows.begin, keys, &room,
                        err))
        return HSLAB_FAILED;
    for (const struct hslab_column *c = index->table.columns;
         !p->count && c < index->table.columns + index->table.column_count; c++)
        if ((c->references || has_last_rows(p, index, c)) &&
            follow_column(p, index, rows, c, keys, err))
            return HSLAB_FAILED;
    return !p->count && follow_indices(p, keys, rows.end - rows.begin, err);
}

static int by_row(const void *a, const void *b)
{
    const size_t i = ((const struct hslab_extent *)a)->rows.begin,
                 j = ((const struct hslab_extent *)b)->rows.begin;
    return (i > j) - (i < j);
}

/* Rows that nothing points to belong to the file. */
enum hslab_status hslab_visit_pointers(struct hslab_events *events,
                                       const struct hslab_product *product,
                                       const struct hslab_part *part, struct hslab_visitor visitor,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct pointers p = {&local, part, hslab_h5_join(&local, "/", product->name, err)};
    if (!p.path)
        return HSLAB_FAILED;
    for (struct hslab_product *index = events->products;
         index < events->products + events->product_count; index++)
        for (size_t i = 0;
             !p.count && index->keys.found == index->keys.count && i < index->part_count; i++)
            if (index->parts[i].source == part->source && index->parts[i].table->records &&
                try_index(&p, index, index->parts[i].rows, err))
                return HSLAB_FAILED;
    if (p.count)
        qsort(p.runs, p.count, sizeof *p.runs, by_row);
    size_t row = 0;
    for (size_t i = 0; i < p.count; row = p.runs[i++].rows.end) {
        if (p.runs[i].rows.begin < row)
            return hslab_fail(err, "%s: its index gives row %zu to two events", part->table->name,
                              p.runs[i].rows.begin);
        if (visitor.visit(visitor.context, p.runs[i], err) ||
            visitor.visit(visitor.context,
                          (struct hslab_extent){HSLAB_FILE_KEY, {row, p.runs[i].rows.begin}}, err))
            return HSLAB_FAILED;
    }
    return visitor.visit(visitor.context,
                         (struct hslab_extent){HSLAB_FILE_KEY, {row, part->table->rows}}, err);
}
