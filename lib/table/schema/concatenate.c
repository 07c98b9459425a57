#include "table/schema/concatenate.h"

#include "kernel/move.h"
#include "table/schema/convert.h"
#include "table/schema/merge_column.h"
#include "table/schema/merge_facts.h"

struct concatenation {
    struct hslab_table **parts; /* those with rows or, if none has any, one of the others */
    size_t count;
    size_t *starts;         /* each part's first row, then the total */
    struct hslab_rows rows; /* for a column that is one component of a vector in its part */
};

/* Reading. */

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

/* Fail because an integer of a part would change in the joined column. */
static enum hslab_status refuse_value(const struct hslab_table *table, size_t index,
                                      const struct hslab_table *part, uint64_t value,
                                      struct hslab_error *err)
{
    const struct concatenation *joined = table->reader;
    const struct hslab_column *column = &table->columns[index];
    const bool negative = part->chosen[index].type.kind == HSLAB_INT && (int64_t)value < 0;
    const char *sign = negative ? "-" : "";
    const size_t magnitude = negative ? -value : value;

    /* Find a part that gave the column the type, or the missing values, which are the cause. */
    const bool type_is_cause =
        column->type.kind == HSLAB_FLOAT || (negative && column->type.kind == HSLAB_UINT);
    const char *other_name = table->name;
    for (size_t p = joined->count; p-- > 0;) {
        const struct hslab_column *other = &joined->parts[p]->chosen[index];
        const bool gave_type = !other->untyped && other->type.kind == column->type.kind;
        const bool gave_missing = other->untyped || other->meaning.has_missing;
        if (joined->parts[p] != part && (type_is_cause ? gave_type : gave_missing))
            other_name = joined->parts[p]->name;
    }

    if (type_is_cause)
        return hslab_fail(err,
                          "%s: '%s' has the value %s%zu, which does not fit the %s that %s "
                          "needs; leave it out with -f",
                          part->name, column->name, sign, magnitude,
                          hslab_type_name(column->type).text, other_name);
    return hslab_fail(err,
                      "%s: '%s' has the value %s%zu, which has to mark the missing values of "
                      "%s; leave it out with -f",
                      part->name, column->name, sign, magnitude, other_name);
}

/* Give rows of one part as the joined column has them: in out, or else point *values at them. */
static enum hslab_status read_converted(struct hslab_table *table, size_t index,
                                        struct hslab_table *part, size_t first, size_t n, void *out,
                                        const void **values, struct hslab_error *err)
{
    const struct hslab_column *column = &table->columns[index];
    const struct hslab_column *stored = &part->chosen[index];
    if (stored->untyped) {
        const size_t size = column->type.size;
        hslab_store_missing(&column->meaning, column->type, out);
        hslab_copy_strided((char *)out + size, size, out, 0, n * column->components - 1, size);
        return HSLAB_OK;
    }

    if (read_part(table->reader, part, stored, first, n, out, values, err))
        return HSLAB_FAILED;
    if (hslab_same_encoding(column, stored))
        return HSLAB_OK;

    uint64_t lost;
    if (!hslab_convert_rows(out, column, *values, stored, n, &lost))
        return refuse_value(table, index, part, lost, err);
    *values = out;
    return HSLAB_OK;
}

static enum hslab_status read_concatenation(struct hslab_table *table, size_t index, size_t first,
                                            size_t n, void *buffer, const void **values,
                                            struct hslab_error *err)
{
    const struct concatenation *joined = table->reader;
    const size_t bytes = hslab_column_bytes(&table->columns[index]);
    if (hslab_table_need_readable(table, &table->columns[index], err))
        return HSLAB_FAILED;

