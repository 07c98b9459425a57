#include "table/scan.h"

#include "kernel/move.h"
#include "par/collective.h"
#include "table/expr/expression.h"
#include "table/hold.h"

enum hslab_status hslab_scan_next(struct hslab_scan *scan, struct hslab_error *err)
{
    struct hslab_table *table = scan->table;
    const size_t first = scan->left.begin;
    size_t end = hslab_min(scan->left.end, first + HSLAB_BATCH);
    if (table->piece_end)
        end = hslab_min(end, table->piece_end(table, first));
    scan->batch = (struct hslab_range){first, end};
    scan->left.begin = end;
    scan->count = end - first;
    return table->filter && hslab_filter(table, first, end - first, scan->kept, &scan->count, err);
}

enum hslab_status hslab_scan_read(const struct hslab_scan *scan, const struct hslab_column *column,
                                  bool doubles, struct hslab_rows *rows, struct hslab_error *err)
{
    const size_t n = scan->count ? scan->batch.end - scan->batch.begin : 0;
    const size_t bytes = doubles ? column->components * sizeof(double) : hslab_column_bytes(column);
    if ((doubles ? hslab_table_read_doubles : hslab_table_read)(scan->table, column,
                                                                scan->batch.begin, n, rows, err))
        return HSLAB_FAILED;
    if (scan->count == n)
        return HSLAB_OK;
    if (hslab_reserve(rows->pool, &rows->kept, n * bytes, err))
        return HSLAB_FAILED;
    hslab_gather(rows->kept.data, rows->values, scan->kept, scan->count, bytes);
    rows->values = rows->kept.data;
    return HSLAB_OK;
}

/* Only the count of each batch is kept; its rows are found again when they are read. */
struct settled {
    struct hslab_table whole;
    size_t *starts, batches;
    struct hslab_scan scan;
    struct hslab_rows rows;
};

static enum hslab_status filter_batch(struct settled *s, size_t batch, struct hslab_error *err)
{
    const size_t first = batch * HSLAB_BATCH, end = hslab_min(first + HSLAB_BATCH, s->whole.rows);
    if (s->scan.batch.end == end)
        return HSLAB_OK;
    s->scan.batch = (struct hslab_range){first, end};
    return hslab_filter(&s->whole, first, end - first, s->scan.kept, &s->scan.count, err);
}

static enum hslab_status read_settled(struct hslab_table *table, size_t index, size_t first,
                                      size_t n, void *buffer, const void **values,
                                      struct hslab_error *err)
{
    (void)values;
    struct settled *s = table->reader;
    const struct hslab_column *column = &s->whole.columns[index];
    const size_t bytes = hslab_column_bytes(column);
    for (size_t row = first; row < first + n;) {
        const size_t batch = hslab_find_interval(s->starts, s->batches, row);
        const size_t count = hslab_min(s->starts[batch + 1], first + n) - row;
        if (filter_batch(s, batch, err) || hslab_scan_read(&s->scan, column, false, &s->rows, err))
            return HSLAB_FAILED;
        buffer = mempcpy(buffer, (const char *)s->rows.values + (row - s->starts[batch]) * bytes,
                         count * bytes);
        row += count;
    }
    return HSLAB_OK;
}

static enum hslab_status count_share(const struct hslab_world *world, struct hslab_table *table,
                                     struct settled **settled, struct hslab_error *err)
{
    if (HSLAB_NEW(table->pool, *settled, 1, err))
        return HSLAB_FAILED;
    struct settled *s = *settled;

    s->scan.table = &s->whole;
    s->rows.pool = table->pool;
    s->batches = hslab_ceil_div(table->rows, HSLAB_BATCH);
    if (HSLAB_NEW(table->pool, s->starts, s->batches + 1, err) ||
        hslab_table_clone(&s->whole, table, err))
        return HSLAB_FAILED;

    const struct hslab_range mine = hslab_my_share(world, s->batches);
    for (size_t batch = mine.begin; batch < mine.end; batch++) {
        if (filter_batch(s, batch, err))
            return HSLAB_FAILED;
        s->starts[batch + 1] = s->scan.count;
        hslab_report_progress(world, "selecting", batch - mine.begin, mine.end - mine.begin);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_apply_filter(const struct hslab_world *world,
                                           struct hslab_table *table, struct hslab_error *err)
{
    struct settled *s = NULL;
    if (hslab_table_hold(world, table, err))
        return HSLAB_FAILED;
    if (!table->filter)
        return HSLAB_OK;
    if (hslab_agree(world, count_share(world, table, &s, err), err))
        return HSLAB_FAILED;
    hslab_all_reduce(world, s->starts, s->batches + 1, HSLAB_SUM);
    for (size_t batch = 0; batch < s->batches; batch++)
        s->starts[batch + 1] += s->starts[batch];
    table->filter = NULL;
    if (s->starts[s->batches] == table->rows)
        return HSLAB_OK;
    for (size_t c = 0; c < table->column_count; c++)
        table->columns[c].expression = NULL;
    for (size_t c = 0; c < table->chosen_count; c++)
        table->chosen[c].expression = NULL;
    table->rows = s->starts[s->batches];
    table->piece_end = NULL;
    table->read = read_settled;
    table->reader = s;
    return HSLAB_OK;
}
