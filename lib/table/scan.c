#include "table/scan.h"

#include "kernel/move.h"
#include "par/collective.h"
#include "table/expr/evaluate.h"
#include "table/hold.h"

struct hslab_range hslab_scan_cut(const struct hslab_table *table, struct hslab_range *left,
                                  size_t most_rows)
{
    const size_t first = left->begin;
    size_t end = hslab_min(left->end, first + most_rows);
    if (table->piece_end)
        end = hslab_min(end, table->piece_end(table, first));
    left->begin = end;
    return (struct hslab_range){.begin = first, .end = end};
}

enum hslab_status hslab_scan_next(struct hslab_scan *scan, struct hslab_error *err)
{
    struct hslab_table *table = scan->table;
    const size_t most_rows = scan->most_rows > 0 ? scan->most_rows : HSLAB_BATCH;
    scan->batch = hslab_scan_cut(table, &scan->left, most_rows);
    scan->count = scan->batch.end - scan->batch.begin;
    if (!table->filter)
        return HSLAB_OK;
    return hslab_filter(table, scan->batch.begin, scan->count, scan->kept, &scan->count, err);
}

enum hslab_status hslab_scan_read(const struct hslab_scan *scan, const struct hslab_column *column,
                                  bool doubles, struct hslab_rows *rows, struct hslab_error *err)
{
    /* Read the whole batch, unless none of it passes. */
    const size_t first = scan->batch.begin;
    const size_t n = scan->count > 0 ? scan->batch.end - first : 0;
    const enum hslab_status status =
        doubles ? hslab_table_read_doubles(scan->table, column, first, n, rows, err)
                : hslab_table_read(scan->table, column, first, n, rows, err);
    if (status || scan->count == n)
        return status;

    const size_t bytes = doubles ? column->components * sizeof(double) : hslab_column_bytes(column);
    if (hslab_reserve(rows->pool, &rows->kept, n * bytes, err))
        return HSLAB_FAILED;
    hslab_gather(rows->kept.data, rows->values, scan->kept, scan->count, bytes);
    rows->values = rows->kept.data;
    return HSLAB_OK;
}

/*
 * The reader of a table whose filter has been applied. The original's rows are cut into batches of
 * HSLAB_BATCH. To save memory, only the number that pass in each batch is kept, and the filter is
 * evaluated again to find them when they are read.
 */
struct filtered {
    struct hslab_table original;
    struct hslab_range readable; /* the original's rows that this rank can read */
    size_t batches;              /* that those rows make */
    size_t *starts;              /* each batch's first row in the filtered table, then the end */
    struct hslab_scan scan;      /* holds the batch that was filtered last */
    struct hslab_rows rows;
};

/* Make a batch the current one of filtered->scan. */
static enum hslab_status filter_batch(struct filtered *filtered, size_t batch,
                                      struct hslab_error *err)
{
    struct hslab_scan *scan = &filtered->scan;
    const size_t first = filtered->readable.begin + batch * HSLAB_BATCH;
    const size_t end = hslab_min(first + HSLAB_BATCH, filtered->readable.end);
    if (scan->batch.end == end)
        return HSLAB_OK;

    scan->batch = (struct hslab_range){.begin = first, .end = end};
    return hslab_filter(&filtered->original, first, end - first, scan->kept, &scan->count, err);
}

/*
 * Copy some of the rows that pass in the current batch, counted among those, to out. The rows that
 * lie between them are read too, but never more at once than make a batch of this column.
 */
static enum hslab_status copy_passing(struct filtered *filtered, const struct hslab_column *column,
                                      struct hslab_range wanted, char *out, struct hslab_error *err)
{
    const struct hslab_scan *scan = &filtered->scan;
    const size_t bytes = hslab_column_bytes(column);
    const size_t most_rows = hslab_batch_rows(bytes);

    size_t next = wanted.begin;
    while (next < wanted.end) {
        const uint32_t first = scan->kept[next];
        uint32_t offsets[HSLAB_BATCH];
        size_t count = 0;
        while (next + count < wanted.end && scan->kept[next + count] - first < most_rows) {
            offsets[count] = scan->kept[next + count] - first;
            count++;
        }

        HSLAB_ASSUME(count > 0);
        if (hslab_table_read(&filtered->original, column, scan->batch.begin + first,
                             offsets[count - 1] + 1, &filtered->rows, err))
            return HSLAB_FAILED;
        hslab_gather(out, filtered->rows.values, offsets, count, bytes);
        out += count * bytes;
        next += count;
    }
    return HSLAB_OK;
}

