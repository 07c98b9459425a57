#include "table/sort/runs.h"

struct hslab_run_piece {
    size_t place; /* of its first record in the file */
    size_t count;
};

static enum hslab_status start_runs(struct hslab_pool *pool, struct hslab_runs **runs,
                                    size_t record_bytes, struct hslab_error *err)
{
    struct hslab_pool *own_pool = hslab_subpool(pool, err);
    if (!own_pool)
        return HSLAB_FAILED;
    if (HSLAB_NEW(own_pool, *runs, 1, err))
        return HSLAB_FAILED;
    **runs = (struct hslab_runs){.pool = own_pool, .record_bytes = record_bytes};
    return HSLAB_OK;
}

enum hslab_status hslab_runs_create(struct hslab_pool *pool, struct hslab_runs **runs,
                                    const struct hslab_world *world, size_t rows,
                                    size_t record_bytes, struct hslab_error *err)
{
    if (hslab_agree(world, start_runs(pool, runs, record_bytes, err), err))
        return HSLAB_FAILED;
    const size_t bytes = hslab_saturating_product(rows, record_bytes);
    return hslab_spill_create((*runs)->pool, &(*runs)->spill, world, bytes, err);
}

static enum hslab_status add_piece(struct hslab_runs *runs, struct hslab_run_piece piece,
                                   size_t bucket, struct hslab_error *err)
{
    if (HSLAB_GROW(runs->pool, runs->pieces, runs->piece_count, err) ||
        HSLAB_GROW(runs->pool, runs->piece_buckets, runs->piece_count, err))
        return HSLAB_FAILED;
    runs->pieces[runs->piece_count] = piece;
    runs->piece_buckets[runs->piece_count] = (uint32_t)bucket;
    runs->piece_count++;
    return HSLAB_OK;
}

enum hslab_status hslab_runs_add(struct hslab_runs *runs, size_t place, const struct hslab_run *run,
                                 struct hslab_error *err)
{
    size_t rows = 0;
    for (size_t b = 0; b < run->bucket_count; b++) {
        const struct hslab_run_piece piece = {.place = place + rows, .count = run->ends[b] - rows};
        if (piece.count > 0 && add_piece(runs, piece, run->first_bucket + b, err))
            return HSLAB_FAILED;
        rows = run->ends[b];
    }
    return HSLAB_OK;
}

enum hslab_status hslab_runs_write(struct hslab_runs *runs, size_t place, size_t n,
                                   const char *records, struct hslab_error *err)
{
    return hslab_shared_write(runs->spill.file, place * runs->record_bytes, records,
                              n * runs->record_bytes, err);
}

/* Replace the pieces by those that have come to this rank, and number their rows from 0. */
static enum hslab_status take_pieces(struct hslab_runs *runs, const struct hslab_routing *routing,
                                     struct hslab_error *err)
{
    const struct hslab_range mine = runs->buckets.local;
    runs->piece_count = 0;
    for (size_t b = mine.begin; b < mine.end; b++)
        runs->piece_count += hslab_routing_arrivals(routing, b);
    if (HSLAB_NEW(runs->pool, runs->pieces, runs->piece_count, err) ||
        HSLAB_NEW(runs->pool, runs->piece_starts, runs->piece_count + 1, err) ||
        HSLAB_NEW(runs->pool, runs->bucket_starts, mine.end - mine.begin + 1, err))
        return HSLAB_FAILED;

    size_t next = 0;
    for (size_t b = mine.begin; b < mine.end; b++) {
        hslab_routing_take(routing, b, runs->pieces + next);
        const size_t end = next + hslab_routing_arrivals(routing, b);
        for (; next < end; next++)
            runs->piece_starts[next + 1] = runs->piece_starts[next] + runs->pieces[next].count;
        runs->bucket_starts[b - mine.begin + 1] = runs->piece_starts[end];
    }
    return HSLAB_OK;
}

/* Make this rank's rows follow those of the lower ranks. Collective. */
static void number_rows(struct hslab_runs *runs)
{
    size_t total;
    const size_t own_rows = runs->piece_starts[runs->piece_count];
    const size_t before = hslab_rank_range(runs->buckets.world, own_rows, &total).begin;
    for (size_t p = 0; p <= runs->piece_count; p++)
        runs->piece_starts[p] += before;
    for (size_t b = 0; b <= hslab_blocks_held(&runs->buckets); b++)
        runs->bucket_starts[b] += before;
}

enum hslab_status hslab_runs_seal(struct hslab_runs *runs, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (hslab_spill_seal(&runs->spill, err))
        return HSLAB_FAILED;

    struct hslab_routing *routing;
    if (hslab_routing_create(&local, &routing, &runs->buckets, err))
        return HSLAB_FAILED;
    if (hslab_routing_plan(routing, runs->piece_buckets, runs->piece_count, err))
        return HSLAB_FAILED;
    if (hslab_routing_send(routing, runs->pieces, sizeof *runs->pieces, err))
        return HSLAB_FAILED;
    if (hslab_agree(runs->buckets.world, take_pieces(runs, routing, err), err))
        return HSLAB_FAILED;

    number_rows(runs);
    return HSLAB_OK;
}

enum hslab_status hslab_runs_read(const struct hslab_runs *runs, size_t first, size_t n,
                                  char *records, struct hslab_error *err)
{
    const size_t bytes = runs->record_bytes;
    const size_t end = first + n;
    size_t row = first;
    while (row < end) {
        const size_t p = hslab_find_interval(runs->piece_starts, runs->piece_count, row);
        const size_t place = runs->pieces[p].place + (row - runs->piece_starts[p]);
        const size_t count = hslab_min(runs->piece_starts[p + 1], end) - row;
        if (hslab_spill_read(&runs->spill, place * bytes, records + (row - first) * bytes,
                             count * bytes, err))
            return HSLAB_FAILED;
        row += count;
    }
    return HSLAB_OK;
}

void hslab_runs_discard(struct hslab_runs *runs)
{
    hslab_spill_remove(&runs->spill);
    hslab_pool_release(runs->pool);
}
