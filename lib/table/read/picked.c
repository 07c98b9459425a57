#include "table/read/picked.h"

#include "kernel/move.h"

/*
 * How many of n picks, of which the first is a row, can be fetched together. *span is set to the
 * range of rows that holds them, which is at most most_rows long.
 */
static size_t count_neighbours(const size_t *picks, size_t n, size_t most_rows,
                               struct hslab_range *span)
{
    *span = (struct hslab_range){.begin = picks[0], .end = picks[0] + 1};
    size_t count = 1;
    for (; count < hslab_min(n, HSLAB_BATCH); count++) {
        if (picks[count] == HSLAB_NO_ROW)
            continue;
        const size_t begin = hslab_min(span->begin, picks[count]);
        const size_t end = hslab_max(span->end, picks[count] + 1);
        if (end - begin > most_rows)
            break;
        *span = (struct hslab_range){.begin = begin, .end = end};
    }
    return count;
}

/* Copy at most a batch of picks from values, which has the rows from first on. */
static void copy_picks(char *out, const void *values, size_t first, const size_t *picks, size_t n,
                       size_t bytes)
{
    uint32_t offsets[HSLAB_BATCH];
    size_t done = 0;
    while (done < n) {
        size_t count = 0;
        for (; done + count < n && picks[done + count] != HSLAB_NO_ROW; count++)
            offsets[count] = (uint32_t)(picks[done + count] - first);
        if (count > 0)
            hslab_gather(out + done * bytes, values, offsets, count, bytes);
        done += count + 1; /* and past the HSLAB_NO_ROW that has ended the run */
    }
}

enum hslab_status hslab_table_read_picked(struct hslab_table *table,
                                          const struct hslab_column *column, const size_t *picks,
                                          size_t n, void *out, struct hslab_rows *rows,
                                          struct hslab_error *err)
{
    const size_t bytes = hslab_column_bytes(column);
    size_t done = 0;
    while (done < n) {
        if (picks[done] == HSLAB_NO_ROW) {
            done++;
            continue;
        }
        struct hslab_range span;
        const size_t count =
            count_neighbours(picks + done, n - done, hslab_batch_rows(bytes), &span);
        if (hslab_table_read(table, column, span.begin, span.end - span.begin, rows, err))
            return HSLAB_FAILED;
        copy_picks((char *)out + done * bytes, rows->values, span.begin, picks + done, count,
                   bytes);
        done += count;
    }
    return HSLAB_OK;
}
