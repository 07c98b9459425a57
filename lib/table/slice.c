#include "table/slice.h"

struct slice {
    struct hslab_table original;
    const struct hslab_range *ranges; /* of the original's rows */
    size_t count;
    size_t *starts; /* each range's first row in the slice, then the total */
};

static enum hslab_status read_slice(struct hslab_table *table, size_t index, size_t first, size_t n,
                                    void *buffer, const void **values, struct hslab_error *err)
{
    struct slice *slice = table->reader;
    const size_t bytes = hslab_column_bytes(&table->columns[index]);

    size_t done = 0;
    while (done < n) {
        const size_t r = hslab_find_interval(slice->starts, slice->count, first + done);
        const size_t row = slice->ranges[r].begin + (first + done - slice->starts[r]);
        const size_t count = hslab_min(n - done, slice->ranges[r].end - row);

        char *out = (char *)buffer + done * bytes;
        const void *piece = out;
        if (slice->original.read(&slice->original, index, row, count, out, &piece, err))
            return HSLAB_FAILED;

        /* Rows that all lie in one range can stay where the original has them. */
        if (count == n)
            *values = piece;
        else if (piece != out)
            memcpy(out, piece, count * bytes);
        done += count;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_slice(struct hslab_table *table, const struct hslab_range *ranges,
                                    size_t count, struct hslab_error *err)
{
    struct slice *slice;
    if (HSLAB_NEW(table->pool, slice, 1, err) ||
        HSLAB_NEW(table->pool, slice->starts, count + 1, err) ||
        hslab_table_clone(&slice->original, table, err))
        return HSLAB_FAILED;
    slice->ranges = ranges;
    slice->count = count;

    for (size_t r = 0; r < count; r++) {
        if (ranges[r].begin > ranges[r].end || ranges[r].end > table->rows)
            return hslab_fail(err, "%s: its index names rows %zu to %zu of %zu", table->name,
                              ranges[r].begin, ranges[r].end, table->rows);
        slice->starts[r + 1] = slice->starts[r] + (ranges[r].end - ranges[r].begin);
    }

    table->rows = slice->starts[count];
    table->read = read_slice;
    table->reader = slice;
    return HSLAB_OK;
}
