/* Computing the graph's nodes for a batch of rows. */
#include "table/expr/expression.h"
#include "table/expr/node.h"

#include <math.h>

struct batch {
    struct hslab_table *table;
    size_t first, n;
};

static double order_of(const struct hslab_node *a, const struct hslab_node *b, size_t i)
{
    HSLAB_ASSUME(a && b);
    if (a->text_bytes) {
        const char *s = a->text ? a->text : (const char *)a->values + i * a->text_bytes;
        const char *t = b->text ? b->text : (const char *)b->values + i * b->text_bytes;
        const size_t m = strnlen(s, a->text_bytes), n = strnlen(t, b->text_bytes);
        const int sign = memcmp(s, t, hslab_min(m, n));
        return sign ? sign : (m > n) - (m < n);
    }
    if (!a->wide)
        return -order_of(b, a, i);
    const __int128_t whole = ((const __int128_t *)a->values)[i];
    if (b->wide) {
        const __int128_t other = ((const __int128_t *)b->values)[i];
        return (whole > other) - (whole < other);
    }
    /* Rounding keeps order, so only a tie needs the digits that it lost. */
    const double real = ((const double *)b->values)[i];
    const double near = whole == (int64_t)whole ? (double)(int64_t)whole : (double)whole;
    if (near != real || real >= 0x1p127)
        return near == real ? -1 : near - real;
    return fabs(real) < 0x1p53 ? 0 : (whole > (__int128_t)real) - (whole < (__int128_t)real);
}

/* As in numpy, quotients round down, and dividing by 0 gives 0. */
static __int128_t divide(__int128_t a, __int128_t b, bool remainder)
{
    if (!b)
        return 0;
    const __int128_t quotient = a / b, rest = a - quotient * b;
    const bool over = rest && (rest < 0) != (b < 0);
    return remainder ? rest + (over ? b : 0) : quotient - over;
}

/* Returns false on overflow. */
static bool combine(int code, __int128_t a, __int128_t b, __int128_t *out)
{
    const __int128_t limit = (__int128_t)1 << 125;
    switch (code) {
    case HSLAB_MULTIPLY:
        if (fabs((double)a * (double)b) > 0x1p126)
            return false;
        *out = a * b;
        break;
    case HSLAB_ADD:
    case HSLAB_SUBTRACT:
        *out = code == HSLAB_ADD ? a + b : a - b;
        break;
    case HSLAB_NEGATE:
    case HSLAB_ABSOLUTE:
        *out = code == HSLAB_NEGATE || a < 0 ? -a : a;
        break;
    case HSLAB_SMALLER:
    case HSLAB_LARGER:
        *out = (a < b) == (code == HSLAB_SMALLER) ? a : b;
        break;
    case HSLAB_BIT_AND:
    case HSLAB_BIT_OR:
        *out = code == HSLAB_BIT_AND ? a & b : a | b;
        break;
    default:
        *out = divide(a, b, code == HSLAB_MODULO);
    }
    return *out > -limit && *out < limit;
}

static bool compute_wide(const struct hslab_node *node, const void *const *in, size_t n)
{
    const __int128_t *a = in[0], *b = in[1], *c = in[2];
    const double *real = in[0];
    __int128_t *out = node->buffer;
    for (size_t i = 0; i < n; i++)
        if (node->code == HSLAB_CONVERT)
            out[i] = (int64_t)real[i];
        else if (node->code == HSLAB_CHOOSE)
            out[i] = real[i] != 0 ? b[i] : c[i];
        else if (!combine(node->code, a[i], b[i], &out[i]))
            return false;
    return true;
}

static void compute_real(const struct hslab_node *node, const void *const *in, size_t n)
{
    const double *a = in[0], *b = in[1];
    const __int128_t *wide = in[0];
    double *out = node->buffer;
    if (node->code < HSLAB_MODULO) {
        hslab_kernels->operate((enum hslab_operator)node->code, out,
                               (const double *[]){a, b, in[2]}, n);
        return;
    }
    for (size_t i = 0; i < n; i++)
        if (node->code == HSLAB_CONVERT)
            out[i] = wide[i] == (int64_t)wide[i] ? (double)(int64_t)wide[i] : (double)wide[i];
        else if (node->code == HSLAB_ORDER)
            out[i] = order_of(node->in[0], node->in[1], i);
        else
            out[i] = node->function->unary ? node->function->unary(a[i])
                                           : node->function->binary(a[i], b[i]);
}

