/*
 * The work goes in rounds. While the other threads compress the chunks of one round, the calling
 * thread reads those of the next, and then joins them. Rank 0 then writes the compressed chunks.
 */
#include "events/hdf5/compress.h"

#include <stdlib.h>

#include "base/half.h"
#include "events/hdf5/tasks.h"
#include "io/hdf5/deflate.h"
#include "par/blocks.h"
#include "par/collective.h"
#include "par/threads.h"

#define LEAST_TURNS_PER_ROUND 16
#define THREAD_BYTES (64 * HSLAB_KIB) /* of a round, that are worth another thread */

/* What a message to rank 0 holds. The message's source is the number of the dataset. */
struct chunk {
    size_t first_row;
    char data[];
};

/* This rank's chunks in one round. */
struct round {
    struct hslab_pool *pool;
    struct hslab_messages messages;
    struct chunk_form *forms; /* for each message */
    size_t bytes;
    size_t bytes_done; /* of the bundle, on all ranks, after this round */
};

/* How a chunk is compressed. */
struct chunk_form {
    size_t full_bytes; /* to which it is padded */
    size_t shuffle_bytes;
};

struct compressor {
    const struct hslab_bundle *bundle;
    struct hslab_blocks writer; /* a single block, on rank 0 */
    size_t turns;               /* in a round, of all the ranks together */
    size_t threads;
    struct hslab_deflater *deflaters; /* one for each thread */

    struct hslab_bundle_task task; /* the next one */
    bool has_task;
    void *buffer; /* with room for any task */

    struct round current, next;
};

