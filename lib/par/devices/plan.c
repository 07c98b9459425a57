/*
 * Each device keeps a list of the elements that its blocks send, and one of those that they
 * receive. A run gathers the first into a buffer, ships the buffer's parts, and scatters what has
 * come.
 *
 * A part goes from one device to one other. The sender and the receiver both order their transfers
 * by the two devices, and then by blocks, so they agree on what every value is.
 */
#include "par/devices/plan.h"

#include <stdlib.h>

#include "kernel/device/memory.h"
#include "kernel/device/pick.h"
#include "par/devices/ship.h"

/* What one device sends, or what it receives. */
struct lane {
    struct hslab_picks picks; /* which[] counts from this rank's first block */
    char *buffer;
};

/* A device, or the host, that has some of this rank's blocks. */
struct station {
    hslab_device device;
    struct lane lanes[2]; /* by direction */
    char **arrays;        /* on the device: by local block, its array of the moment */
};

/* Elements of a lane that travel together. */
struct part {
    const struct lane *lane;
    size_t rank;
    size_t first, count;
};

struct parts {
    struct part *items;
    size_t count;
};

struct hslab_device_plan {
    const struct hslab_blocks *blocks;
    struct station *stations;
    size_t station_count;
    struct parts parts[2]; /* by direction, in the order in which they are matched */

    struct hslab_pool *buffer_pool;
    size_t widest; /* the bytes for each element that the buffers have room for */
};

/* Making a plan. */

static struct station *find_station(const struct hslab_device_plan *plan, hslab_device device)
{
    for (size_t s = 0; s < plan->station_count; s++) {
        if (plan->stations[s].device == device)
            return &plan->stations[s];
    }
    return NULL;
}

static enum hslab_status list_stations(struct hslab_pool *pool, struct hslab_device_plan *plan,
                                       struct hslab_error *err)
{
    const struct hslab_blocks *blocks = plan->blocks;
    for (size_t block = blocks->local.begin; block < blocks->local.end; block++) {
        const hslab_device device = blocks->devices[block];
        if (find_station(plan, device))
            continue;
        char **arrays =
            hslab_device_alloc(pool, device, hslab_blocks_held(blocks), sizeof *arrays, err);
        if (!arrays || HSLAB_GROW(pool, plan->stations, plan->station_count, err))
            return HSLAB_FAILED;
        plan->stations[plan->station_count++] =
            (struct station){.device = device, .arrays = arrays};
    }
    return HSLAB_OK;
}

/* Orders entries by the part that they belong to. */
static int compare_parts(const struct hslab_plan_entry *first,
                         const struct hslab_plan_entry *second, const hslab_device *devices)
{
    if (first->other_rank != second->other_rank)
        return hslab_compare_sizes(first->other_rank, second->other_rank);
    if (devices[first->sender] != devices[second->sender])
        return hslab_compare_sizes(devices[first->sender], devices[second->sender]);
    return hslab_compare_sizes(devices[first->receiver], devices[second->receiver]);
}

/* For qsort_r(): by part, and then by blocks. */
static int compare_entries(const void *a, const void *b, void *devices)
{
    const int order = compare_parts(a, b, devices);
    return order != 0 ? order : hslab_plan_compare_blocks(a, b);
}

/* List the parts of the sorted entries, and count the elements of each lane. */
static enum hslab_status list_parts(struct hslab_pool *pool, struct hslab_device_plan *plan,
                                    enum hslab_direction direction,
                                    struct hslab_plan_entries entries, struct hslab_error *err)
{
    const hslab_device *devices = plan->blocks->devices;
    struct parts *parts = &plan->parts[direction];
    for (size_t e = 0; e < entries.count; e++) {
        const struct hslab_plan_entry *entry = &entries.items[e];
        struct lane *lane = &find_station(plan, devices[entry->transfer->block])->lanes[direction];
        if (e == 0 || compare_parts(entry - 1, entry, devices) != 0) {
            if (HSLAB_GROW(pool, parts->items, parts->count, err))
                return HSLAB_FAILED;
            parts->items[parts->count++] =
                (struct part){.lane = lane, .rank = entry->other_rank, .first = lane->picks.count};
        }
        parts->items[parts->count - 1].count += entry->transfer->count;
        lane->picks.count += entry->transfer->count;
    }
    return HSLAB_OK;
}

