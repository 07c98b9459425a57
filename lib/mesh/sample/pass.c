#include "mesh/sample/pass.h"

#include "kernel/move.h"
#include "mesh/sample/shares.h"
#include "par/blocks/routing.h"

/* The limits on the points in a rank's batch. */
#define FEWEST_POINTS ((size_t)1 << 10)
#define MOST_POINTS ((size_t)1 << 21)

/* A batch's places and values each exist four times: as made, sent, received and taken. */
#define COPIES_IN_FLIGHT 4

#define COPY_BYTES (2 * HSLAB_MIB) /* of one of the points' own columns at a time */

/* The working state of one pass over the points. */
struct sampler {
    struct hslab_pool *pool;
    struct hslab_probe *probe;
    struct hslab_sink sink; /* takes the columns of the overlay */
    struct hslab_sample_shares shares;

    /* For each of this rank's points in the batch. */
    double *places;
    uint32_t *blocks;
    uint32_t *slots;
    double *values; /* by point, then by field */

    /* For the points that have come to one of this rank's blocks. */
    struct hslab_buffer arrived_places;
    struct hslab_buffer answers; /* by point, then by field */
    struct hslab_buffer block_values;
    struct hslab_ghost_filler filler;
};

/* Read the positions in some rows, and find their places and blocks. */
static enum hslab_status place_points(struct sampler *sampler, size_t first, size_t n,
                                      struct hslab_error *err)
{
    struct hslab_probe *probe = sampler->probe;
    for (size_t done = 0; done < n; done += HSLAB_BATCH) {
        const size_t count = hslab_min(n - done, HSLAB_BATCH);
        double *places = sampler->places + done * probe->mesh->dimensions;
        if (hslab_positions_read(&probe->positions, first + done, count, places, err))
            return HSLAB_FAILED;
        hslab_mesh_place(probe->mesh, places, count, sampler->blocks + done);
    }
    return HSLAB_OK;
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

/* Fill sampler->answers for the n places that have come to a block. */
static enum hslab_status sample_block(struct sampler *sampler, size_t block, size_t n,
                                      struct hslab_error *err)
{
    const struct hslab_probe *probe = sampler->probe;
    double *answers = sampler->answers.data;
    for (size_t f = 0; f < probe->field_count; f++) {
        struct hslab_lookup lookup;
        if (hslab_lookup_open(&lookup, &sampler->filler, probe->fields[f], block,
                              probe->params.sampling, sampler->pool, &sampler->block_values, err))
            return HSLAB_FAILED;
        const double *places = sampler->arrived_places.data;
        if (!probe->keeps_integers[f]) {
            hslab_lookup_sample(&lookup, places, n, answers + f, probe->field_count);
            continue;
        }
        hslab_lookup_integers(&lookup, places, n, answers + f, probe->field_count);
        if (check_mark_unused(probe, f, answers, n, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Answer the points that have come to this rank's blocks. A block with no points is not read. */
static enum hslab_status answer_points(struct sampler *sampler, struct hslab_error *err)
{
    const struct hslab_probe *probe = sampler->probe;
    struct hslab_routing *routing = sampler->shares.routing;
    const size_t most = hslab_routing_most_arrivals(routing);
    const size_t place_bytes = most * probe->mesh->dimensions * sizeof(double);
    const size_t answer_bytes = most * probe->field_count * sizeof(double);
    if (hslab_reserve(sampler->pool, &sampler->arrived_places, place_bytes, err) ||
        hslab_reserve(sampler->pool, &sampler->answers, answer_bytes, err))
        return HSLAB_FAILED;

    const struct hslab_range mine = sampler->shares.slots.local;
    for (size_t slot = mine.begin; slot < mine.end; slot++) {
        const size_t n = hslab_routing_arrivals(routing, slot);
        hslab_routing_take(routing, slot, sampler->arrived_places.data);
        if (n > 0 && sample_block(sampler, hslab_block_of_slot(&sampler->shares, slot), n, err))
            return HSLAB_FAILED;
        hslab_routing_answer(routing, slot, sampler->answers.data);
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
    size_t batch = hslab_min(hslab_max(fitting, FEWEST_POINTS), MOST_POINTS);
    hslab_all_reduce(probe->world, &batch, 1, HSLAB_MIN);
    return batch;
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
                 HSLAB_BULK(pool, sampler->slots, batch, err);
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