/* Read the next task's values as the file stores them, and give the bytes of one. */
static enum hslab_status read_as_stored(struct compressor *compressor, const void **values,
                                        size_t *value_bytes, struct hslab_error *err)
{
    const struct hslab_bundle_task *task = &compressor->task;
    const struct hslab_column *column = hslab_task_column(compressor->bundle, task);
    if (hslab_read_task(compressor->bundle, task, compressor->buffer, values, err))
        return HSLAB_FAILED;
    *value_bytes = column->type.size;
    if (hslab_logical_type(column->type, &column->meaning) != HSLAB_HALF)
        return HSLAB_OK;

    const float *floats = *values;
    const size_t count = task->bytes / sizeof *floats;
    uint16_t *halves;
    if (HSLAB_BULK(compressor->next.pool, halves, count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++)
        halves[i] = hslab_float_to_half(floats[i]);
    *values = halves;
    *value_bytes = sizeof *halves;
    return HSLAB_OK;
}

/* Add a chunk of a dataset to a round, with room to be compressed in. Returns NULL on failure. */
static struct chunk *add_chunk(struct round *round, size_t dataset, size_t bytes,
                               struct chunk_form form, struct hslab_error *err)
{
    const size_t room = sizeof(struct chunk) + hslab_deflate_bound(form.full_bytes);
    struct chunk *chunk = hslab_alloc_bulk(round->pool, room, 1, err);
    if (!chunk || HSLAB_GROW(round->pool, round->forms, round->messages.count, err))
        return NULL;
    round->forms[round->messages.count] = form;
    round->bytes += bytes;

    const struct hslab_message message = {
        .source = dataset,
        .array = {.type = HSLAB_RAW(1), .data = chunk, .count = sizeof *chunk + bytes},
    };
    if (hslab_messages_add(round->pool, &round->messages, message, err))
        return NULL;
    return chunk;
}

/* Read the next task, and add its chunks to the next round. */
static enum hslab_status read_chunks(struct compressor *compressor, struct hslab_error *err)
{
    const struct hslab_bundle *bundle = compressor->bundle;
    const struct hslab_bundle_task *task = &compressor->task;
    const void *values;
    size_t value_bytes;
    if (read_as_stored(compressor, &values, &value_bytes, err))
        return HSLAB_FAILED;

    const size_t row_bytes = hslab_task_column(bundle, task)->components * value_bytes;
    const size_t task_bytes = (task->rows.end - task->rows.begin) * row_bytes;
    const struct chunk_form form = {
        .full_bytes = task->chunk_rows * row_bytes,
        .shuffle_bytes = hslab_skeleton_shuffles(bundle->skeleton, task->item) ? value_bytes : 1,
    };
    for (size_t done = 0; done < task_bytes; done += form.full_bytes) {
        const size_t bytes = hslab_min(task_bytes - done, form.full_bytes);
        struct chunk *chunk = add_chunk(&compressor->next, task->item, bytes, form, err);
        if (!chunk)
            return HSLAB_FAILED;
        chunk->first_row = task->rows.begin + done / row_bytes;
        memcpy(chunk->data, (const char *)values + done, bytes);
    }
    return HSLAB_OK;
}

/*
 * Read this rank's tasks of the next round. The ranks take turns of HSLAB_TASK_BYTES, and each gets
 * several in a round, because columns differ in how long they take to compress.
 */
static enum hslab_status read_next_round(struct compressor *compressor, struct hslab_error *err)
{
    const struct hslab_world *world = compressor->bundle->world;
    struct hslab_bundle_task *task = &compressor->task;
    const size_t end = task->bytes_before + compressor->turns * HSLAB_TASK_BYTES;

    while (compressor->has_task && task->bytes_before < end) {
        const size_t owner = task->bytes_before / HSLAB_TASK_BYTES % world->size;
        if (owner == world->rank && read_chunks(compressor, err))
            return HSLAB_FAILED;
        compressor->has_task = hslab_next_task(compressor->bundle, task);
    }
    compressor->next.bytes_done = task->bytes_before;
    hslab_files_drop_pages();
    return HSLAB_OK;
}

/* A task: item 0 reads the next round, and each other item compresses a chunk in place. */
static enum hslab_status work_on_round(void *context, size_t item, size_t thread,
                                       struct hslab_error *err)
{
    struct compressor *compressor = context;
    if (item == 0)
        return read_next_round(compressor, err);

    const struct hslab_deflater *deflater = &compressor->deflaters[thread];
    struct hslab_array *array = &compressor->current.messages.items[item - 1].array;
    const struct chunk_form form = compressor->current.forms[item - 1];
    struct chunk *chunk = array->data;
    const size_t packed = hslab_deflate(deflater, chunk->data, array->count - sizeof *chunk,
                                        form.full_bytes, form.shuffle_bytes);
    memcpy(chunk->data, deflater->packed, packed);
    array->count = sizeof *chunk + packed;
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

/* Make the next round the current one, compress it, and have rank 0 write it. Collective. */
static enum hslab_status write_round(struct compressor *compressor, struct hslab_error *err)
{
    const struct hslab_bundle *bundle = compressor->bundle;
    struct round *round = &compressor->current;
    struct hslab_pool *spare = round->pool;
    *round = compressor->next;
    compressor->next = (struct round){.pool = spare};

    const size_t threads = hslab_min(compressor->threads, 1 + round->bytes / THREAD_BYTES);
    enum hslab_status status =
        hslab_parallel_for(threads, 1 + round->messages.count, work_on_round, compressor, err);
    if (hslab_agree(bundle->world, status, err))
        return HSLAB_FAILED;

    struct hslab_messages received;
    if (hslab_exchange(round->pool, &compressor->writer, round->messages, &received, err))
        return HSLAB_FAILED;
    status = write_chunks(bundle->skeleton, received, err);
    hslab_pool_release(round->pool);
    return hslab_agree(bundle->world, status, err);
}

static enum hslab_status start_compressor(struct hslab_pool *pool, struct compressor *compressor,
                                          struct hslab_bundle_size size, struct hslab_error *err)
{
    const int level = hslab_skeleton_style(compressor->bundle->skeleton)->level;
    if (HSLAB_NEW(pool, compressor->deflaters, compressor->threads, err))
        return HSLAB_FAILED;
    for (size_t t = 0; t < compressor->threads; t++)
        if (hslab_deflater_start(pool, &compressor->deflaters[t], level, size.largest_chunk, err))
            return HSLAB_FAILED;

    compressor->buffer = hslab_alloc_bulk(pool, size.largest_task, 1, err);
    compressor->current.pool = hslab_subpool(pool, err);
    compressor->next.pool = hslab_subpool(pool, err);
    if (!compressor->buffer || !compressor->current.pool || !compressor->next.pool)
        return HSLAB_FAILED;
    compressor->has_task = hslab_next_task(compressor->bundle, &compressor->task);
    return read_next_round(compressor, err);
}

enum hslab_status hslab_bundle_compress(const struct hslab_bundle *bundle, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = bundle->world;
    const struct hslab_bundle_size size = hslab_measure_bundle(bundle);
    struct compressor compressor = {.bundle = bundle, .threads = hslab_thread_count(world)};

    size_t turns_each = compressor.threads;
    hslab_all_reduce(world, &turns_each, 1, HSLAB_MAX);
    turns_each = hslab_max(turns_each, hslab_ceil_div(LEAST_TURNS_PER_ROUND, world->size));
    compressor.turns = turns_each * world->size;

    if (hslab_agree(world, start_compressor(&local, &compressor, size, err), err))
        return HSLAB_FAILED;
    if (hslab_blocks_create(&local, &compressor.writer, world, 1, err))
        return HSLAB_FAILED;

    while (compressor.current.bytes_done < size.bytes) {
        if (write_round(&compressor, err))
            return HSLAB_FAILED;
        hslab_report_progress(world, "compressing", compressor.current.bytes_done, size.bytes);
    }
    return HSLAB_OK;
}
