/*
 * The graph is walked depth first. Each node remembers the number of the batch for which it has
 * values, so a node that is reached twice is computed once.
 */
#include "table/expr/evaluate.h"

#include "table/expr/arithmetic.h"
#include "table/read/stored.h"

/* Rows [first, first + n) of a table. */
struct batch {
    struct hslab_table *table;
    size_t first, n;
};

/* Give a node its buffer. That of a constant is filled once and for all. */
static enum hslab_status allocate_buffer(struct hslab_node *node, struct hslab_error *err)
{
    const size_t size = node->wide ? sizeof node->whole : sizeof node->real;
    node->buffer = hslab_alloc_bulk(node->rows.pool, HSLAB_BATCH, size, err);
    if (!node->buffer)
        return HSLAB_FAILED;
    node->values = node->buffer;

    if (node->code == HSLAB_CONSTANT_NODE) {
        const void *value = node->wide ? (const void *)&node->whole : &node->real;
        for (size_t i = 0; i < HSLAB_BATCH; i++)
            memcpy((char *)node->buffer + i * size, value, size);
    }
    return HSLAB_OK;
}

/* Copy n values that a node has read from a column of 64-bit integers into its buffer, as wide. */
static void widen_integers(struct hslab_node *node, size_t n)
{
    __int128_t *out = node->buffer;
    if (node->column.type.kind == HSLAB_INT) {
        const int64_t *in = node->rows.values;
        for (size_t i = 0; i < n; i++)
            out[i] = in[i];
    } else {
        const uint64_t *in = node->rows.values;
        for (size_t i = 0; i < n; i++)
            out[i] = in[i];
    }
    if (!node->masked)
        return;

    const uint64_t *bits = node->rows.values;
    const uint64_t missing = node->column.meaning.missing_integer;
    for (size_t i = 0; i < n; i++)
        out[i] = bits[i] == missing ? HSLAB_WIDE_MISSING : out[i];
}

static enum hslab_status read_column(struct hslab_node *node, const struct batch *batch,
                                     struct hslab_error *err)
{
    if (hslab_table_read_stored(batch->table, &node->column, batch->first, batch->n, &node->rows,
                                err))
        return HSLAB_FAILED;

    if (node->wide) {
        widen_integers(node, batch->n);
        return HSLAB_OK;
    }
    if (!node->text_bytes && hslab_rows_to_doubles(&node->rows, &node->column, batch->n, err))
        return HSLAB_FAILED;
    node->values = node->rows.values;
    return HSLAB_OK;
}

/* Point node->values at the node's values for a batch. */
static enum hslab_status evaluate_node(struct hslab_node *node, const struct batch *batch,
                                       struct hslab_error *err)
{
    if (node->batch == batch->table->graph->batch)
        return HSLAB_OK;
    node->batch = batch->table->graph->batch;

    if (!node->buffer && allocate_buffer(node, err))
        return HSLAB_FAILED;
    if (node->code == HSLAB_CONSTANT_NODE)
        return HSLAB_OK;
    if (node->code == HSLAB_COLUMN_NODE)
        return read_column(node, batch, err);

    for (size_t i = 0; i < HSLAB_MOST_ARGUMENTS && node->in[i]; i++)
        if (evaluate_node(node->in[i], batch, err))
            return HSLAB_FAILED;
    if (!hslab_node_compute(node, batch->n))
        return hslab_fail(err, "%s: an integer in an expression overflows; multiply by 1.0 first",
                          batch->table->name);
    return HSLAB_OK;
}

static enum hslab_status evaluate_batch(struct hslab_table *table, struct hslab_node *node,
                                        size_t first, size_t n, struct hslab_error *err)
{
    const struct batch batch = {.table = table, .first = first, .n = n};
    table->graph->batch++;
    return evaluate_node(node, &batch, err);
}

/* The most rows to evaluate at once. */
static size_t step_of(const struct hslab_table *table)
{
    return hslab_batch_rows(table->graph->longest_text);
}

/* Store n values of a column's node as int64 or uint64. Returns false if one does not fit. */
static bool store_integers(uint64_t *out, const struct hslab_column *column, size_t n)
{
    const struct hslab_node *node = column->expression;
    const bool is_signed = column->type.kind == HSLAB_INT;
    const bool masked = node->masked;
    const uint64_t missing = column->meaning.missing_integer;
    const __int128_t *wide = node->values;
    const double *real = node->values;
    for (size_t i = 0; i < n; i++) {
        if (masked && (node->wide ? wide[i] == HSLAB_WIDE_MISSING : isnan(real[i]))) {
            out[i] = missing;
            continue;
        }
        const __int128_t value = node->wide ? wide[i] : (int64_t)real[i];
        const bool fits = is_signed ? value == (int64_t)value : value == (uint64_t)value;
        out[i] = (uint64_t)value;
        if (!fits || (masked && out[i] == missing))
            return false;
    }
    return true;
}

static void store_bools(int8_t *out, const struct hslab_column *column, size_t n)
{
    const double *truth = column->expression->values;
    const int8_t missing = (int8_t)column->meaning.missing_integer;
    for (size_t i = 0; i < n; i++)
        out[i] = (int8_t)(isnan(truth[i]) ? missing : (int)truth[i]);
}

enum hslab_status hslab_evaluate(struct hslab_table *table, const struct hslab_column *column,
                                 size_t first, size_t n, void *out, struct hslab_error *err)
{
    struct hslab_node *node = column->expression;
    const size_t step = step_of(table);
    for (size_t done = 0; done < n; done += step) {
        const size_t count = hslab_min(n - done, step);
        if (evaluate_batch(table, node, first + done, count, err))
            return HSLAB_FAILED;

        if (!node->integer)
            memcpy((double *)out + done, node->values, count * sizeof(double));
        else if (node->truth)
            store_bools((int8_t *)out + done, column, count);
        else if (!store_integers((uint64_t *)out + done, column, count))
            return hslab_fail(err, "%s: '%s' overflows %s; multiply by 1.0 first", table->name,
                              column->name, hslab_type_name(column->type).text);
    }
    return HSLAB_OK;
}

/*
 * List the n rows whose condition holds, numbered from offset, and return how many there are. This
 * hot loop has no branch: every row is written, and the count moves on only if it passes.
 */
static inline size_t list_passing(uint32_t *kept, const double *truth, bool masked, size_t offset,
                                  size_t n)
{
    size_t found = 0;
    for (size_t i = 0; i < n; i++) {
        kept[found] = (uint32_t)(offset + i);
        found += hslab_is_true(truth[i], masked);
    }
    return found;
}

enum hslab_status hslab_filter(struct hslab_table *table, size_t first, size_t n, uint32_t *kept,
                               size_t *count, struct hslab_error *err)
{
    struct hslab_node *filter = table->filter;
    const size_t step = step_of(table);
    *count = 0;
    for (size_t done = 0; done < n; done += step) {
        const size_t rows = hslab_min(n - done, step);
        if (evaluate_batch(table, filter, first + done, rows, err))
            return HSLAB_FAILED;

        /* With masked as a constant, each call compiles to a loop of its own. */
        if (filter->masked)
            *count += list_passing(kept + *count, filter->values, true, done, rows);
        else
            *count += list_passing(kept + *count, filter->values, false, done, rows);
    }
    return HSLAB_OK;
}
