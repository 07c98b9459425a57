#include "par/devices/ship.h"

#include "kernel/device/memory.h"
#include "par/transport.h"

/* The shipments of one direction, and the memory that MPI is given for each. */
struct side {
    struct hslab_shipments list;
    char **given; /* the shipment's own, or a stand-in on the host; NULL within this rank */
    size_t message_count;
};

enum hslab_status hslab_shipments_add(struct hslab_pool *pool, struct hslab_shipments *list,
                                      struct hslab_shipment shipment, struct hslab_error *err)
{
    if (shipment.bytes == 0)
        return HSLAB_OK;
    if (HSLAB_GROW(pool, list->items, list->count, err))
        return HSLAB_FAILED;
    list->items[list->count++] = shipment;
    return HSLAB_OK;
}

static bool is_staged(const struct hslab_world *world, const struct hslab_shipment *shipment)
{
    return shipment->rank != world->rank && shipment->device != HSLAB_HOST && !world->gpu_aware;
}

static enum hslab_status choose_memory(struct hslab_pool *pool, const struct hslab_world *world,
                                       struct side *side, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, side->given, side->list.count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < side->list.count; i++) {
        const struct hslab_shipment *shipment = &side->list.items[i];
        if (shipment->rank == world->rank)
            continue;
        side->message_count += hslab_ceil_div(shipment->bytes, HSLAB_PIECE);
        side->given[i] = shipment->data;
        if (is_staged(world, shipment) && HSLAB_BULK(pool, side->given[i], shipment->bytes, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Make sure that what MPI is given holds the values to send. */
static enum hslab_status load(const struct hslab_world *world, const struct side *out,
                              struct hslab_error *err)
{
    hslab_device finished = HSLAB_HOST;
    for (size_t i = 0; i < out->list.count; i++) {
        const struct hslab_shipment *shipment = &out->list.items[i];
        if (is_staged(world, shipment)) {
            if (hslab_device_copy(out->given[i], HSLAB_HOST, shipment->data, shipment->device,
                                  shipment->bytes, err))
                return HSLAB_FAILED;
        } else if (out->given[i] && shipment->device != finished) {
            hslab_device_finish(shipment->device);
            finished = shipment->device;
        }
    }
    return HSLAB_OK;
}

static enum hslab_status unload(const struct hslab_world *world, const struct side *in,
                                struct hslab_error *err)
{
    for (size_t i = 0; i < in->list.count; i++) {
        const struct hslab_shipment *shipment = &in->list.items[i];
        if (!is_staged(world, shipment))
            continue;
        if (hslab_device_copy(shipment->data, shipment->device, in->given[i], HSLAB_HOST,
                              shipment->bytes, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Start a side's sends or receives, with side->message_count requests. */
static void start_messages(const struct hslab_world *world, const struct side *side, bool sending,
                           MPI_Request *requests)
{
    for (size_t i = 0; i < side->list.count; i++) {
        const struct hslab_shipment *shipment = &side->list.items[i];
        if (shipment->rank == world->rank)
            continue;
        const MPI_Comm comm = world->transport->comm;
        const int rank = (int)shipment->rank;
        for (size_t offset = 0; offset < shipment->bytes; offset += HSLAB_PIECE) {
            char *piece = side->given[i] + offset;
            const int bytes = hslab_piece_size(shipment->bytes, offset);
            if (sending)
                MPI_Isend(piece, bytes, MPI_BYTE, rank, HSLAB_SHIPMENT_TAG, comm, requests++);
            else
                MPI_Irecv(piece, bytes, MPI_BYTE, rank, HSLAB_SHIPMENT_TAG, comm, requests++);
        }
    }
}

/* Copy what this rank sends to itself. */
static enum hslab_status copy_own(size_t rank, struct hslab_shipments out,
                                  struct hslab_shipments in, struct hslab_error *err)
{
    const struct hslab_shipment *to = in.items;
    for (size_t i = 0; i < out.count; i++) {
        const struct hslab_shipment *from = &out.items[i];
        if (from->rank != rank)
            continue;
        while (to->rank != rank)
            to++;
        if (hslab_device_copy(to->data, to->device, from->data, from->device, from->bytes, err))
            return HSLAB_FAILED;
        to++;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_ship(const struct hslab_world *world, enum hslab_status status,
                             struct hslab_shipments out, struct hslab_shipments in,
                             struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct side sends = {.list = out};
    struct side receives = {.list = in};
    MPI_Request *requests = NULL;
    if (status == HSLAB_OK)
        status = choose_memory(&local, world, &sends, err) ||
                 choose_memory(&local, world, &receives, err);
    const size_t request_count = receives.message_count + sends.message_count;
    if (status == HSLAB_OK)
        status = HSLAB_NEW(&local, requests, request_count, err) || load(world, &sends, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    start_messages(world, &receives, false, requests);
    start_messages(world, &sends, true, requests + receives.message_count);
    status = copy_own(world->rank, out, in, err);
    hslab_wait(requests, request_count);
    if (status == HSLAB_OK)
        status = unload(world, &receives, err);
    return hslab_agree(world, status, err);
}