/* Put the list of a lane's elements, whose number is known, on its device. */
static enum hslab_status upload_lane(struct hslab_pool *pool, const struct hslab_blocks *blocks,
                                     struct station *station, enum hslab_direction direction,
                                     struct hslab_plan_entries entries, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_picks *picks = &station->lanes[direction].picks;
    size_t *indices;
    uint32_t *which;
    if (HSLAB_BULK(&local, indices, picks->count, err) ||
        HSLAB_BULK(&local, which, picks->count, err))
        return HSLAB_FAILED;

    size_t next = 0;
    for (size_t e = 0; e < entries.count; e++) {
        const struct hslab_transfer *transfer = entries.items[e].transfer;
        if (blocks->devices[transfer->block] != station->device)
            continue;
        for (size_t i = 0; i < transfer->count; i++, next++) {
            indices[next] = transfer->indices[i];
            which[next] = (uint32_t)(transfer->block - blocks->local.begin);
        }
    }

    picks->device = station->device;
    picks->arrays = station->arrays;
    picks->indices = hslab_device_upload(pool, picks->device, indices, next, sizeof *indices, err);
    if (!picks->indices)
        return HSLAB_FAILED;
    picks->which = hslab_device_upload(pool, picks->device, which, next, sizeof *which, err);
    return HSLAB_CHECK_POINTER(picks->which);
}

