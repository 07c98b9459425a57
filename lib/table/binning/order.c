#include "table/binning/order.h"

#include "table/read/extend.h"

/* What computes the columns of the ordering's key. */
struct key_maker {
    struct hslab_group_order order;
    struct hslab_key key;
    struct hslab_column within;
    struct hslab_rows rows;
    struct hslab_scan scan;
};

static enum hslab_status find_bins(struct key_maker *maker, size_t first, size_t n, uint32_t *out,
                                   struct hslab_error *err)
{
    struct hslab_scan *scan = &maker->scan;
    scan->left = (struct hslab_range){.begin = first, .end = first + n};
    while (scan->left.begin < scan->left.end) {
        uint32_t *bins = out + (scan->left.begin - first);
        if (hslab_scan_next(scan, err) ||
            hslab_binning_find(maker->order.binning, &maker->key, scan, &maker->rows, bins, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* How many columns a group's key has. */
static size_t count_group_columns(const struct key_maker *maker)
{
    return maker->order.binning ? 1 : maker->key.count;
}

static enum hslab_status make_key_column(void *context, size_t c, size_t first, size_t n, void *out,
                                         struct hslab_error *err)
{
    struct key_maker *maker = context;
    const bool is_of_group = c < count_group_columns(maker);
    if (is_of_group && maker->order.binning)
        return find_bins(maker, first, n, out, err);

    const struct hslab_column *column = is_of_group ? &maker->key.columns[c] : &maker->within;
    if (hslab_table_read(maker->scan.table, column, first, n, &maker->rows, err))
        return HSLAB_FAILED;
    memcpy(out, maker->rows.values, n * hslab_column_bytes(column));
    return HSLAB_OK;
}

enum hslab_status hslab_order_by_group(struct hslab_pool *pool, struct hslab_ordering *ordering,
                                       struct hslab_table *input,
                                       const struct hslab_group_order *order,
                                       struct hslab_error *err)
{
    struct key_maker *maker;
    struct hslab_column *columns;
    if (HSLAB_NEW(pool, maker, 1, err) ||
        hslab_table_key(input, order->by, false, &maker->key, err) ||
        HSLAB_NEW(pool, columns, maker->key.count + 2, err))
        return HSLAB_FAILED;
    maker->order = *order;
    maker->rows.pool = pool;
    maker->scan.table = input;
    maker->scan.most_rows = hslab_batch_rows(maker->key.words * sizeof(uint64_t));

    const struct hslab_column bin = hslab_column("", HSLAB_TYPE(HSLAB_UINT, sizeof(uint32_t)), 1);
    size_t count = 0;
    for (; count < count_group_columns(maker); count++)
        columns[count] = order->binning ? bin : maker->key.columns[count];
    if (order->within) {
        maker->within = *order->within;
        columns[count++] = maker->within;
    }

    const struct hslab_extension extension = {
        .shown = order->carried,
        .shown_count = order->carried_count,
        .added = columns,
        .added_count = count,
        .compute = make_key_column,
        .context = maker,
    };
    struct hslab_table *table;
    if (hslab_table_extend(pool, &table, input, &extension, err) ||
        hslab_ordering_start_with(ordering, table, table->columns + order->carried_count, count,
                                  err))
        return HSLAB_FAILED;
    table->chosen_count = order->carried_count;
    if (order->within)
        ordering->key.descending[count - 1] = order->descending;
    return HSLAB_OK;
}
