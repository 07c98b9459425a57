#include "events/layouts/bundle.h"

#include <stdlib.h>

#include "base/half.h"
#include "io/hdf5/deflate.h"
#include "par/blocks.h"
#include "par/threads.h"

#define TASK_BYTES HSLAB_MIB /* a task is the fewest whole chunks that have this much */
#define BYTES_PER_PAGE_DROP (16 * TASK_BYTES) /* limits the mapped input that stays resident */
#define MOST_SOURCES_IN_BAND 64 /* so that all the files of a band can be open together */
#define LEAST_TURNS_PER_ROUND 16
#define LEAST_BYTES_FOR_THREAD 1024 /* a smaller chunk is not worth handing to another thread */

/*
 * The unit of work: some rows of one column. Tasks go band by band, and item by item. A band is the
 * same share of the rows of every item.
 */
struct task {
    size_t band;
    size_t item;             /* which is also the skeleton's number for its dataset */
    struct hslab_range rows; /* in the dataset */
    size_t chunk_rows;       /* of the dataset */
    size_t bytes;
    size_t bytes_before; /* in all the earlier tasks */
};

/* What a message to rank 0 holds. The message's source is the number of the dataset. */
struct chunk {
    size_t first_row;
    char data[];
};

struct compressor {
    const struct hslab_bundle *bundle;
    struct hslab_rows rows;
    struct hslab_blocks writer; /* a single block, on rank 0 */
    size_t thread_count;
    struct hslab_deflater *deflaters; /* one for each thread */

    struct task task; /* the next one */
    bool has_task;

    /* This rank's chunks in the current round. They are pointers, since threads work on them. */
    struct hslab_message **messages;
    size_t message_count;
};

enum hslab_status hslab_bundle_add_declared(struct hslab_bundle *bundle, struct hslab_table *table,
                                            const struct hslab_column *column,
                                            struct hslab_range rows, struct hslab_error *err)
{
    if (HSLAB_GROW(bundle->pool, bundle->items, bundle->count, err))
        return HSLAB_FAILED;
    bundle->items[bundle->count++] = (struct hslab_bundle_item){table, column, rows};
    return HSLAB_OK;
}

enum hslab_status hslab_bundle_add_column(struct hslab_bundle *bundle, const char *path,
                                          struct hslab_table *table,
                                          const struct hslab_column *column,
                                          struct hslab_range rows, struct hslab_error *err)
{
    size_t shape[HSLAB_MAX_RANK];
    memcpy(shape, column->shape, sizeof shape);
    shape[0] = rows.end - rows.begin;
    return hslab_table_need_readable(table, column, err) ||
           hslab_skeleton_meaningful(bundle->skeleton, path, column->type, &column->meaning,
                                     column->rank, shape, err) ||
           hslab_bundle_add_declared(bundle, table, column, rows, err);
}

