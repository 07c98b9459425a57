/*
 * Rows are counting-sorted by block, which also groups them by rank, and swapped in one step. The
 * way back replays the counters, so no row carries its origin.
 */
#include "par/blocks.h"

#include "kernel/move.h"

/* The rows that one rank sends to one block. */
struct piece {
    bool own; /* they never left the departures */
    size_t first, count;
};

/* Rows in transit, in the layout of the plan. */
struct cargo {
    struct hslab_buffer departures, arrivals;
    size_t width;
};

struct hslab_routing {
    struct hslab_pool *pool, *plan_pool;
    const struct hslab_blocks *blocks;
    const uint32_t *destinations;
    size_t rows;
    size_t *starts, *next; /* by destination: places among the departures */
    size_t *origins;       /* by rank: places among the arrivals */
    size_t *first_piece;   /* by local block */
    struct piece *pieces;
    struct hslab_span *departing, *arriving; /* by rank */
    struct cargo sent, answers;
};

static enum hslab_status allocate(struct hslab_pool *pool, struct hslab_routing **routing,
                                  const struct hslab_blocks *blocks, struct hslab_error *err)
{
    const size_t ranks = blocks->world->size;
    if (blocks->count >= UINT32_MAX)
        return hslab_fail(err, "cannot route to %zu blocks", blocks->count);
    if (HSLAB_NEW(pool, *routing, 1, err))
        return HSLAB_FAILED;
    struct hslab_routing *r = *routing;
    r->blocks = blocks;
    return HSLAB_CHECK_POINTER(r->pool = hslab_subpool(pool, err)) ||
           HSLAB_CHECK_POINTER(r->plan_pool = hslab_subpool(pool, err)) ||
           HSLAB_NEW(pool, r->starts, blocks->count + 2, err) ||
           HSLAB_NEW(pool, r->next, blocks->count + 1, err) ||
           HSLAB_NEW(pool, r->origins, ranks + 1, err) ||
           HSLAB_NEW(pool, r->first_piece, hslab_blocks_held(blocks) + 1, err) ||
           HSLAB_NEW(pool, r->departing, ranks, err) || HSLAB_NEW(pool, r->arriving, ranks, err);
}

enum hslab_status hslab_routing_create(struct hslab_pool *pool, struct hslab_routing **routing,
                                       const struct hslab_blocks *blocks, struct hslab_error *err)
{
    return hslab_agree(blocks->world, allocate(pool, routing, blocks, err), err);
}