static enum hslab_status read_filtered(struct hslab_table *table, size_t index, size_t first,
                                       size_t n, void *buffer, const void **values,
                                       struct hslab_error *err)
{
    (void)values;
    struct filtered *filtered = table->reader;
    const struct hslab_column column = hslab_table_column_at(&filtered->original, index);
    const size_t bytes = hslab_column_bytes(&column);

    size_t row = first;
    while (row < first + n) {
        const size_t batch = hslab_find_interval(filtered->starts, filtered->batches, row);
        const size_t skipped = row - filtered->starts[batch];
        const size_t count = hslab_min(filtered->starts[batch + 1], first + n) - row;
        const struct hslab_range wanted = {.begin = skipped, .end = skipped + count};
        char *out = (char *)buffer + (row - first) * bytes;
        if (filter_batch(filtered, batch, err) || copy_passing(filtered, &column, wanted, out, err))
            return HSLAB_FAILED;
        row += count;
    }
    return HSLAB_OK;
}

/* Set up a reader for a table, and count the rows that pass in this rank's batches. */
static enum hslab_status count_passing(const struct hslab_world *world, struct hslab_table *table,
                                       struct filtered *filtered, struct hslab_error *err)
{
    filtered->readable = table->divided ? table->own : (struct hslab_range){.end = table->rows};
    filtered->batches =
        hslab_ceil_div(filtered->readable.end - filtered->readable.begin, HSLAB_BATCH);
    filtered->scan.table = &filtered->original;
    filtered->rows.pool = table->pool;
    if (HSLAB_NEW(table->pool, filtered->starts, filtered->batches + 1, err) ||
        hslab_table_clone(&filtered->original, table, err))
        return HSLAB_FAILED;

    /* In a divided table, each rank has batches of its own. Otherwise the ranks share the work. */
    struct hslab_range mine = {.end = filtered->batches};
    if (!table->divided)
        mine = hslab_my_share(world, filtered->batches);

    for (size_t batch = mine.begin; batch < mine.end; batch++) {
        if (filter_batch(filtered, batch, err))
            return HSLAB_FAILED;
        filtered->starts[batch + 1] = filtered->scan.count;
        hslab_report_progress(world, "selecting", batch - mine.begin, mine.end - mine.begin);
    }
    return HSLAB_OK;
}

/* Turn the counts in filtered->starts into row numbers, and return the total. Collective. */
static size_t number_passing(const struct hslab_world *world, struct filtered *filtered)
{
    size_t *starts = filtered->starts;
    const bool divided = filtered->original.divided;
    if (!divided)
        hslab_all_reduce(world, starts, filtered->batches + 1, HSLAB_SUM);
    for (size_t batch = 0; batch < filtered->batches; batch++)
        starts[batch + 1] += starts[batch];
    if (!divided)
        return starts[filtered->batches];

    size_t total;
    const struct hslab_range own = hslab_rank_range(world, starts[filtered->batches], &total);
    for (size_t batch = 0; batch <= filtered->batches; batch++)
        starts[batch] += own.begin;
    return total;
}

enum hslab_status hslab_table_apply_filter(const struct hslab_world *world,
                                           struct hslab_table *table, struct hslab_error *err)
{
    if (hslab_table_hold(world, table, err))
        return HSLAB_FAILED;
    if (!table->filter)
        return HSLAB_OK;

    struct filtered *filtered;
    const enum hslab_status status =
        HSLAB_NEW(table->pool, filtered, 1, err) || count_passing(world, table, filtered, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    const size_t passing = number_passing(world, filtered);
    table->filter = NULL;
    if (passing == table->rows)
        return HSLAB_OK;

    hslab_table_select_rows(table, passing, read_filtered, filtered);
    if (table->divided) {
        table->own.begin = filtered->starts[0];
        table->own.end = filtered->starts[filtered->batches];
    }
    return HSLAB_OK;
}