static enum hslab_status load(struct hslab_node *node, const struct batch *batch,
                              struct hslab_error *err)
{
    if ((node->wide || node->text_bytes ? hslab_table_read : hslab_table_read_doubles)(
            batch->table, &node->column, batch->first, batch->n, &node->rows, err))
        return HSLAB_FAILED;
    const uint64_t *bits = node->rows.values;
    for (size_t i = 0; node->wide && i < batch->n; i++)
        ((__int128_t *)node->buffer)[i] = node->low < 0 ? (__int128_t)(int64_t)bits[i] : bits[i];
    node->values = node->wide ? node->buffer : node->rows.values;
    return HSLAB_OK;
}

static enum hslab_status allocate(struct hslab_pool *pool, struct hslab_node *node,
                                  struct hslab_error *err)
{
    const size_t size = node->wide ? sizeof node->whole : sizeof node->real;
    if (HSLAB_CHECK_POINTER(node->values = node->buffer =
                                hslab_alloc_bulk(pool, HSLAB_BATCH, size, err)))
        return HSLAB_FAILED;
    for (size_t i = 0; node->code == HSLAB_CONSTANT_NODE && i < HSLAB_BATCH; i++)
        memcpy((char *)node->buffer + i * size, node->wide ? (void *)&node->whole : &node->real,
               size);
    return HSLAB_OK;
}

static enum hslab_status compute(struct hslab_node *node, const struct batch *batch,
                                 struct hslab_error *err)
{
    if (node->batch == batch->table->graph->batch)
        return HSLAB_OK;
    node->batch = batch->table->graph->batch;
    if (!node->buffer && allocate(node->rows.pool, node, err))
        return HSLAB_FAILED;
    if (!node->in[0])
        return node->code == HSLAB_COLUMN_NODE && load(node, batch, err);
    const void *in[3];
    for (size_t i = 0; i < 3; i++) {
        struct hslab_node *argument = node->in[i] ? node->in[i] : node->in[0];
        if (compute(argument, batch, err))
            return HSLAB_FAILED;
        in[i] = argument->values;
    }
    if (!node->wide)
        compute_real(node, in, batch->n);
    else if (!compute_wide(node, in, batch->n))
        return hslab_fail(err, "%s: an integer in an expression overflows; multiply by 1.0 first",
                          batch->table->name);
    return HSLAB_OK;
}

static enum hslab_status compute_batch(struct hslab_table *table, struct hslab_node *node,
                                       size_t first, size_t n, struct hslab_error *err)
{
    table->graph->batch++;
    return compute(node, &(struct batch){table, first, n}, err);
}

enum hslab_status hslab_evaluate(struct hslab_table *table, const struct hslab_column *column,
                                 size_t first, size_t n, void *out, struct hslab_error *err)
{
    const struct hslab_node *node = column->expression;
    for (size_t done = 0; done < n; done += HSLAB_BATCH) {
        const size_t step = hslab_min(n - done, HSLAB_BATCH);
        int64_t *integers = (int64_t *)out + done;
        if (compute_batch(table, column->expression, first + done, step, err))
            return HSLAB_FAILED;
        if (!node->integer)
            memcpy((double *)out + done, node->values, step * sizeof(double));
        for (size_t i = 0; node->integer && i < step; i++) {
            const __int128_t value = node->wide ? ((const __int128_t *)node->values)[i]
                                                : (int64_t)((const double *)node->values)[i];
            integers[i] = (int64_t)value;
            if (value !=
                (column->type.kind == HSLAB_INT ? (__int128_t)integers[i] : (uint64_t)value))
                return hslab_fail(err, "%s: '%s' overflows %s; multiply by 1.0 first", table->name,
                                  column->name, hslab_type_name(column->type).text);
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_filter(struct hslab_table *table, size_t first, size_t n, uint32_t *kept,
                               size_t *count, struct hslab_error *err)
{
    size_t found = 0;
    if (compute_batch(table, table->filter, first, n, err))
        return HSLAB_FAILED;
    const double *truth = table->filter->values;
    for (size_t i = 0; i < n; i++) {
        kept[found] = (uint32_t)i;
        found += truth[i] != 0;
    }
    *count = found;
    return HSLAB_OK;
}