static enum hslab_status build_direction(struct hslab_pool *pool, struct hslab_device_plan *plan,
                                         enum hslab_direction direction,
                                         struct hslab_plan_entries entries, struct hslab_error *err)
{
    qsort_r(entries.items, entries.count, sizeof *entries.items, compare_entries,
            (void *)plan->blocks->devices);
    if (list_parts(pool, plan, direction, entries, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < plan->station_count; s++) {
        if (upload_lane(pool, plan->blocks, &plan->stations[s], direction, entries, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* A device writes all the elements at once, so of two values for one, either might stay. */
static enum hslab_status check_distinct(const struct hslab_blocks *blocks,
                                        struct hslab_plan_entries receives, const size_t *needed,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    uint8_t **written = hslab_alloc(&local, hslab_blocks_held(blocks), sizeof *written, err);
    if (!written)
        return HSLAB_FAILED;
    for (size_t e = 0; e < receives.count; e++) {
        const struct hslab_transfer *transfer = receives.items[e].transfer;
        const size_t block = transfer->block - blocks->local.begin;
        if (!written[block] && HSLAB_NEW(&local, written[block], needed[block] / 8 + 1, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < transfer->count; i++) {
            const size_t index = transfer->indices[i];
            const uint8_t bit = (uint8_t)(1U << index % 8);
            if (written[block][index / 8] & bit)
                return hslab_misuse(err, "a plan on devices writes element %zu of block %zu twice",
                                    index, transfer->block);
            written[block][index / 8] |= bit;
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_device_plan_create(struct hslab_pool *pool, struct hslab_device_plan **out,
                                           const struct hslab_blocks *blocks,
                                           struct hslab_plan_entries sends,
                                           struct hslab_plan_entries receives, const size_t *needed,
                                           struct hslab_error *err)
{
    if (check_distinct(blocks, receives, needed, err) || HSLAB_NEW(pool, *out, 1, err))
        return HSLAB_FAILED;
    struct hslab_device_plan *plan = *out;
    plan->blocks = blocks;
    plan->buffer_pool = hslab_subpool(pool, err);
    if (!plan->buffer_pool || list_stations(pool, plan, err))
        return HSLAB_FAILED;
    return build_direction(pool, plan, HSLAB_SENDING, sends, err) ||
           build_direction(pool, plan, HSLAB_RECEIVING, receives, err);
}

/* Running a plan. */

/* Get every lane ready for elements of a width. */
static enum hslab_status set_width(struct hslab_device_plan *plan, size_t width,
                                   struct hslab_error *err)
{
    const bool grows = width > plan->widest;
    if (grows) {
        hslab_pool_release(plan->buffer_pool);
        plan->widest = 0;
    }
    for (size_t s = 0; s < plan->station_count; s++) {
        for (size_t direction = 0; direction < 2; direction++) {
            struct lane *lane = &plan->stations[s].lanes[direction];
            lane->picks.width = width;
            if (!grows)
                continue;
            lane->buffer = hslab_device_alloc(plan->buffer_pool, lane->picks.device,
                                              lane->picks.count, width, err);
            if (!lane->buffer)
                return HSLAB_FAILED;
        }
    }
    plan->widest = hslab_max(plan->widest, width);
    return HSLAB_OK;
}

/* Fill the outgoing buffers from one array of each local block; those are stride apart. */
static enum hslab_status gather(struct hslab_device_plan *plan, const struct hslab_array *arrays,
                                size_t stride, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t held = hslab_blocks_held(plan->blocks);
    void **addresses = hslab_alloc(&local, held, sizeof *addresses, err);
    if (!addresses || set_width(plan, arrays[0].type.size, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < held; i++)
        addresses[i] = arrays[i * stride].data;

    for (size_t s = 0; s < plan->station_count; s++) {
        const struct station *station = &plan->stations[s];
        if (hslab_device_copy(station->arrays, station->device, addresses, HSLAB_HOST,
                              held * sizeof *addresses, err))
            return HSLAB_FAILED;
        const struct lane *lane = &station->lanes[HSLAB_SENDING];
        hslab_device_gather(lane->buffer, &lane->picks);
    }
    return HSLAB_OK;
}

static enum hslab_status list_shipments(struct hslab_pool *pool, struct hslab_shipments *list,
                                        struct parts parts, struct hslab_error *err)
{
    for (size_t i = 0; i < parts.count; i++) {
        const struct part *part = &parts.items[i];
        const struct hslab_picks *picks = &part->lane->picks;
        const struct hslab_shipment shipment = {
            .rank = part->rank,
            .data = part->lane->buffer + part->first * picks->width,
            .bytes = part->count * picks->width,
            .device = picks->device,
        };
        if (hslab_shipments_add(pool, list, shipment, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Move array number which of each block. Collective. */
static enum hslab_status move_array(struct hslab_device_plan *plan,
                                    const struct hslab_array *arrays, size_t n, size_t which,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_shipments sends = {0};
    struct hslab_shipments receives = {0};
    enum hslab_status status = HSLAB_OK;
    if (plan->station_count > 0)
        status = gather(plan, arrays + which, n, err) ||
                 list_shipments(&local, &sends, plan->parts[HSLAB_SENDING], err) ||
                 list_shipments(&local, &receives, plan->parts[HSLAB_RECEIVING], err);
    if (hslab_ship(plan->blocks->world, status, sends, receives, err))
        return HSLAB_FAILED;

    for (size_t s = 0; s < plan->station_count; s++) {
        const struct lane *lane = &plan->stations[s].lanes[HSLAB_RECEIVING];
        hslab_device_scatter(&lane->picks, lane->buffer);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_device_plan_run(struct hslab_device_plan *plan,
                                        const struct hslab_array *arrays, size_t n,
                                        struct hslab_error *err)
{
    /* A rank with no blocks may give any n, and has to take part in every round. */
    size_t rounds = plan->station_count > 0 ? n : 0;
    hslab_all_reduce(plan->blocks->world, &rounds, 1, HSLAB_MAX);
    for (size_t which = 0; which < rounds; which++) {
        if (move_array(plan, arrays, n, which, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
