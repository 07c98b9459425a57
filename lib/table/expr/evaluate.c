/*
 * The graph is walked depth first. Each node remembers the number of the batch for which it has
 * values, so a node that is reached twice is computed once.
 */
#include "table/expr/evaluate.h"

#include "table/expr/arithmetic.h"
#include "table/stored.h"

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

/* Store n values of an integer node as int64 or uint64. Returns false if one does not fit. */
static bool store_integers(int64_t *out, bool is_signed, const struct hslab_node *node, size_t n)
{
    const __int128_t *wide = node->values;
    const double *real = node->values;
    for (size_t i = 0; i < n; i++) {
        const __int128_t value = node->wide ? wide[i] : (int64_t)real[i];
        const bool fits = is_signed ? value == (int64_t)value : value == (uint64_t)value;
        if (!fits)
            return false;
        out[i] = (int64_t)value;
    }
    return true;
}

enum hslab_status hslab_evaluate(struct hslab_table *table, const struct hslab_column *column,
                                 size_t first, size_t n, void *out, struct hslab_error *err)
{
    struct hslab_node *node = column->expression;
    const bool is_signed = column->type.kind == HSLAB_INT;

    for (size_t done = 0; done < n; done += HSLAB_BATCH) {
        const size_t count = hslab_min(n - done, HSLAB_BATCH);
        if (evaluate_batch(table, node, first + done, count, err))
            return HSLAB_FAILED;

        if (!node->integer)
            memcpy((double *)out + done, node->values, count * sizeof(double));
        else if (!store_integers((int64_t *)out + done, is_signed, node, count))
            return hslab_fail(err, "%s: '%s' overflows %s; multiply by 1.0 first", table->name,
                              column->name, hslab_type_name(column->type).text);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_filter(struct hslab_table *table, size_t first, size_t n, uint32_t *kept,
                               size_t *count, struct hslab_error *err)
{
    if (evaluate_batch(table, table->filter, first, n, err))
        return HSLAB_FAILED;

    /* This hot loop has no branch: every row is written, and the count moves on only if it passes.
     */
    const double *truth = table->filter->values;
    size_t found = 0;
    for (size_t i = 0; i < n; i++) {
        kept[found] = (uint32_t)i;
        found += truth[i] != 0;
    }
    *count = found;
    return HSLAB_OK;
}