/* Count the rows for each block, and tell those that get any. */
static enum hslab_status count_departures(struct hslab_pool *pool, struct hslab_routing *r,
                                          struct hslab_messages *notices, struct hslab_error *err)
{
    const size_t count = r->blocks->count;
    memset(r->next, 0, (count + 1) * sizeof *r->next);
    for (size_t i = 0; i < r->rows; i++) {
        if (r->destinations[i] > count)
            return hslab_fail(err, "a row is addressed to block %u of %zu", r->destinations[i],
                              count);
        r->next[r->destinations[i]]++;
    }
    for (size_t b = 0; b <= count; b++) {
        const struct hslab_message notice = {
            r->blocks->world->rank, b, {&r->next[b], 1, HSLAB_U64}};
        r->starts[b + 1] = r->starts[b] + r->next[b];
        if (b < count && r->next[b] && hslab_messages_add(pool, notices, notice, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status place_arrivals(struct hslab_routing *r, struct hslab_messages notices,
                                        struct hslab_error *err)
{
    const struct hslab_world *world = r->blocks->world;
    const size_t held = hslab_blocks_held(r->blocks);
    if (HSLAB_NEW(r->plan_pool, r->pieces, notices.count, err))
        return HSLAB_FAILED;
    memset(r->origins, 0, (world->size + 1) * sizeof *r->origins);
    memset(r->first_piece, 0, (held + 1) * sizeof *r->first_piece);
    for (size_t i = 0; i < notices.count; i++) {
        const struct hslab_message *notice = &notices.items[i];
        const bool own = notice->source == world->rank;
        size_t *from_source = &r->origins[notice->source + 1];
        r->pieces[i] = (struct piece){own, own ? r->starts[notice->destination] : *from_source,
                                      *(const size_t *)notice->array.data};
        *from_source += own ? 0 : r->pieces[i].count;
        r->first_piece[notice->destination - r->blocks->local.begin + 1]++;
    }
    for (size_t rank = 0; rank < world->size; rank++)
        r->origins[rank + 1] += r->origins[rank];
    for (size_t b = 0; b < held; b++)
        r->first_piece[b + 1] += r->first_piece[b];
    for (size_t i = 0; i < notices.count; i++)
        if (!r->pieces[i].own)
            r->pieces[i].first += r->origins[notices.items[i].source];
    return HSLAB_OK;
}

enum hslab_status hslab_routing_plan(struct hslab_routing *routing, const uint32_t *destinations,
                                     size_t n, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = routing->blocks->world;
    struct hslab_messages out = {0}, in;
    hslab_pool_release(routing->plan_pool);
    routing->destinations = destinations;
    routing->rows = n;
    return hslab_agree(world, count_departures(&local, routing, &out, err), err) ||
           hslab_exchange(&local, routing->blocks, out, &in, err) ||
           hslab_agree(world, place_arrivals(routing, in, err), err);
}

static struct hslab_range pieces_of(const struct hslab_routing *r, size_t block)
{
    const size_t *first = &r->first_piece[block - r->blocks->local.begin];
    return (struct hslab_range){first[0], first[1]};
}

size_t hslab_routing_arrivals(const struct hslab_routing *routing, size_t block)
{
    const struct hslab_range pieces = pieces_of(routing, block);
    size_t count = 0;
    for (size_t i = pieces.begin; i < pieces.end; i++)
        count += routing->pieces[i].count;
    return count;
}

size_t hslab_routing_most_arrivals(const struct hslab_routing *routing)
{
    size_t most = 0;
    for (size_t b = routing->blocks->local.begin; b < routing->blocks->local.end; b++)
        most = hslab_max(most, hslab_routing_arrivals(routing, b));
    return most;
}

static enum hslab_status load(struct hslab_routing *r, struct cargo *cargo, size_t width,
                              struct hslab_error *err)
{
    const struct hslab_world *world = r->blocks->world;
    cargo->width = width;
    return hslab_agree(
        world,
        hslab_reserve(r->pool, &cargo->departures, hslab_saturating_product(r->rows, width), err) ||
            hslab_reserve(r->pool, &cargo->arrivals,
                          hslab_saturating_product(r->origins[world->size], width), err),
        err);
}

static struct hslab_span rows_between(const struct hslab_buffer *buffer, size_t begin, size_t end,
                                      size_t width)
{
    return (struct hslab_span){(char *)buffer->data + begin * width, (end - begin) * width};
}

/* Point the spans at each rank's rows of the cargo, and rewind the counters. */
static void address(struct hslab_routing *r, const struct cargo *cargo)
{
    const size_t *first_block = r->blocks->starts;
    for (size_t rank = 0; rank < r->blocks->world->size; rank++) {
        r->departing[rank] = rows_between(&cargo->departures, r->starts[first_block[rank]],
                                          r->starts[first_block[rank + 1]], cargo->width);
        r->arriving[rank] =
            rows_between(&cargo->arrivals, r->origins[rank], r->origins[rank + 1], cargo->width);
    }
    memcpy(r->next, r->starts, (r->blocks->count + 1) * sizeof *r->next);
}

static struct hslab_span span_of(const struct cargo *cargo, const struct piece *piece)
{
    return rows_between(piece->own ? &cargo->departures : &cargo->arrivals, piece->first,
                        piece->first + piece->count, cargo->width);
}

enum hslab_status hslab_routing_start(struct hslab_routing *routing, size_t width,
                                      struct hslab_error *err)
{
    if (load(routing, &routing->sent, width, err))
        return HSLAB_FAILED;
    address(routing, &routing->sent);
    return HSLAB_OK;
}

void hslab_routing_add(struct hslab_routing *routing, const void *rows, size_t first, size_t n)
{
    if (n)
        hslab_deal(routing->sent.departures.data, rows, routing->destinations + first,
                   routing->next, n, routing->sent.width);
}

void hslab_routing_finish(struct hslab_routing *routing)
{
    hslab_exchange_spans(routing->blocks->world, routing->departing, routing->arriving);
}

enum hslab_status hslab_routing_send(struct hslab_routing *routing, const void *rows, size_t width,
                                     struct hslab_error *err)
{
    if (hslab_routing_start(routing, width, err))
        return HSLAB_FAILED;
    hslab_routing_add(routing, rows, 0, routing->rows);
    hslab_routing_finish(routing);
    return HSLAB_OK;
}

void hslab_routing_take(const struct hslab_routing *routing, size_t block, void *rows)
{
    const struct hslab_range pieces = pieces_of(routing, block);
    for (size_t i = pieces.begin; i < pieces.end; i++) {
        const struct hslab_span span = span_of(&routing->sent, &routing->pieces[i]);
        rows = mempcpy(rows, span.data, span.bytes);
    }
}

enum hslab_status hslab_routing_expect(struct hslab_routing *routing, size_t width,
                                       struct hslab_error *err)
{
    return load(routing, &routing->answers, width, err);
}

void hslab_routing_answer(struct hslab_routing *routing, size_t block, const void *answers)
{
    const struct hslab_range pieces = pieces_of(routing, block);
    for (size_t i = pieces.begin; i < pieces.end; i++) {
        const struct hslab_span span = span_of(&routing->answers, &routing->pieces[i]);
        memcpy(span.data, answers, span.bytes);
        answers = (const char *)answers + span.bytes;
    }
}

void hslab_routing_reply(struct hslab_routing *routing, void *answers, const void *missing)
{
    const size_t width = routing->answers.width, routed = routing->starts[routing->blocks->count];
    char *returned = routing->answers.departures.data;
    address(routing, &routing->answers);
    hslab_exchange_spans(routing->blocks->world, routing->arriving, routing->departing);
    if (missing)
        hslab_copy_strided(returned + routed * width, width, missing, 0, routing->rows - routed,
                           width);
    else
        memset(returned + routed * width, 0, (routing->rows - routed) * width);
    hslab_gather_from_bins(answers, returned, routing->destinations, routing->next, routing->rows,
                           width);
}
