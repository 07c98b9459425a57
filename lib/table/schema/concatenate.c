#include "table/schema/concatenate.h"

#include "kernel/kernel.h"

#define CONVERTED_AT_ONCE ((size_t)1024) /* values, which are on the stack */

struct concatenation {
    struct hslab_table *const *parts;
    size_t count;
    size_t *starts;         /* each part's first row, then the total */
    struct hslab_rows rows; /* for a column that is one component of a vector in its part */
};

/*
 * Convert n values to a type that is at least as wide. out and in may be the same array: going from
 * the last value to the first never overwrites one that is still to be read.
 */
static void widen_values(char *out, struct hslab_type to, const char *in, struct hslab_type from,
                         size_t n)
{
    if (to.kind == HSLAB_FLOAT) {
        /* The kernel's arrays may not overlap, so each block is first copied aside. */
        uint64_t block[CONVERTED_AT_ONCE];
        while (n > 0) {
            const size_t count = hslab_min(n, CONVERTED_AT_ONCE);
            n -= count;
            memcpy(block, in + n * from.size, count * from.size);
            hslab_kernels->widen((double *)out + n, block, count, from, false);
        }
    } else if (to.kind == HSLAB_STRING) {
        for (size_t i = n; i-- > 0;) {
            memmove(out + i * to.size, in + i * from.size, from.size);
            memset(out + i * to.size + from.size, 0, to.size - from.size);
        }
    } else {
        for (size_t i = n; i-- > 0;) {
            const uint64_t value = hslab_load_integer(from, in + i * from.size);
            memcpy(out + i * to.size, &value, to.size);
        }
    }
}

/* Read rows of a part's column in the part's own type: into out, or else point *values at them. */
static enum hslab_status read_part(struct concatenation *joined, struct hslab_table *part,
                                   const struct hslab_column *column, size_t first, size_t n,
                                   void *out, const void **values, struct hslab_error *err)
{
    if (column->stored_components == 0)
        return part->read(part, column->index, first, n, out, values, err);

    if (hslab_table_read(part, column, first, n, &joined->rows, err))
        return HSLAB_FAILED;
    memcpy(out, joined->rows.values, n * hslab_column_bytes(column));
    return HSLAB_OK;
}

static enum hslab_status read_concatenation(struct hslab_table *table, size_t index, size_t first,
                                            size_t n, void *buffer, const void **values,
                                            struct hslab_error *err)
{
    struct concatenation *joined = table->reader;
    const struct hslab_column *column = &table->columns[index];
    const size_t bytes = hslab_column_bytes(column);

    size_t done = 0;
    while (done < n) {
        const size_t row = first + done;
        const size_t p = hslab_find_interval(joined->starts, joined->count, row);
        const size_t count = hslab_min(n - done, joined->starts[p + 1] - row);
        struct hslab_table *part = joined->parts[p];
        const struct hslab_column *stored = &part->chosen[index];

        char *out = (char *)buffer + done * bytes;
        const void *piece = out;
        if (read_part(joined, part, stored, row - joined->starts[p], count, out, &piece, err))
            return HSLAB_FAILED;

        if (!hslab_same_type(stored->type, column->type))
            widen_values(out, column->type, piece, stored->type, count * column->components);
        else if (count == n)
            *values = piece; /* the rows can stay where the part has them */
        else if (piece != out)
            memcpy(out, piece, count * bytes);
        done += count;
    }
    return HSLAB_OK;
}

/* Give a table its rows and its reader. */
static enum hslab_status attach_parts(struct hslab_table *table, struct hslab_table *const *parts,
                                      size_t count, struct hslab_error *err)
{
    struct concatenation *joined;
    if (HSLAB_NEW(table->pool, joined, 1, err) ||
        HSLAB_NEW(table->pool, joined->starts, count + 1, err))
        return HSLAB_FAILED;
    joined->parts = parts;
    joined->count = count;
    joined->rows.pool = table->pool;
    for (size_t p = 0; p < count; p++)
        joined->starts[p + 1] = hslab_saturating_sum(joined->starts[p], parts[p]->rows);

    table->rows = joined->starts[count];
    table->read = read_concatenation;
    table->reader = joined;
    return HSLAB_OK;
}

