#include "par/blocks/routing.h"

#include "kernel/move.h"
#include "par/blocks/routing_layout.h"
#include "par/threads.h"

#define LANE_ROWS ((size_t)1 << 17) /* the fewest that are worth a thread */
#define ROWS_PER_COUNTER 32         /* the fewest that a lane has for each destination */

static enum hslab_status allocate_routing(struct hslab_pool *pool, struct hslab_routing **out,
                                          const struct hslab_blocks *blocks,
                                          struct hslab_error *err)
{
    if (blocks->count >= UINT32_MAX)
        return hslab_fail(err, "cannot route to %zu blocks", blocks->count);
    if (HSLAB_NEW(pool, *out, 1, err))
        return HSLAB_FAILED;
    struct hslab_routing *routing = *out;
    routing->blocks = blocks;

    routing->pool = hslab_subpool(pool, err);
    if (!routing->pool)
        return HSLAB_FAILED;
    routing->plan_pool = hslab_subpool(pool, err);
    if (!routing->plan_pool)
        return HSLAB_FAILED;

    const size_t ranks = blocks->world->size;
    const size_t destinations = blocks->count + 1;
    if (HSLAB_NEW(pool, routing->departure_starts, destinations + 1, err) ||
        HSLAB_NEW(pool, routing->arrival_starts, ranks + 1, err) ||
        HSLAB_NEW(pool, routing->first_piece, hslab_blocks_held(blocks) + 1, err))
        return HSLAB_FAILED;
    return HSLAB_NEW(pool, routing->next, destinations, err) ||
           HSLAB_NEW(pool, routing->departing, ranks, err) ||
           HSLAB_NEW(pool, routing->arriving, ranks, err);
}

enum hslab_status hslab_routing_create(struct hslab_pool *pool, struct hslab_routing **routing,
                                       const struct hslab_blocks *blocks, struct hslab_error *err)
{
    const enum hslab_status status = allocate_routing(pool, routing, blocks, err);
    return hslab_agree(blocks->world, status, err);
}

/* A task: count the rows of a lane for each destination. */
static enum hslab_status count_lane(void *context, size_t lane, size_t thread,
                                    struct hslab_error *err)
{
    (void)thread;
    const struct hslab_routing *routing = context;
    const size_t block_count = routing->blocks->count;
    const struct hslab_range rows = hslab_share(routing->rows, lane, routing->lanes);
    size_t *counts = routing->lane_next + lane * (block_count + 1);
    memset(counts, 0, (block_count + 1) * sizeof *counts);
    for (size_t row = rows.begin; row < rows.end; row++) {
        const uint32_t destination = routing->destinations[row];
        if (destination > block_count)
            return hslab_fail(err, "a row is addressed to block %u of %zu", destination,
                              block_count);
        counts[destination]++;
    }
    return HSLAB_OK;
}

/* From the counts of the lanes, set lane_starts, and put their totals in routing->next. */
static void place_lanes(struct hslab_routing *routing)
{
    const size_t destinations = routing->blocks->count + 1;
    size_t place = 0;
    for (size_t destination = 0; destination < destinations; destination++) {
        const size_t first = place;
        for (size_t lane = 0; lane < routing->lanes; lane++) {
            routing->lane_starts[lane * destinations + destination] = place;
            place += routing->lane_next[lane * destinations + destination];
        }
        routing->next[destination] = place - first;
    }
}

/* Cut the rows into lanes. A single lane uses the routing's own counters. */
static enum hslab_status choose_lanes(struct hslab_routing *routing, struct hslab_error *err)
{
    const size_t destinations = routing->blocks->count + 1;
    const size_t most = routing->rows / hslab_max(LANE_ROWS, ROWS_PER_COUNTER * destinations);
    routing->lanes = most > 1 ? hslab_min(most, hslab_thread_count(routing->blocks->world)) : 1;
    routing->lane_starts = routing->departure_starts;
    routing->lane_next = routing->next;
    if (routing->lanes == 1)
        return HSLAB_OK;
    const size_t counters = routing->lanes * destinations;
    return HSLAB_BULK(routing->plan_pool, routing->lane_starts, counters, err) ||
           HSLAB_BULK(routing->plan_pool, routing->lane_next, counters, err);
}

