#include "mesh/sample/pass.h"

#include "kernel/move.h"
#include "mesh/sample/shares.h"
#include "par/blocks/routing.h"
#include "par/threads.h"
#include "table/points/lanes.h"

/* The limits on the points in a rank's batch. One thread reads the blocks again for each batch. */
#define FEWEST_POINTS ((size_t)1 << 10)
#define MOST_POINTS_PER_THREAD ((size_t)1 << 21)

/* A batch's places and values each exist four times: as made, sent, received and taken. */
#define COPIES_IN_FLIGHT 4

#define COPY_BYTES (2 * HSLAB_MIB) /* of one of the points' own columns at a time */

#define THREAD_POINTS ((size_t)1 << 13) /* the fewest that are worth a thread */
#define BLOCKS_PER_THREAD 4 /* in a round, so that the threads finish at about the same time */
#define CACHED_BYTES (2 * HSLAB_MIB) /* of a thread's blocks, which the cache should still hold */

/* One of this rank's blocks, with the points that have come to it. */
struct visited_block {
    size_t slot;
    size_t first, count; /* of its points, among those of the round */
    struct hslab_lookup lookup;
    struct hslab_buffer room; /* for the lookup's values */
};

/* The working state of one pass over the points. */
struct sampler {
    struct hslab_pool *pool;
    struct hslab_probe *probe;
    struct hslab_sink sink; /* takes the columns of the overlay */
    struct hslab_sample_shares shares;
    size_t threads;

    /* For each of this rank's points in the batch. */
    size_t first_row;
    double *places;
    uint32_t *blocks;
    uint32_t *slots;
    double *values; /* by point, then by field */

    /* The calling thread reads a field of a round of blocks, and then all threads sample it. */
    struct visited_block *round;
    size_t round_size; /* the most blocks in a round */
    size_t field;      /* of the probe's, that is being sampled */
    struct hslab_buffer arrived_places;
    struct hslab_buffer answers; /* by point, then by field */
    struct hslab_ghost_filler filler;
};

/* A visitor: find the places and blocks of some points. */
static enum hslab_status place_some(void *context, const struct hslab_lane_batch *batch,
                                    struct hslab_error *err)
{
    (void)err;
    const struct sampler *sampler = context;
    const struct hslab_mesh *mesh = sampler->probe->mesh;
    const size_t first = batch->first - sampler->first_row;
    const size_t bytes = mesh->dimensions * sizeof(double);
    double *places = sampler->places + first * mesh->dimensions;
    hslab_copy_strided(places, bytes, batch->points, sizeof *batch->points, batch->count, bytes);
    hslab_mesh_place(mesh, places, batch->count, sampler->blocks + first);
    return HSLAB_OK;
}

/* Read the positions in some rows, and find their places and blocks. */
static enum hslab_status place_points(struct sampler *sampler, size_t first, size_t n,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_range rows = {.begin = first, .end = first + n};
    struct hslab_lanes lanes;
    sampler->first_row = first;
    return hslab_lanes_start(&local, &lanes, &sampler->probe->positions, NULL, rows,
                             hslab_lane_count(n, sampler->threads), err) ||
           hslab_lanes_visit(&lanes, place_some, sampler, err);
}

/* Fail if a real sample of field f equals the integer that was chosen to mark missing ones. */
static enum hslab_status check_mark_unused(const struct hslab_probe *probe, size_t f,
                                           const double *answers, size_t n, struct hslab_error *err)
{
    const struct hslab_field *field = &probe->mesh->fields[probe->fields[f]];
    if (field->meaning.has_missing || !isnan(probe->params.fill))
        return HSLAB_OK;
    const uint64_t mark = hslab_usual_missing_integer(field->type);
    for (size_t i = 0; i < n; i++) {
        if (hslab_load_integer(HSLAB_U64, &answers[i * probe->field_count + f]) == mark)
            return hslab_fail(
                err,
                "%s: '%s' has the value that would mark points outside the mesh; give a --fill",
                probe->mesh->name, field->name);
    }
    return HSLAB_OK;
}

/* A task: sample a field of a block. Take its points at the first, and answer them at the last. */
static enum hslab_status sample_block(void *context, size_t i, size_t thread,
                                      struct hslab_error *err)
{
    (void)thread;
    const struct sampler *sampler = context;
    const struct hslab_probe *probe = sampler->probe;
    const struct visited_block *block = &sampler->round[i];
    const size_t f = sampler->field;
    const size_t n = block->count;
    double *places =
        (double *)sampler->arrived_places.data + block->first * probe->mesh->dimensions;
    double *answers = (double *)sampler->answers.data + block->first * probe->field_count;
    if (f == 0)
        hslab_routing_take(sampler->shares.routing, block->slot, places);

    if (probe->keeps_integers[f]) {
        hslab_lookup_integers(&block->lookup, places, n, answers + f, probe->field_count);
        if (check_mark_unused(probe, f, answers, n, err))
            return HSLAB_FAILED;
    } else {
        hslab_lookup_sample(&block->lookup, places, n, answers + f, probe->field_count);
    }