    size_t done = 0;
    while (done < n) {
        const size_t row = first + done;
        const size_t p = hslab_find_interval(joined->starts, joined->count, row);
        const size_t count = hslab_min(n - done, joined->starts[p + 1] - row);
        char *out = (char *)buffer + done * bytes;
        const void *piece = out;
        if (read_converted(table, index, joined->parts[p], row - joined->starts[p], count, out,
                           &piece, err))
            return HSLAB_FAILED;

        if (count == n)
            *values = piece; /* the rows can stay where the part has them */
        else if (piece != out)
            memcpy(out, piece, count * bytes);
        done += count;
    }
    return HSLAB_OK;
}

/* Merging. */

/* List the parts that count, and give the table its rows and its reader. */
static enum hslab_status attach_parts(struct hslab_table *table, struct hslab_table *const *parts,
                                      size_t count, struct hslab_error *err)
{
    struct concatenation *joined;
    if (HSLAB_NEW(table->pool, joined, 1, err) ||
        HSLAB_NEW(table->pool, joined->starts, count + 1, err))
        return HSLAB_FAILED;
    joined->parts = hslab_alloc(table->pool, count, sizeof(void *), err);
    if (!joined->parts)
        return HSLAB_FAILED;
    joined->rows.pool = table->pool;

    struct hslab_table *widest = parts[0];
    for (size_t p = 0; p < count; p++) {
        if (parts[p]->column_count > widest->column_count)
            widest = parts[p];
        if (parts[p]->rows == 0)
            continue;
        table->rows = hslab_saturating_sum(table->rows, parts[p]->rows);
        joined->parts[joined->count++] = parts[p];
        joined->starts[joined->count] = table->rows;
    }
    if (joined->count == 0)
        joined->parts[joined->count++] = widest;

    table->read = read_concatenation;
    table->reader = joined;
    return HSLAB_OK;
}

/* Whether part p shares its list of columns with the one before, as files of one set often do. */
static bool repeats_columns(const struct concatenation *joined, size_t p)
{
    return p > 0 && joined->parts[p]->columns == joined->parts[p - 1]->columns;
}