/* Count the rows for each destination in routing->next, and set departure_starts. */
static enum hslab_status count_departures(struct hslab_routing *routing, struct hslab_error *err)
{
    if (choose_lanes(routing, err) ||
        hslab_parallel_for(routing->lanes, routing->lanes, count_lane, routing, err))
        return HSLAB_FAILED;
    if (routing->lanes > 1)
        place_lanes(routing);

    const size_t block_count = routing->blocks->count;
    const size_t *counts = routing->next;
    size_t *starts = routing->departure_starts;
    for (size_t destination = 0; destination <= block_count; destination++)
        starts[destination + 1] = starts[destination] + counts[destination];
    return HSLAB_OK;
}

/* Make a message for each block that gets any rows, with this rank as its source and their count.
 */
static enum hslab_status announce_departures(struct hslab_pool *pool,
                                             struct hslab_messages *notices,
                                             const struct hslab_routing *routing,
                                             struct hslab_error *err)
{
    size_t *counts = routing->next;
    for (size_t block = 0; block < routing->blocks->count; block++) {
        if (counts[block] == 0)
            continue;
        const struct hslab_message notice = {
            .source = routing->blocks->world->rank,
            .destination = block,
            .array = {.data = &counts[block], .count = 1, .type = HSLAB_U64},
        };
        if (hslab_messages_add(pool, notices, notice, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Turn counts, of which number i is at starts[i + 1], into the places where each of n parts starts.
 */
static void counts_to_starts(size_t *starts, size_t n)
{
    for (size_t i = 0; i < n; i++)
        starts[i + 1] += starts[i];
}

/* Make a piece of each notice that came here, and work out where its rows will lie. */
static enum hslab_status place_arrivals(struct hslab_routing *routing,
                                        struct hslab_messages notices, struct hslab_error *err)
{
    const struct hslab_blocks *blocks = routing->blocks;
    const struct hslab_world *world = blocks->world;
    const size_t held = hslab_blocks_held(blocks);
    if (HSLAB_NEW(routing->plan_pool, routing->pieces, notices.count, err))
        return HSLAB_FAILED;

    /* Count the rows from each rank and the pieces of each block. */
    memset(routing->arrival_starts, 0, (world->size + 1) * sizeof *routing->arrival_starts);
    memset(routing->first_piece, 0, (held + 1) * sizeof *routing->first_piece);
    for (size_t i = 0; i < notices.count; i++) {
        const struct hslab_message *notice = &notices.items[i];
        struct hslab_routing_piece *piece = &routing->pieces[i];
        piece->rank = notice->source;
        piece->own = notice->source == world->rank;
        piece->count = *(const size_t *)notice->array.data;
        if (piece->own) {
            piece->first = routing->departure_starts[notice->destination];
        } else {
            size_t *rows_from_source = &routing->arrival_starts[notice->source + 1];
            piece->first = *rows_from_source;
            *rows_from_source += piece->count;
        }
        routing->first_piece[notice->destination - blocks->local.begin + 1]++;
    }
    counts_to_starts(routing->arrival_starts, world->size);
    counts_to_starts(routing->first_piece, held);

    /* So far a piece from another rank has its place among the rows of that rank alone. */
    for (size_t i = 0; i < notices.count; i++) {
        if (!routing->pieces[i].own)
            routing->pieces[i].first += routing->arrival_starts[notices.items[i].source];
    }
    return HSLAB_OK;
}

enum hslab_status hslab_routing_plan(struct hslab_routing *routing, const uint32_t *destinations,
                                     size_t n, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = routing->blocks->world;
    hslab_pool_release(routing->plan_pool);
    routing->destinations = destinations;
    routing->rows = n;

    struct hslab_messages notices = {0};
    enum hslab_status status =
        count_departures(routing, err) || announce_departures(&local, &notices, routing, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    struct hslab_messages arrived;
    if (hslab_exchange_on_host(&local, routing->blocks, notices, &arrived, err))
        return HSLAB_FAILED;
    status = place_arrivals(routing, arrived, err);
    return hslab_agree(world, status, err);
}

size_t hslab_routing_arrivals(const struct hslab_routing *routing, size_t block)
{
    const struct hslab_range pieces = hslab_routing_pieces_of(routing, block);
    size_t count = 0;
    for (size_t i = pieces.begin; i < pieces.end; i++)
        count += routing->pieces[i].count;
    return count;
}

enum hslab_status hslab_routing_check_answers(const struct hslab_routing *routing, size_t block,
                                              const struct hslab_array *answers, size_t width,
                                              struct hslab_error *err)
{
    const size_t arrivals = hslab_routing_arrivals(routing, block);
    if (answers->count == arrivals && answers->type.size == width)
        return HSLAB_OK;
    return hslab_misuse(err, "block %zu gives %zu answers of %zu bytes, for %zu rows of %zu", block,
                        answers->count, answers->type.size, arrivals, width);
}

size_t hslab_routing_most_arrivals(const struct hslab_routing *routing)
{
    const struct hslab_range local = routing->blocks->local;
    size_t most = 0;
    for (size_t block = local.begin; block < local.end; block++)
        most = hslab_max(most, hslab_routing_arrivals(routing, block));
    return most;
}

/* Make room for width bytes for each row that departs or arrives. Collective. */
static enum hslab_status reserve_rows(struct hslab_routing *routing,
                                      struct hslab_row_buffers *buffers, size_t width,
                                      struct hslab_error *err)
{
    const struct hslab_world *world = routing->blocks->world;
    const size_t departing_bytes = hslab_saturating_product(routing->rows, width);
    const size_t arriving_bytes =
        hslab_saturating_product(routing->arrival_starts[world->size], width);
    buffers->width = width;
    const enum hslab_status status =
        hslab_reserve(routing->pool, &buffers->departures, departing_bytes, err) ||
        hslab_reserve(routing->pool, &buffers->arrivals, arriving_bytes, err);
    return hslab_agree(world, status, err);
}

/* The rows [begin, end) of a buffer. */
static struct hslab_span span_of_rows(const struct hslab_buffer *buffer, size_t begin, size_t end,
                                      size_t width)
{
    return (struct hslab_span){
        .data = (char *)buffer->data + begin * width,
        .bytes = (end - begin) * width,
    };
}

static struct hslab_span span_of_piece(const struct hslab_row_buffers *buffers,
                                       const struct hslab_routing_piece *piece)
{
    const struct hslab_buffer *buffer = piece->own ? &buffers->departures : &buffers->arrivals;
    return span_of_rows(buffer, piece->first, piece->first + piece->count, buffers->width);
}

/* Point the spans at each rank's rows in the buffers, and set the counters to their starts. */
static void begin_transfer(struct hslab_routing *routing, const struct hslab_row_buffers *buffers)
{
    const struct hslab_blocks *blocks = routing->blocks;
    const size_t *arrival_starts = routing->arrival_starts;
    for (size_t rank = 0; rank < blocks->world->size; rank++) {
        const size_t begin = routing->departure_starts[blocks->starts[rank]];
        const size_t end = routing->departure_starts[blocks->starts[rank + 1]];
        routing->departing[rank] = span_of_rows(&buffers->departures, begin, end, buffers->width);
        routing->arriving[rank] = span_of_rows(&buffers->arrivals, arrival_starts[rank],
                                               arrival_starts[rank + 1], buffers->width);
    }
    memcpy(routing->next, routing->departure_starts, (blocks->count + 1) * sizeof *routing->next);
}

enum hslab_status hslab_routing_start(struct hslab_routing *routing, size_t width,
                                      struct hslab_error *err)
{
    if (reserve_rows(routing, &routing->sent, width, err))
        return HSLAB_FAILED;
    begin_transfer(routing, &routing->sent);
    return HSLAB_OK;
}

void hslab_routing_add(struct hslab_routing *routing, const void *rows, size_t first, size_t n)
{
    if (n == 0)
        return; /* destinations may be NULL */
    hslab_deal(routing->sent.departures.data, rows, routing->destinations + first, routing->next, n,
               routing->sent.width);
}

void hslab_routing_finish(struct hslab_routing *routing)
{
    hslab_exchange_spans(routing->blocks->world, routing->departing, routing->arriving);
}

/* Set a lane's counters to where its rows for each destination start, and return them. */
static size_t *rewind_lane(const struct hslab_routing *routing, size_t lane)
{
    const size_t destinations = routing->blocks->count + 1;
    size_t *next = routing->lane_next + lane * destinations;
    memcpy(next, routing->lane_starts + lane * destinations, destinations * sizeof *next);
    return next;
}

struct sending {
    const struct hslab_routing *routing;
    const char *rows;
};

/* A task: put the rows of a lane among the departures. */
static enum hslab_status deal_lane(void *context, size_t lane, size_t thread,
                                   struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct sending *sending = context;
    const struct hslab_routing *routing = sending->routing;
    const struct hslab_range rows = hslab_share(routing->rows, lane, routing->lanes);
    const size_t width = routing->sent.width;
    size_t *next = rewind_lane(routing, lane);
    hslab_deal(routing->sent.departures.data, sending->rows + rows.begin * width,
               routing->destinations + rows.begin, next, rows.end - rows.begin, width);
    return HSLAB_OK;
}

enum hslab_status hslab_routing_send(struct hslab_routing *routing, const void *rows, size_t width,
                                     struct hslab_error *err)
{
    if (hslab_routing_start(routing, width, err))
        return HSLAB_FAILED;
    struct sending sending = {.routing = routing, .rows = rows};
    const size_t lanes = routing->rows > 0 ? routing->lanes : 0;
    const enum hslab_status status = hslab_parallel_for(lanes, lanes, deal_lane, &sending, err);
    hslab_routing_finish(routing);
    return status;
}

void hslab_routing_take(const struct hslab_routing *routing, size_t block, void *rows)
{
    const struct hslab_range pieces = hslab_routing_pieces_of(routing, block);
    char *next = rows;
    for (size_t i = pieces.begin; i < pieces.end; i++) {
        const struct hslab_span span = span_of_piece(&routing->sent, &routing->pieces[i]);
        memcpy(next, span.data, span.bytes);
        next += span.bytes;
    }
}

enum hslab_status hslab_routing_expect(struct hslab_routing *routing, size_t width,
                                       struct hslab_error *err)
{
    return reserve_rows(routing, &routing->answers, width, err);
}

void hslab_routing_answer(struct hslab_routing *routing, size_t block, const void *answers)
{
    const struct hslab_range pieces = hslab_routing_pieces_of(routing, block);
    const char *next = answers;
    for (size_t i = pieces.begin; i < pieces.end; i++) {
        const struct hslab_span span = span_of_piece(&routing->answers, &routing->pieces[i]);
        memcpy(span.data, next, span.bytes);
        next += span.bytes;
    }
}

struct replying {
    const struct hslab_routing *routing;
    char *answers;
};

/* A task: put the answers of a lane in the order of its rows. */
static enum hslab_status gather_lane(void *context, size_t lane, size_t thread,
                                     struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct replying *replying = context;
    const struct hslab_routing *routing = replying->routing;
    const struct hslab_range rows = hslab_share(routing->rows, lane, routing->lanes);
    const size_t width = routing->answers.width;
    size_t *next = rewind_lane(routing, lane);
    hslab_gather_from_bins(replying->answers + rows.begin * width, routing->answers.departures.data,
                           routing->destinations + rows.begin, next, rows.end - rows.begin, width);
    return HSLAB_OK;
}

void hslab_routing_reply(struct hslab_routing *routing, void *answers, const void *missing)
{
    /* Answers go the opposite way to rows: from the arrivals to the departures. */
    begin_transfer(routing, &routing->answers);
    hslab_exchange_spans(routing->blocks->world, routing->arriving, routing->departing);

    /* Fill in the answers of the rows that were not sent. A stride of 0 repeats *missing. */
    const size_t width = routing->answers.width;
    const size_t sent = routing->departure_starts[routing->blocks->count];
    const size_t unsent = routing->rows - sent;
    char *returned = routing->answers.departures.data;
    if (missing)
        hslab_copy_strided(returned + sent * width, width, missing, 0, unsent, width);
    else
        memset(returned + sent * width, 0, unsent * width);

    struct replying replying = {.routing = routing, .answers = answers};
    struct hslab_error unused; /* no lane can fail */
    const size_t lanes = routing->rows > 0 ? routing->lanes : 0;
    const enum hslab_status status =
        hslab_parallel_for(lanes, lanes, gather_lane, &replying, &unused);
    (void)status;
}