    if (f + 1 == probe->field_count)
        hslab_routing_answer(sampler->shares.routing, block->slot, answers);
    return HSLAB_OK;
}

/* Answer the n points of a round of so many blocks. */
static enum hslab_status sample_round(struct sampler *sampler, size_t count, size_t n,
                                      struct hslab_error *err)
{
    const struct hslab_probe *probe = sampler->probe;
    const size_t place_bytes = n * probe->mesh->dimensions * sizeof(double);
    const size_t answer_bytes = n * probe->field_count * sizeof(double);
    if (hslab_reserve(sampler->pool, &sampler->arrived_places, place_bytes, err) ||
        hslab_reserve(sampler->pool, &sampler->answers, answer_bytes, err))
        return HSLAB_FAILED;

    const size_t threads = hslab_min(sampler->threads, hslab_max(n / FEWEST_POINTS, 1));
    for (size_t f = 0; f < probe->field_count; f++) {
        for (size_t i = 0; i < count; i++) {
            struct visited_block *block = &sampler->round[i];
            if (hslab_lookup_open(&block->lookup, &sampler->filler, probe->fields[f],
                                  hslab_block_of_slot(&sampler->shares, block->slot),
                                  probe->params.sampling, sampler->pool, &block->room, err))
                return HSLAB_FAILED;
        }
        sampler->field = f;
        if (hslab_parallel_for(threads, count, sample_block, sampler, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Answer the points that have come to this rank's blocks. A block with no points is not read. */
static enum hslab_status answer_points(struct sampler *sampler, struct hslab_error *err)
{
    const struct hslab_range mine = sampler->shares.slots.local;
    size_t slot = mine.begin;
    while (slot < mine.end) {
        size_t count = 0;
        size_t points = 0;
        for (; slot < mine.end && count < sampler->round_size; slot++) {
            const size_t n = hslab_routing_arrivals(sampler->shares.routing, slot);
            if (n == 0)
                continue;
            struct visited_block *block = &sampler->round[count++];
            block->slot = slot;
            block->first = points;
            block->count = n;
            points += n;
        }
        if (sample_round(sampler, count, points, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Treat the points whose mask is 0 as if they were in no block. */
static void drop_unselected(struct sampler *sampler, size_t n)
{
    const struct hslab_probe *probe = sampler->probe;
    const size_t mask = probe->mesh->chosen_count;
    for (size_t i = 0; i < n; i++) {
        double *values = sampler->values + i * probe->field_count;
        if (values[mask] == 0) {
            memcpy(values, probe->fill, mask * sizeof *values);
            sampler->blocks[i] = (uint32_t)probe->mesh->block_count;
        }
    }
}

/* Give the sink a batch of the added columns. The places have been sent, so their room is free. */
static enum hslab_status put_added_columns(struct sampler *sampler, size_t first, size_t n,
                                           struct hslab_error *err)
{
    const struct hslab_probe *probe = sampler->probe;
    const struct hslab_sink sink = sampler->sink;
    const size_t first_added = probe->points->chosen_count;
    const size_t chosen_count = probe->mesh->chosen_count;
    if (probe->field_count > chosen_count)
        drop_unselected(sampler, n);

    for (size_t f = 0; f < chosen_count; f++) {
        /* A narrow integer is in the first bytes of its double. */
        const size_t size = probe->overlay.table.chosen[first_added + f].type.size;
        double *column = sampler->values;
        if (probe->field_count > 1 || size < sizeof(double)) {
            column = sampler->places;
            hslab_copy_strided(column, size, sampler->values + f,
                               probe->field_count * sizeof(double), n, size);
        }
        if (sink.put(sink.context, first_added + f, first, n, column, err))
            return HSLAB_FAILED;
    }

    const size_t block_count = probe->mesh->block_count;
    int64_t *column = (int64_t *)sampler->places;
    for (size_t i = 0; i < n; i++)
        column[i] = sampler->blocks[i] < block_count ? (int64_t)sampler->blocks[i] : -1;
    return sink.put(sink.context, first_added + chosen_count, first, n, column, err);
}

/* Give a sink some rows of the chosen columns of the points. */
static enum hslab_status put_own_columns(struct hslab_table *points, struct hslab_sink sink,
                                         size_t first, size_t n, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    for (size_t c = 0; c < points->chosen_count; c++) {
        const struct hslab_column *column = &points->chosen[c];
        const size_t step = hslab_ceil_div(COPY_BYTES, hslab_max(hslab_column_bytes(column), 1));
        for (size_t done = 0; done < n; done += step) {
            const size_t count = hslab_min(step, n - done);
            if (hslab_table_read(points, column, first + done, count, &rows, err) ||
                sink.put(sink.context, c, first + done, count, rows.values, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* Sample n of this rank's rows, which may be none, and give them to the sink. Collective. */
static enum hslab_status sample_batch(struct sampler *sampler, size_t first, size_t n,
                                      struct hslab_error *err)
{
    const struct hslab_probe *probe = sampler->probe;
    enum hslab_status status = place_points(sampler, first, n, err);
    if (hslab_agree(probe->world, status, err))
        return HSLAB_FAILED;

    if (hslab_sample_shares_plan(&sampler->shares, sampler->blocks, sampler->slots, n, err))
        return HSLAB_FAILED;
    struct hslab_routing *routing = sampler->shares.routing;
    if (hslab_routing_send(routing, sampler->places, probe->mesh->dimensions * sizeof(double), err))
        return HSLAB_FAILED;
    if (hslab_routing_expect(routing, probe->field_count * sizeof(double), err))
        return HSLAB_FAILED;
    status = answer_points(sampler, err);
    if (hslab_agree(probe->world, status, err))
        return HSLAB_FAILED;
    hslab_routing_reply(routing, sampler->values, probe->fill);

    status = put_added_columns(sampler, first, n, err);
    if (status == HSLAB_OK && !probe->params.deliver) /* a sort reads those columns itself */
        status = put_own_columns(probe->points, sampler->sink, first, n, err);
    return hslab_agree(probe->world, status, err);
}

/* How many points fit in so many bytes on every rank. Collective. */
static size_t choose_batch_size(const struct hslab_probe *probe, size_t bytes)
{
    const size_t words = probe->mesh->dimensions + probe->field_count + 1; /* 1 for the block */
    const size_t fitting = bytes / (COPIES_IN_FLIGHT * words * sizeof(double));
    const size_t most = MOST_POINTS_PER_THREAD * hslab_thread_count(probe->world);
    const size_t wanted = hslab_min(probe->points->rows, most);
    size_t batch = hslab_max(hslab_min(fitting, wanted), FEWEST_POINTS);
    hslab_all_reduce(probe->world, &batch, 1, HSLAB_MIN);
    return batch;
}

/* How many blocks are sampled side by side, if their values may take so many bytes. */
static size_t choose_round_size(const struct hslab_mesh *mesh, size_t threads, size_t bytes)
{
    if (threads == 1)
        return 1;
    size_t most_cells = 1;
    for (size_t block = 0; block < mesh->block_count; block++) {
        const struct hslab_box box = hslab_box_grow(&mesh->blocks[block].box, 1, mesh->dimensions);
        most_cells = hslab_max(most_cells, hslab_box_volume(&box));
    }
    const size_t block_bytes = hslab_saturating_product(most_cells, sizeof(double));
    const size_t each = hslab_min(hslab_ceil_div(CACHED_BYTES, block_bytes), BLOCKS_PER_THREAD);
    return hslab_max(hslab_min(bytes / block_bytes, each * threads), 1);
}

/* Make room for a batch, and share out the mesh's blocks. Collective. */
static enum hslab_status start_sampler(struct sampler *sampler, size_t batch,
                                       struct hslab_error *err)
{
    const struct hslab_probe *probe = sampler->probe;
    struct hslab_pool *pool = sampler->pool;
    enum hslab_status status =
        HSLAB_BULK(pool, sampler->places, batch * probe->mesh->dimensions, err) ||
        HSLAB_BULK(pool, sampler->values, batch * probe->field_count, err);
    if (status == HSLAB_OK)
        status = HSLAB_BULK(pool, sampler->blocks, batch, err) ||
                 HSLAB_BULK(pool, sampler->slots, batch, err) ||
                 HSLAB_NEW(pool, sampler->round, sampler->round_size, err);
    if (hslab_agree(probe->world, status, err))
        return HSLAB_FAILED;
    return hslab_sample_shares_start(pool, &sampler->shares, probe->world, probe->mesh->block_count,
                                     err);
}

/* Half of the memory is for a batch of points, and half for the mesh's blocks. */
enum hslab_status hslab_probe_pass(struct hslab_probe *probe, struct hslab_sink sink,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct sampler sampler = {
        .pool = &local,
        .probe = probe,
        .sink = sink,
        .filler = {.pool = &local, .mesh = probe->mesh},
    };
    const size_t batch = choose_batch_size(probe, probe->memory / 2);
    const size_t points = hslab_min(probe->points->rows / probe->world->size, batch);
    sampler.threads = hslab_threads_for(probe->world, points, THREAD_POINTS);
    sampler.round_size = choose_round_size(probe->mesh, sampler.threads, probe->memory / 16);
    hslab_mesh_allow_cache(probe->mesh, probe->memory / 2);
    if (start_sampler(&sampler, batch, err))
        return HSLAB_FAILED;

    /* Every rank takes part in as many batches as the rank with the most rows needs. */
    const struct hslab_range mine = probe->overlay.table.own;
    size_t most_rows = mine.end - mine.begin;
    hslab_all_reduce(probe->world, &most_rows, 1, HSLAB_MAX);
    for (size_t done = 0; done < most_rows; done += batch) {
        const size_t first = hslab_min(mine.begin + done, mine.end);
        hslab_report_progress(probe->world, "sampling", done, most_rows);
        if (sample_batch(&sampler, first, hslab_min(mine.end - first, batch), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