/* Give the table a column for each name that any part has, in order of first appearance. */
static enum hslab_status gather_names(struct hslab_table *table, struct hslab_error *err)
{
    const struct concatenation *joined = table->reader;
    for (size_t p = 0; p < joined->count; p++) {
        if (repeats_columns(joined, p))
            continue;
        const struct hslab_table *part = joined->parts[p];
        for (size_t c = 0; c < part->column_count; c++) {
            if (p > 0 && hslab_table_has(table, part->columns[c].name))
                continue;
            if (hslab_table_add(table, part->columns[c], err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* Choose a part's columns in the table's order. A column NAME[i] can be a component of a vector. */
static enum hslab_status choose_in_order(const struct hslab_table *table, struct hslab_table *part,
                                         struct hslab_error *err)
{
    if (HSLAB_NEW(table->pool, part->chosen, table->column_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->column_count; c++) {
        const char *name = table->columns[c].name;
        size_t found = c;
        if (c >= part->column_count || strcmp(part->columns[c].name, name) != 0)
            found = hslab_table_index_of(part, name);
        struct hslab_error ignored;
        if (found < part->column_count)
            part->chosen[c] = part->columns[found];
        else if (hslab_ends_with(name, "]") &&
                 hslab_table_find(part, name, &part->chosen[c], &ignored))
            part->chosen[c].name = NULL;
    }
    return HSLAB_OK;
}

/* Merge column c of all the parts. having has room for an entry for each. */
static enum hslab_status merge_column(struct hslab_table *table, size_t c,
                                      struct hslab_part_column *having, bool strict,
                                      struct hslab_error *err)
{
    const struct concatenation *joined = table->reader;
    const char *lacking = NULL;
    size_t count = 0;
    for (size_t p = 0; p < joined->count; p++) {
        if (repeats_columns(joined, p))
            continue;
        const struct hslab_table *part = joined->parts[p];
        if (part->chosen[c].name)
            having[count++] = (struct hslab_part_column){part->name, &part->chosen[c]};
        else if (!lacking)
            lacking = part->name;
    }

    struct hslab_column *column = &table->columns[c];
    if (hslab_merge_column(table->pool, column, having, count, strict, err))
        return HSLAB_FAILED;
    column->index = c;
    if (lacking) {
        column->suspect = NULL; /* it would be taken for the cause of the conflict */
        if (HSLAB_FORMAT(table->pool, column->conflict, err,
                         "%s lacks the column '%s', which %s has", lacking, column->name,
                         having[0].part))
            return HSLAB_FAILED;
    }

    if (strict && column->conflict)
        return hslab_fail(err, "%s", column->conflict);
    return HSLAB_OK;
}

static enum hslab_status merge_columns(struct hslab_table *table, bool strict,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct concatenation *joined = table->reader;
    struct hslab_part_column *having;
    if (gather_names(table, err) || HSLAB_NEW(&local, having, joined->count, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < joined->count; p++) {
        struct hslab_table *part = joined->parts[p];
        part->chosen_count = table->column_count;
        if (repeats_columns(joined, p))
            part->chosen = joined->parts[p - 1]->chosen;
        else if (choose_in_order(table, part, err))
            return HSLAB_FAILED;
    }
    for (size_t c = 0; c < table->column_count; c++)
        if (merge_column(table, c, having, strict, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static bool have_same_box(const struct hslab_table *a, const struct hslab_table *b)
{
    for (size_t axis = 0; axis < 3; axis++) {
        if (a->period[axis] != b->period[axis])
            return false;
        if (a->period[axis] > 0 && a->box_low[axis] != b->box_low[axis])
            return false;
    }
    return true;
}

static enum hslab_status merge_boxes(struct hslab_table *table, struct hslab_error *err)
{
    const struct concatenation *joined = table->reader;
    const struct hslab_table *first = joined->parts[0];
    for (size_t p = 0; p < joined->count; p++) {
        const struct hslab_table *part = joined->parts[p];
        table->box_conflict = part->box_conflict;
        if (table->box_conflict)
            return HSLAB_OK;
        if (!have_same_box(first, part))
            return HSLAB_FORMAT(table->pool, table->box_conflict, err,
                                "%s and %s are not in the same box", first->name, part->name);
    }
    memcpy(table->box_low, first->box_low, sizeof table->box_low);
    memcpy(table->period, first->period, sizeof table->period);
    return HSLAB_OK;
}

static enum hslab_status merge_facts(struct hslab_table *table, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct concatenation *joined = table->reader;
    struct hslab_named_facts *operands;
    if (HSLAB_NEW(&local, operands, joined->count, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < joined->count; p++)
        operands[p] = (struct hslab_named_facts){joined->parts[p]->name, &joined->parts[p]->facts};
    return hslab_facts_merge(table->pool, &table->facts, operands, joined->count, err);
}

/* Ghost rows have to come last, so only the last part can bring any. */
static enum hslab_status merge_flags(struct hslab_table *table, struct hslab_error *err)
{
    const struct concatenation *joined = table->reader;
    table->origin = joined->parts[0]->origin;
    table->unnamed = true;
    table->records = true;
    for (size_t p = 0; p < joined->count; p++) {
        const struct hslab_table *part = joined->parts[p];
        if (table->ghost_rows > 0)
            return hslab_fail(err, "%s: ends in ghosts, and so cannot be followed by %s",
                              joined->parts[p - 1]->name, part->name);
        table->ghost_rows = part->ghost_rows;
        table->has_ghosts = table->has_ghosts || part->has_ghosts;
        table->unnamed = table->unnamed && part->unnamed;
        table->records = table->records && part->records;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_concatenate(struct hslab_table *table,
                                          struct hslab_table *const *parts, size_t count,
                                          bool strict, struct hslab_error *err)
{
    if (attach_parts(table, parts, count, err) || merge_columns(table, strict, err))
        return HSLAB_FAILED;
    return merge_boxes(table, err) || merge_facts(table, err) || merge_flags(table, err);
}
