#include "events/pointers.h"

#include <stdlib.h>

#include "io/hdf5/reference.h"
#include "table/hdf5/groups.h"

#define LAST_ROW_PREFIX "last_"
#define LARGEST_EXACT_DOUBLE 0x1p53

/* The table that is pointed to, and the runs that have been found in it. */
struct target {
    struct hslab_pool *pool;
    const struct hslab_part *part;
    const char *path; /* of the table in its file */
    struct hslab_extent *runs;
    size_t run_count;
};

/* The rows that an index table has in the target's file. */
struct index_table {
    struct hslab_product *product;
    size_t first, rows;           /* in the product's table */
    struct hslab_event_key *keys; /* one for each of those rows */
};

static enum hslab_status add_run(struct target *target, struct hslab_event_key key,
                                 struct hslab_range rows, struct hslab_error *err)
{
    if (rows.begin == rows.end)
        return HSLAB_OK;
    if (HSLAB_GROW(target->pool, target->runs, target->run_count, err))
        return HSLAB_FAILED;
    target->runs[target->run_count++] = (struct hslab_extent){.key = key, .rows = rows};
    return HSLAB_OK;
}

/* Whether a column is called last_NAME, and the target is NAMEs in the index table's group. */
static bool holds_last_rows(const struct target *target, const struct index_table *index,
                            const struct hslab_column *column)
{
    if (!hslab_starts_with(column->name, LAST_ROW_PREFIX))
        return false;
    if (!hslab_is_integer(column->type) || column->components != 1)
        return false;

    const char *singular = column->name + strlen(LAST_ROW_PREFIX);
    const char *plural = hslab_base_name(target->path);
    if (strlen(plural) != strlen(singular) + 1 || !hslab_starts_with(plural, singular))
        return false;

    /* A product's name is its path without the first slash. */
    const char *index_name = index->product->name;
    const char *target_name = target->path + 1;
    const size_t group_length = (size_t)(hslab_base_name(index_name) - index_name);
    return plural == target_name + group_length &&
           strncmp(index_name, target_name, group_length) == 0;
}

