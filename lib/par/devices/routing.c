/*
 * Routing arrays that may be on devices. The host, which made the plan, knows the place of each row
 * among the departures. The rows are put there on their own device, and are then shipped in pieces,
 * each straight into the array of its block. Answers take the same way back.
 */
#include "par/blocks/routing.h"
#include "kernel/device/memory.h"
#include "kernel/device/pick.h"
#include "par/blocks/routing_layout.h"
#include "par/devices/ship.h"

/* Rows on the move, at both of their ends. Either end may be the one that sends. */
struct journey {
    struct hslab_picks picks; /* of this rank's rows, among the departures */
    struct hslab_shipments departures, arrivals;
};

/*
 * Make room for the departures on the device of an array that has a value for each row, and find
 * each row's place among them. With share_last, the rows that are not sent share the place after
 * the last.
 */
static enum hslab_status place_rows(struct hslab_pool *pool, struct hslab_picks *picks,
                                    const struct hslab_routing *routing,
                                    const struct hslab_array *rows, bool share_last,
                                    struct hslab_error *err)
{
    if (rows->count != routing->rows)
        return hslab_misuse(err, "an array of %zu rows is given to a routing of %zu", rows->count,
                            routing->rows);
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t nowhere = routing->blocks->count;
    size_t *places;
    if (HSLAB_BULK(&local, places, rows->count, err))
        return HSLAB_FAILED;
    size_t *next = routing->next;
    memcpy(next, routing->departure_starts, (nowhere + 1) * sizeof *next);
    for (size_t row = 0; row < rows->count; row++) {
        const uint32_t destination = routing->destinations[row];
        places[row] = next[destination];
        if (destination != nowhere || !share_last)
            next[destination]++;
    }

    *picks = (struct hslab_picks){
        .device = rows->device,
        .count = rows->count,
        .width = rows->type.size,
    };
    picks->array = hslab_device_alloc(pool, rows->device, rows->count + 1, picks->width, err);
    if (!picks->array)
        return HSLAB_FAILED;
    picks->indices =
        hslab_device_upload(pool, rows->device, places, rows->count, sizeof *places, err);
    return HSLAB_CHECK_POINTER(picks->indices);
}

/* List the departures for each block, in order of block. */
static enum hslab_status list_departures(struct hslab_pool *pool, struct journey *journey,
                                         const struct hslab_routing *routing,
                                         struct hslab_error *err)
{
    const struct hslab_picks *picks = &journey->picks;
    const size_t *starts = routing->departure_starts;
    for (size_t block = 0; block < routing->blocks->count; block++) {
        const struct hslab_shipment shipment = {
            .rank = hslab_blocks_rank_of(routing->blocks, block),
            .data = picks->array + starts[block] * picks->width,
            .bytes = (starts[block + 1] - starts[block]) * picks->width,
            .device = picks->device,
        };
        if (hslab_shipments_add(pool, &journey->departures, shipment, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* List each rank's piece of the arrays of the local blocks, in order of block. */
static enum hslab_status list_arrivals(struct hslab_pool *pool, struct journey *journey,
                                       const struct hslab_routing *routing,
                                       const struct hslab_array *arrays, struct hslab_error *err)
{
    const struct hslab_range local = routing->blocks->local;
    for (size_t block = local.begin; block < local.end; block++) {
        const struct hslab_array *array = &arrays[block - local.begin];
        if (hslab_routing_check_answers(routing, block, array, journey->picks.width, err))
            return HSLAB_FAILED;

        const struct hslab_range pieces = hslab_routing_pieces_of(routing, block);
        char *next = array->data;
        for (size_t i = pieces.begin; i < pieces.end; i++) {
            const struct hslab_shipment shipment = {
                .rank = routing->pieces[i].rank,
                .data = next,
                .bytes = routing->pieces[i].count * array->type.size,
                .device = array->device,
            };
            if (hslab_shipments_add(pool, &journey->arrivals, shipment, err))
                return HSLAB_FAILED;
            next += shipment.bytes;
        }
    }
    return HSLAB_OK;
}

/* Make an array like rows, on each local block's device, for what will come to it. */
static enum hslab_status make_room(struct hslab_pool *pool, const struct hslab_routing *routing,
                                   const struct hslab_array *rows, struct hslab_array *arrived,
                                   struct hslab_error *err)
{
    const struct hslab_blocks *blocks = routing->blocks;
    for (size_t block = blocks->local.begin; block < blocks->local.end; block++) {
        struct hslab_array *array = &arrived[block - blocks->local.begin];
        *array = *rows;
        array->count = hslab_routing_arrivals(routing, block);
        array->device = hslab_blocks_device_of(blocks, block);
        array->data = hslab_device_alloc(pool, array->device, array->count, array->type.size, err);
        if (!array->data)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status check_width(const struct hslab_world *world,
                                     const struct hslab_array *array, struct hslab_error *err)
{
    if (hslab_all_equal(world, array->type.size))
        return HSLAB_OK;
    return hslab_misuse(err, "the ranks give a routing rows of different widths");
}

enum hslab_status hslab_routing_send_array(struct hslab_pool *pool, struct hslab_routing *routing,
                                           const struct hslab_array *rows,
                                           struct hslab_array *arrived, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = routing->blocks->world;
    if (check_width(world, rows, err))
        return HSLAB_FAILED;

    struct journey journey = {0};
    enum hslab_status status = place_rows(&local, &journey.picks, routing, rows, false, err) ||
                               make_room(pool, routing, rows, arrived, err);
    if (status == HSLAB_OK) {
        hslab_device_scatter(&journey.picks, rows->data);
        status = list_departures(&local, &journey, routing, err) ||
                 list_arrivals(&local, &journey, routing, arrived, err);
    }
    return hslab_ship(world, status, journey.departures, journey.arrivals, err);
}

/* Put the reply for rows that were not sent, which is *missing or zeros, in the place they share.
 */
static enum hslab_status set_missing(const struct hslab_routing *routing,
                                     const struct hslab_picks *picks, const void *missing,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const void *reply = missing ? missing : hslab_alloc(&local, 1, picks->width, err);
    if (!reply)
        return HSLAB_FAILED;
    const size_t sent = routing->departure_starts[routing->blocks->count];
    char *place = picks->array + sent * picks->width;
    return hslab_device_copy(place, picks->device, reply, HSLAB_HOST, picks->width, err);
}

enum hslab_status hslab_routing_reply_array(struct hslab_routing *routing,
                                            const struct hslab_array *answers,
                                            const struct hslab_array *replies, const void *missing,
                                            struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = routing->blocks->world;
    if (check_width(world, replies, err))
        return HSLAB_FAILED;

    struct journey journey = {0};
    enum hslab_status status = place_rows(&local, &journey.picks, routing, replies, true, err) ||
                               set_missing(routing, &journey.picks, missing, err);
    if (status == HSLAB_OK)
        status = list_departures(&local, &journey, routing, err) ||
                 list_arrivals(&local, &journey, routing, answers, err);
    if (hslab_ship(world, status, journey.arrivals, journey.departures, err))
        return HSLAB_FAILED;
    hslab_device_gather(replies->data, &journey.picks);
    return HSLAB_OK;
}