enum hslab_status hslab_bundle_add(struct hslab_bundle *bundle, const char *group,
                                   struct hslab_table *table, struct hslab_error *err)
{
    const struct hslab_range all = {.end = table->rows};
    if (hslab_skeleton_group(bundle->skeleton, group, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const char *path = hslab_h5_member_path(bundle->pool, group, table->chosen[c].name, err);
        if (!path || hslab_bundle_add_column(bundle, path, table, &table->chosen[c], all, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_bundle_add_step(struct hslab_bundle *bundle, hslab_bundle_writer *write,
                                        void *context, struct hslab_error *err)
{
    if (HSLAB_GROW(bundle->pool, bundle->steps, bundle->step_count, err))
        return HSLAB_FAILED;
    bundle->steps[bundle->step_count++] = (struct hslab_bundle_step){write, context};
    return HSLAB_OK;
}

static const struct hslab_column *task_column(const struct hslab_bundle *bundle,
                                              const struct task *task)
{
    return bundle->items[task->item].column;
}

/* Chunks are written whole and in order, so chunked datasets make one band. */
static size_t count_bands(const struct hslab_bundle *bundle)
{
    if (bundle->source_count <= 1 || hslab_skeleton_style(bundle->skeleton)->chunked)
        return 1;
    return hslab_max(hslab_min(bundle->world->size, bundle->source_count),
                     hslab_ceil_div(bundle->source_count, MOST_SOURCES_IN_BAND));
}

/* Turn a task into the next one of its band. Returns false if there is none. */
static bool next_task_in_band(const struct hslab_bundle *bundle, struct task *task,
                              size_t band_count)
{
    while (task->item < bundle->count) {
        const struct hslab_bundle_item *item = &bundle->items[task->item];
        const size_t width = hslab_column_bytes(task_column(bundle, task));
        const size_t length = item->rows.end - item->rows.begin;
        const struct hslab_range band = hslab_share(length, task->band, band_count);
        task->rows.begin = hslab_max(task->rows.end, band.begin);
        if (width == 0 || task->rows.begin == band.end) {
            task->item++;
            task->rows.end = 0;
            continue;
        }

        task->chunk_rows = hslab_chunk_rows(width, length);
        const size_t chunks = hslab_ceil_div(TASK_BYTES, task->chunk_rows * width);
        task->rows.end = hslab_min(task->rows.begin + chunks * task->chunk_rows, band.end);
        task->bytes = (task->rows.end - task->rows.begin) * width;
        return true;
    }
    return false;
}

/*
 * Turn a task into the next one, or a zeroed task into the first. Returns false if there is none,
 * and bytes_before is then the size of the whole bundle.
 */
static bool next_task(const struct hslab_bundle *bundle, struct task *task)
{
    const size_t band_count = count_bands(bundle);
    task->bytes_before += task->bytes;
    while (!next_task_in_band(bundle, task, band_count)) {
        if (task->band + 1 == band_count)
            return false;
        *task = (struct task){.band = task->band + 1, .bytes_before = task->bytes_before};
    }
    return true;
}

struct bundle_size {
    size_t bytes;
    size_t largest_chunk; /* in bytes */
};

static struct bundle_size measure_bundle(const struct hslab_bundle *bundle)
{
    struct task task = {0};
    size_t largest = 0;
    while (next_task(bundle, &task)) {
        const size_t width = hslab_column_bytes(task_column(bundle, &task));
        largest = hslab_max(largest, task.chunk_rows * width);
    }
    return (struct bundle_size){.bytes = task.bytes_before, .largest_chunk = largest};
}

static enum hslab_status read_task(const struct hslab_bundle *bundle, const struct task *task,
                                   struct hslab_rows *rows, struct hslab_error *err)
{
    const struct hslab_bundle_item *item = &bundle->items[task->item];
    return hslab_table_read(item->table, task_column(bundle, task),
                            item->rows.begin + task->rows.begin, task->rows.end - task->rows.begin,
                            rows, err);
}

/* For contiguous datasets: do the tasks that start in this rank's share of the bytes. */
static enum hslab_status copy_my_tasks(const struct hslab_bundle *bundle, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    const struct hslab_range mine = hslab_my_share(bundle->world, measure_bundle(bundle).bytes);
    size_t last_drop = 0;

    struct task task = {0};
    while (next_task(bundle, &task)) {
        if (task.bytes_before >= mine.end)
            break;
        if (task.bytes_before < mine.begin)
            continue;
        if (read_task(bundle, &task, &rows, err) ||
            hslab_skeleton_write(bundle->skeleton, task.item, task.rows.begin,
                                 task.rows.end - task.rows.begin, rows.values, err))
            return HSLAB_FAILED;

        if (task.bytes_before >= last_drop + BYTES_PER_PAGE_DROP) {
            hslab_files_drop_pages();
            last_drop = task.bytes_before;
        }
        hslab_report_progress(bundle->world, "writing", task.bytes_before - mine.begin,
                              mine.end - mine.begin);
    }
    return HSLAB_OK;
}

/* Compress a message's chunk in place, on any thread. A full chunk has chunk_bytes. */
static void compress_chunk(const struct compressor *compressor, struct hslab_message *message,
                           size_t chunk_bytes, size_t shuffle_bytes)
{
    const struct hslab_deflater *deflater = &compressor->deflaters[hslab_thread()];
    struct chunk *chunk = message->array.data;
    const size_t bytes = message->array.count - sizeof *chunk;
    const size_t packed = hslab_deflate(deflater, chunk->data, bytes, chunk_bytes, shuffle_bytes);
    memcpy(chunk->data, deflater->packed, packed);
    message->array.count = sizeof *chunk + packed;
}

/* Add a message to the round, with room for a chunk of chunk_bytes. Returns NULL on failure. */
static struct hslab_message *add_message(struct hslab_pool *pool, struct compressor *compressor,
                                         size_t chunk_bytes, struct hslab_error *err)
{
    struct hslab_message *message;
    if (HSLAB_NEW(pool, message, 1, err))
        return NULL;
    const size_t room = sizeof(struct chunk) + hslab_deflate_bound(chunk_bytes);
    message->array.type = HSLAB_RAW(1);
    message->array.data = hslab_alloc(pool, room, 1, err);
    if (!message->array.data)
        return NULL;

    compressor->messages =
        hslab_grow(pool, compressor->messages, compressor->message_count, sizeof(void *), err);
    if (!compressor->messages)
        return NULL;
    compressor->messages[compressor->message_count++] = message;
    return message;
}

/* Read the next task's values as the file stores them, and give the bytes of one. */
static enum hslab_status read_as_stored(struct hslab_pool *pool, struct compressor *compressor,
                                        const void **values, size_t *value_bytes,
                                        struct hslab_error *err)
{
    const struct task *task = &compressor->task;
    const struct hslab_column *column = task_column(compressor->bundle, task);
    if (read_task(compressor->bundle, task, &compressor->rows, err))
        return HSLAB_FAILED;
    *values = compressor->rows.values;
    *value_bytes = column->type.size;
    if (hslab_logical_type(column->type, &column->meaning) != HSLAB_HALF)
        return HSLAB_OK;

    const float *floats = compressor->rows.values;
    const size_t count = task->bytes / sizeof *floats;
    uint16_t *halves;
    if (HSLAB_BULK(pool, halves, count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++)
        halves[i] = hslab_float_to_half(floats[i]);
    *values = halves;
    *value_bytes = sizeof *halves;
    return HSLAB_OK;
}

/* Read the next task, and hand its chunks to the other threads. This does not wait for them. */
static enum hslab_status start_compressing(struct hslab_pool *pool, struct compressor *compressor,
                                           struct hslab_error *err)
{
    const struct hslab_bundle *bundle = compressor->bundle;
    const struct task *task = &compressor->task;
    const struct hslab_column *column = task_column(bundle, task);
    const void *values;
    size_t value_bytes;
    if (read_as_stored(pool, compressor, &values, &value_bytes, err))
        return HSLAB_FAILED;

    const size_t row_bytes = column->components * value_bytes;
    const size_t task_bytes = (task->rows.end - task->rows.begin) * row_bytes;
    const size_t chunk_bytes = task->chunk_rows * row_bytes;
    const size_t shuffle_bytes =
        hslab_skeleton_shuffles(bundle->skeleton, task->item) ? value_bytes : 1;
    for (size_t k = 0; k * chunk_bytes < task_bytes; k++) {
        struct hslab_message *message = add_message(pool, compressor, chunk_bytes, err);
        if (!message)
            return HSLAB_FAILED;

        const size_t bytes = hslab_min(task_bytes - k * chunk_bytes, chunk_bytes);
        struct chunk *chunk = message->array.data;
        chunk->first_row = task->rows.begin + k * task->chunk_rows;
        memcpy(chunk->data, (const char *)values + k * chunk_bytes, bytes);
        message->source = task->item;
        message->array.count = sizeof *chunk + bytes;

#pragma omp task if (chunk_bytes >= LEAST_BYTES_FOR_THREAD)
        compress_chunk(compressor, message, chunk_bytes, shuffle_bytes);
    }
    return HSLAB_OK;
}

/*
 * Start this rank's tasks in one round. The ranks take turns of TASK_BYTES, and each gets several
 * in a round, because columns differ in how long they take to compress.
 */
static enum hslab_status start_round(struct hslab_pool *pool, struct compressor *compressor,
                                     struct hslab_error *err)
{
    const struct hslab_world *world = compressor->bundle->world;
    struct task *task = &compressor->task;
    const size_t turns = world->size * hslab_ceil_div(LEAST_TURNS_PER_ROUND, world->size);
    const size_t end = task->bytes_before + turns * TASK_BYTES;

    while (compressor->has_task && task->bytes_before < end) {
        const size_t owner = task->bytes_before / TASK_BYTES % world->size;
        if (owner == world->rank && start_compressing(pool, compressor, err))
            return HSLAB_FAILED;
        compressor->has_task = next_task(compressor->bundle, task);
    }
    return HSLAB_OK;
}

/* The order of chunks in the file: by dataset, and then by row. */
static int compare_chunks(const void *a, const void *b)
{
    const struct hslab_message *message_a = a;
    const struct hslab_message *message_b = b;
    if (message_a->source != message_b->source)
        return message_a->source < message_b->source ? -1 : 1;

    const struct chunk *chunk_a = message_a->array.data;
    const struct chunk *chunk_b = message_b->array.data;
    if (chunk_a->first_row != chunk_b->first_row)
        return chunk_a->first_row < chunk_b->first_row ? -1 : 1;
    return 0;
}

/* Only rank 0 receives any. */
static enum hslab_status write_chunks(struct hslab_skeleton *skeleton,
                                      struct hslab_messages received, struct hslab_error *err)
{
    if (received.count > 0)
        qsort(received.items, received.count, sizeof *received.items, compare_chunks);
    for (size_t i = 0; i < received.count; i++) {
        const struct hslab_message *message = &received.items[i];
        const struct chunk *chunk = message->array.data;
        if (hslab_skeleton_put_chunk(skeleton, message->source, chunk->first_row, chunk->data,
                                     message->array.count - sizeof *chunk, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Compress the tasks of one round, and have rank 0 write their chunks. Collective. */
static enum hslab_status write_round(struct compressor *compressor, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_bundle *bundle = compressor->bundle;
    compressor->messages = NULL;
    compressor->message_count = 0;

    /* The main thread reads while the others compress. All have finished when the region ends. */
    enum hslab_status status = HSLAB_OK;
#pragma omp parallel num_threads((int)compressor->thread_count)
#pragma omp master
    status = start_round(&local, compressor, err);

    struct hslab_messages sent = {0};
    for (size_t i = 0; i < compressor->message_count && status == HSLAB_OK; i++)
        status = hslab_messages_add(&local, &sent, *compressor->messages[i], err);
    hslab_files_drop_pages();
    if (hslab_agree(bundle->world, status, err))
        return HSLAB_FAILED;

    struct hslab_messages received;
    if (hslab_exchange(&local, &compressor->writer, sent, &received, err))
        return HSLAB_FAILED;
    status = write_chunks(bundle->skeleton, received, err);
    return hslab_agree(bundle->world, status, err);
}

/* For chunked datasets. Collective. */
static enum hslab_status compress_and_write(const struct hslab_bundle *bundle, int level,
                                            struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct bundle_size size = measure_bundle(bundle);
    struct compressor compressor = {
        .bundle = bundle,
        .rows.pool = &local,
        .thread_count = hslab_thread_count(bundle->world),
    };
    enum hslab_status status =
        HSLAB_NEW(&local, compressor.deflaters, compressor.thread_count, err);
    for (size_t t = 0; t < compressor.thread_count && status == HSLAB_OK; t++)
        status =
            hslab_deflater_start(&local, &compressor.deflaters[t], level, size.largest_chunk, err);
    if (hslab_agree(bundle->world, status, err))
        return HSLAB_FAILED;
    if (hslab_blocks_create(&local, &compressor.writer, bundle->world, 1, err))
        return HSLAB_FAILED;

    compressor.has_task = next_task(bundle, &compressor.task);
    while (compressor.has_task) {
        if (write_round(&compressor, err))
            return HSLAB_FAILED;
        hslab_report_progress(bundle->world, "compressing", compressor.task.bytes_before,
                              size.bytes);
    }
    return HSLAB_OK;
}

static enum hslab_status take_steps(const struct hslab_bundle *bundle, struct hslab_error *err)
{
    const hid_t file = hslab_skeleton_file(bundle->skeleton);
    for (size_t s = 0; s < bundle->step_count && file >= 0; s++)
        if (bundle->steps[s].write(bundle->steps[s].context, file, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_bundle_write(const struct hslab_bundle *bundle, struct hslab_error *err)
{
    /* Steps and chunks go through HDF5, so they come before the filling, which closes its file. */
    if (bundle->step_count > 0 && hslab_agree(bundle->world, take_steps(bundle, err), err))
        return HSLAB_FAILED;
    const struct hslab_storage_style *style = hslab_skeleton_style(bundle->skeleton);
    if (style->chunked) {
        if (compress_and_write(bundle, style->level, err))
            return HSLAB_FAILED;
        return hslab_skeleton_fill(bundle->skeleton, err);
    }

    if (hslab_skeleton_fill(bundle->skeleton, err))
        return HSLAB_FAILED;
    const enum hslab_status status = copy_my_tasks(bundle, err);
    return hslab_agree(bundle->world, status, err);
}