/* Each event's rows start after the last row of the event before it. */
static enum hslab_status follow_last_rows(struct target *target, const struct index_table *index,
                                          struct hslab_type type, const char *values,
                                          struct hslab_error *err)
{
    struct hslab_range rows = {0};
    for (size_t i = 0; i < index->rows; i++) {
        rows.begin = rows.end;
        rows.end = hslab_load_integer(type, values + i * type.size) + 1;
        if (add_run(target, index->keys[i], rows, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* A reference is read as text of a fixed width: a dataset's path, and then ranges of its rows. */
static enum hslab_status follow_references(struct target *target, const struct index_table *index,
                                           size_t width, const char *values,
                                           struct hslab_error *err)
{
    char *text;
    if (HSLAB_NEW(target->pool, text, width + 1, err))
        return HSLAB_FAILED;

    const size_t path_length = strlen(target->path);
    for (size_t i = 0; i < index->rows; i++) {
        memcpy(text, values + i * width, width);
        if (!hslab_starts_with(text, target->path))
            continue;

        const char *rest = text + path_length;
        struct hslab_range rows = {0};
        while (hslab_reference_next(&rest, &rows)) {
            if (add_run(target, index->keys[i], rows, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* The column holds either references or last rows. */
static enum hslab_status follow_column(struct target *target, const struct index_table *index,
                                       const struct hslab_column *column, struct hslab_error *err)
{
    struct hslab_rows rows = {.pool = target->pool};
    if (hslab_table_read(&index->product->table, column, index->first, index->rows, &rows, err))
        return HSLAB_FAILED;
    if (column->type.kind == HSLAB_STRING)
        return follow_references(target, index, column->type.size, rows.values, err);
    return follow_last_rows(target, index, column->type, rows.values, err);
}

/* Point *values at the whole of column c, as doubles in the table's pool. */
static enum hslab_status read_numbers(struct hslab_table *table, size_t c, const double **values,
                                      struct hslab_error *err)
{
    struct hslab_rows rows = {.pool = table->pool};
    if (hslab_table_need_number(table, &table->columns[c], err) ||
        hslab_table_read_doubles(table, &table->columns[c], 0, table->rows, &rows, err))
        return HSLAB_FAILED;
    *values = rows.values;
    return HSLAB_OK;
}

/* Use the dataset _indices, if the target has one with two columns and a row for each event. */
static enum hslab_status follow_starts_and_counts(struct target *target,
                                                  const struct index_table *index,
                                                  struct hslab_error *err)
{
    struct hslab_file *file = target->part->source->file;
    const char *path = hslab_h5_join(target->pool, target->path, "_indices", err);
    if (!path)
        return HSLAB_FAILED;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, path) != H5I_DATASET)
        return HSLAB_OK;

    const struct hslab_origin origin = {.file = file, .path = path};
    struct hslab_table table = {.pool = target->pool, .name = path};
    if (hslab_table_from_groups(&table, &origin, 1, HSLAB_AS_STORED, err))
        return HSLAB_FAILED;
    if (table.rows != index->rows || table.column_count != 2)
        return HSLAB_OK;

    const double *starts;
    const double *counts;
    if (read_numbers(&table, 0, &starts, err) || read_numbers(&table, 1, &counts, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < index->rows; i++) {
        const double end = starts[i] + counts[i];
        const bool valid = starts[i] >= 0 && counts[i] >= 0 && end < LARGEST_EXACT_DOUBLE;
        if (!valid)
            return hslab_fail(err, "%s:%s: row %zu is no start and count", file->name, path, i);
        const struct hslab_range rows = {.begin = (size_t)starts[i], .end = (size_t)end};
        if (add_run(target, index->keys[i], rows, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Try each way in which a part of another product may point to the target, until one gives runs. */
static enum hslab_status try_index_table(struct target *target, struct hslab_product *product,
                                         const struct hslab_part *part, struct hslab_error *err)
{
    struct hslab_rows buffer = {.pool = target->pool};
    struct index_table index = {
        .product = product,
        .first = part->rows.begin,
        .rows = part->rows.end - part->rows.begin,
    };
    if (HSLAB_BULK(target->pool, index.keys, index.rows, err) ||
        hslab_read_event_keys(&product->table, &product->keys, index.first, index.rows, index.keys,
                              &buffer, err))
        return HSLAB_FAILED;

    for (size_t c = 0; c < product->table.column_count; c++) {
        const struct hslab_column *column = &product->table.columns[c];
        if (!column->references && !holds_last_rows(target, &index, column))
            continue;
        if (follow_column(target, &index, column, err))
            return HSLAB_FAILED;
        if (target->run_count > 0)
            return HSLAB_OK;
    }
    return follow_starts_and_counts(target, &index, err);
}

/* Try each list of records in the target's file that has all the key columns. */
static enum hslab_status find_runs(struct target *target, struct hslab_events *events,
                                   struct hslab_error *err)
{
    for (size_t p = 0; p < events->product_count; p++) {
        struct hslab_product *product = &events->products[p];
        if (!hslab_has_all_key_columns(&product->keys))
            continue;

        for (size_t i = 0; i < product->part_count; i++) {
            const struct hslab_part *part = &product->parts[i];
            if (part->source != target->part->source || !part->table->records)
                continue;
            if (try_index_table(target, product, part, err))
                return HSLAB_FAILED;
            if (target->run_count > 0)
                return HSLAB_OK;
        }
    }
    return HSLAB_OK;
}

static int compare_first_rows(const void *a, const void *b)
{
    const size_t row_a = ((const struct hslab_extent *)a)->rows.begin;
    const size_t row_b = ((const struct hslab_extent *)b)->rows.begin;
    if (row_a == row_b)
        return 0;
    return row_a < row_b ? -1 : 1;
}

static enum hslab_status visit_file_rows(struct hslab_extent_visitor visitor, size_t begin,
                                         size_t end, struct hslab_error *err)
{
    const struct hslab_extent run = {.key = HSLAB_FILE_KEY, .rows = {.begin = begin, .end = end}};
    return visitor.visit(visitor.context, run, err);
}

enum hslab_status hslab_visit_pointed_rows(struct hslab_events *events,
                                           const struct hslab_product *product,
                                           const struct hslab_part *part,
                                           struct hslab_extent_visitor visitor,
                                           struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct target target = {.pool = &local, .part = part};
    target.path = hslab_h5_join(&local, "/", product->name, err);
    if (!target.path)
        return HSLAB_FAILED;
    if (find_runs(&target, events, err))
        return HSLAB_FAILED;
    if (target.run_count > 0)
        qsort(target.runs, target.run_count, sizeof *target.runs, compare_first_rows);

    size_t previous_end = 0;
    for (size_t i = 0; i < target.run_count; i++) {
        const struct hslab_extent run = target.runs[i];
        if (run.rows.begin < previous_end)
            return hslab_fail(err, "%s: its index gives row %zu to two events", part->table->name,
                              run.rows.begin);
        if (visitor.visit(visitor.context, run, err) ||
            visit_file_rows(visitor, previous_end, run.rows.begin, err))
            return HSLAB_FAILED;
        previous_end = run.rows.end;
    }
    return visit_file_rows(visitor, previous_end, part->table->rows, err);
}
