#include "table/sort/waves.h"

#include "par/threads.h"

#define ALIGNMENT ((size_t)64)       /* of each column in a wave */
#define LONE_BYTES (512 * HSLAB_KIB) /* of a wave if there is one thread: it stays in the cache */

/* Some consecutive pieces. Their values lie column after column. */
struct wave {
    struct hslab_range pieces;
    struct hslab_buffer values;
};

struct putter {
    const struct hslab_waves *waves;
    struct hslab_sink sink;
    struct wave *made;
    struct wave *waiting; /* to be put, or NULL */
    char **out;           /* for each thread, a pointer for each column */
};

static size_t padded(size_t bytes)
{
    return hslab_ceil_div(bytes, ALIGNMENT) * ALIGNMENT;
}

static size_t rows_of(const struct hslab_waves *waves, struct hslab_range pieces)
{
    return waves->starts[pieces.end] - waves->starts[pieces.begin];
}

static enum hslab_status put_waiting(struct putter *putter, struct hslab_error *err)
{
    const struct hslab_waves *waves = putter->waves;
    const struct wave *wave = putter->waiting;
    if (!wave)
        return HSLAB_OK;
    putter->waiting = NULL;

    const size_t first = waves->starts[wave->pieces.begin];
    const size_t n = rows_of(waves, wave->pieces);
    const char *values = wave->values.data;
    for (size_t c = 0; c < waves->column_count && n > 0; c++) {
        if (putter->sink.put(putter->sink.context, waves->first_column + c, first, n, values, err))
            return HSLAB_FAILED;
        values += padded(n * hslab_column_bytes(&waves->columns[c]));
    }
    return HSLAB_OK;
}

/* A task: item 0 puts the wave that is waiting, and each other item makes a piece. */
static enum hslab_status work_on_wave(void *context, size_t item, size_t thread,
                                      struct hslab_error *err)
{
    struct putter *putter = context;
    if (item == 0)
        return put_waiting(putter, err);

    const struct hslab_waves *waves = putter->waves;
    const struct hslab_range pieces = putter->made->pieces;
    const size_t piece = pieces.begin + item - 1;
    if (waves->starts[piece] == waves->starts[piece + 1])
        return HSLAB_OK;

    const size_t rows_before = waves->starts[piece] - waves->starts[pieces.begin];
    char **out = putter->out + thread * waves->column_count;
    char *values = putter->made->values.data;
    for (size_t c = 0; c < waves->column_count; c++) {
        const size_t bytes = hslab_column_bytes(&waves->columns[c]);
        out[c] = values + rows_before * bytes;
        values += padded(rows_of(waves, pieces) * bytes);
    }
    return waves->make(waves->context, piece, thread, out, err);
}

/* The pieces from first on that have at most some rows together, or else just that piece. */
static struct hslab_range cut_wave(const struct hslab_waves *waves, size_t first, size_t most_rows)
{
    size_t end = first + 1;
    while (end < waves->pieces && waves->starts[end + 1] - waves->starts[first] <= most_rows)
        end++;
    return (struct hslab_range){.begin = first, .end = end};
}

enum hslab_status hslab_waves_put(const struct hslab_waves *waves, struct hslab_sink sink,
                                  struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct wave both[2] = {0};
    struct putter putter = {.waves = waves, .sink = sink, .made = &both[0]};
    if (HSLAB_NEW(&local, putter.out, waves->threads * waves->column_count, err))
        return HSLAB_FAILED;
    const size_t row_bytes = hslab_max(hslab_row_bytes(waves->columns, waves->column_count), 1);
    const size_t thread_bytes = hslab_max(waves->thread_bytes, HSLAB_WAVE_BYTES);
    const size_t bytes = waves->threads > 1 ? waves->threads * thread_bytes / 2 : LONE_BYTES;
    const size_t most_rows = bytes / row_bytes;

    size_t next = 0;
    while (next < waves->pieces) {
        const struct hslab_range pieces = cut_wave(waves, next, most_rows);
        const size_t rows = rows_of(waves, pieces);
        next = pieces.end;

        const bool overlaps = waves->threads > 1 && rows <= most_rows;
        if (!overlaps && put_waiting(&putter, err))
            return HSLAB_FAILED;
        if (overlaps)
            putter.made = putter.waiting == &both[0] ? &both[1] : &both[0];
        putter.made->pieces = pieces;
        const size_t room =
            hslab_max(rows, most_rows) * row_bytes + waves->column_count * ALIGNMENT;
        if (hslab_reserve(&local, &putter.made->values, room, err))
            return HSLAB_FAILED;

        if (hslab_parallel_for(waves->threads, 1 + pieces.end - pieces.begin, work_on_wave, &putter,
                               err))
            return HSLAB_FAILED;
        putter.waiting = putter.made;
        if (waves->activity)
            hslab_report_progress(waves->world, waves->activity, next, waves->pieces);
    }
    return put_waiting(&putter, err);
}