/* Make a column of the joined table able to hold the values of a part's column too. */
static void widen_column(struct hslab_column *column, const struct hslab_column *stored)
{
    if (stored->type.kind != column->type.kind)
        column->type = HSLAB_F64;
    else
        column->type.size = hslab_max(column->type.size, stored->type.size);

    if (stored->meaning.has_missing)
        column->meaning.has_missing = true;
}

enum hslab_status hslab_table_concatenate_matched(struct hslab_table *table,
                                                  struct hslab_table *const *parts, size_t count,
                                                  struct hslab_error *err)
{
    for (size_t p = 0; p < count; p++) {
        if (parts[p]->rows == 0)
            continue;
        for (size_t c = 0; c < table->column_count; c++)
            widen_column(&table->columns[c], &parts[p]->chosen[c]);
    }
    return attach_parts(table, parts, count, err);
}

/* Floats can meet integers, but text cannot meet numbers, nor signed integers unsigned ones. */
static bool can_share_column(struct hslab_type a, struct hslab_type b, bool strict)
{
    if (a.kind == b.kind)
        return true;
    if (strict || a.kind == HSLAB_STRING || b.kind == HSLAB_STRING)
        return false;
    return a.kind == HSLAB_FLOAT || b.kind == HSLAB_FLOAT;
}

/* Fail unless a part's column can join the table's, which came from the part called model_name. */
static enum hslab_status check_column(const struct hslab_column *column, const char *model_name,
                                      const struct hslab_column *stored, const char *part_name,
                                      bool strict, struct hslab_error *err)
{
    if (stored->components != column->components)
        return hslab_fail(err, "%s: '%s' has %zu components, but %zu in %s", part_name,
                          column->name, stored->components, column->components, model_name);
    if (can_share_column(column->type, stored->type, strict))
        return HSLAB_OK;

    /* If a stray value made a column of numbers into text, that is the cause to report. */
    const char *suspect = stored->suspect ? stored->suspect : column->suspect;
    if (suspect)
        return hslab_fail(err, "%s", suspect);
    return hslab_fail(err, "%s: '%s' is %s, but %s in %s", part_name, column->name,
                      hslab_type_name(stored->type).text, hslab_type_name(column->type).text,
                      model_name);
}

/* Choose a part's columns in the table's order, and widen the table's to hold them. */
static enum hslab_status match_by_name(struct hslab_table *table, const char *model_name,
                                       struct hslab_table *part, bool strict,
                                       struct hslab_error *err)
{
    if (part->column_count > table->column_count)
        for (size_t c = 0; c < part->column_count; c++)
            if (!hslab_table_has(table, part->columns[c].name))
                return hslab_fail(err, "%s: has the column '%s', which %s lacks", part->name,
                                  part->columns[c].name, model_name);

    if (HSLAB_NEW(table->pool, part->chosen, table->column_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->column_count; c++) {
        struct hslab_column *column = &table->columns[c];
        struct hslab_column *stored = &part->chosen[c];
        if (hslab_table_find(part, column->name, stored, err) ||
            check_column(column, model_name, stored, part->name, strict, err))
            return HSLAB_FAILED;
        widen_column(column, stored);
    }
    return HSLAB_OK;
}

/* The part whose columns the others have to match: the first with rows, if there is one. */
static const struct hslab_table *find_model(struct hslab_table *const *parts, size_t count)
{
    for (size_t p = 0; p < count; p++)
        if (parts[p]->rows > 0)
            return parts[p];
    return parts[0];
}

enum hslab_status hslab_table_concatenate(struct hslab_table *table,
                                          struct hslab_table *const *parts, size_t count,
                                          bool strict, struct hslab_error *err)
{
    const struct hslab_table *model = find_model(parts, count);
    table->unnamed = model->unnamed;
    table->origin = model->origin;
    table->records = model->records;
    hslab_table_inherit(table, model);
    for (size_t c = 0; c < model->column_count; c++)
        if (hslab_table_add(table, model->columns[c], err))
            return HSLAB_FAILED;

    for (size_t p = 0; p < count; p++)
        if (parts[p]->rows > 0 && match_by_name(table, model->name, parts[p], strict, err))
            return HSLAB_FAILED;
    return attach_parts(table, parts, count, err);
}
