#include "events/hdf5/tasks.h"

#define MOST_SOURCES_IN_BAND 64 /* so that all the files of a band can be open together */
#define LEAST_PIECE_BYTES (64 * HSLAB_KIB) /* smaller pieces are better copied together */

/* Chunks are written whole and in order, so chunked datasets make one band. */
static size_t count_bands(const struct hslab_bundle *bundle)
{
    if (bundle->source_count <= 1 || hslab_skeleton_style(bundle->skeleton)->chunked)
        return 1;
    return hslab_max(hslab_min(bundle->world->size, bundle->source_count),
                     hslab_ceil_div(bundle->source_count, MOST_SOURCES_IN_BAND));
}

/* Rows that lie together in one source can be written from where they are mapped, with no copy. */
static void end_with_piece(const struct hslab_bundle *bundle, struct hslab_bundle_task *task)
{
    const struct hslab_bundle_item *item = &bundle->items[task->item];
    if (!item->table->piece_end || hslab_skeleton_style(bundle->skeleton)->chunked)
        return;
    const size_t first = item->rows.begin + task->rows.begin;
    const size_t rows = item->table->piece_end(item->table, first) - first;
    if (rows * hslab_column_bytes(item->column) >= LEAST_PIECE_BYTES)
        task->rows.end = hslab_min(task->rows.end, task->rows.begin + rows);
}

/* Turn a task into the next one of its band. Returns false if there is none. */
static bool next_task_in_band(const struct hslab_bundle *bundle, struct hslab_bundle_task *task,
                              size_t band_count)
{
    while (task->item < bundle->count) {
        const struct hslab_bundle_item *item = &bundle->items[task->item];
        const size_t width = hslab_column_bytes(hslab_task_column(bundle, task));
        const size_t length = item->rows.end - item->rows.begin;
        const struct hslab_range band = hslab_share(length, task->band, band_count);
        task->rows.begin = hslab_max(task->rows.end, band.begin);
        if (width == 0 || task->rows.begin == band.end) {
            task->item++;
            task->rows.end = 0;
            continue;
        }

        task->chunk_rows = hslab_chunk_rows(width, length);
        const size_t chunks = hslab_ceil_div(HSLAB_TASK_BYTES, task->chunk_rows * width);
        task->rows.end = hslab_min(task->rows.begin + chunks * task->chunk_rows, band.end);
        end_with_piece(bundle, task);
        task->bytes = (task->rows.end - task->rows.begin) * width;
        return true;
    }
    return false;
}

bool hslab_next_task(const struct hslab_bundle *bundle, struct hslab_bundle_task *task)
{
    const size_t band_count = count_bands(bundle);
    task->bytes_before += task->bytes;
    while (!next_task_in_band(bundle, task, band_count)) {
        if (task->band + 1 == band_count)
            return false;
        *task =
            (struct hslab_bundle_task){.band = task->band + 1, .bytes_before = task->bytes_before};
    }
    return true;
}

struct hslab_bundle_size hslab_measure_bundle(const struct hslab_bundle *bundle)
{
    struct hslab_bundle_size size = {0};
    struct hslab_bundle_task task = {0};
    while (hslab_next_task(bundle, &task)) {
        const size_t width = hslab_column_bytes(hslab_task_column(bundle, &task));
        size.largest_chunk = hslab_max(size.largest_chunk, task.chunk_rows * width);
        size.largest_task = hslab_max(size.largest_task, task.bytes);
    }
    size.bytes = task.bytes_before;
    return size;
}

enum hslab_status hslab_read_task(const struct hslab_bundle *bundle,
                                  const struct hslab_bundle_task *task, void *buffer,
                                  const void **values, struct hslab_error *err)
{
    const struct hslab_bundle_item *item = &bundle->items[task->item];
    struct hslab_table *table = item->table;
    *values = buffer;
    return table->read(table, item->column->index, item->rows.begin + task->rows.begin,
                       task->rows.end - task->rows.begin, buffer, values, err);
}
