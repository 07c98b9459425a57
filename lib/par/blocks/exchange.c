/*
 * Messages between blocks on the host; par/devices/exchange.c adds devices. All the
 * messages for one rank travel as one parcel. The ranks first tell each other the sizes of their
 * parcels, and then send them. Messages between blocks of the same rank are never packed.
 */
#include "kernel/move.h"
#include "kernel/radix.h"
#include "par/blocks.h"
#include "par/blocks/parcel.h"

/* The parcels of one exchange. Each array has an entry for every rank. */
struct parcels {
    size_t *out_bytes, *in_bytes;
    struct hslab_span *out, *in;
};

enum hslab_status hslab_messages_add(struct hslab_pool *pool, struct hslab_messages *messages,
                                     struct hslab_message message, struct hslab_error *err)
{
    if (HSLAB_GROW(pool, messages->items, messages->count, err))
        return HSLAB_FAILED;
    messages->items[messages->count++] = message;
    return HSLAB_OK;
}

static enum hslab_status allocate_parcels(struct hslab_pool *pool, struct parcels *parcels,
                                          size_t ranks, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, parcels->out_bytes, ranks, err) ||
        HSLAB_NEW(pool, parcels->in_bytes, ranks, err))
        return HSLAB_FAILED;
    return HSLAB_NEW(pool, parcels->out, ranks, err) || HSLAB_NEW(pool, parcels->in, ranks, err);
}

/* Pack the messages for each other rank into its outgoing parcel. */
static enum hslab_status pack_messages(struct hslab_pool *pool, struct parcels *parcels,
                                       const struct hslab_blocks *blocks, struct hslab_messages out,
                                       struct hslab_error *err)
{
    const struct hslab_world *world = blocks->world;
    for (size_t i = 0; i < out.count; i++) {
        const struct hslab_message *message = &out.items[i];
        if (message->destination >= blocks->count)
            return hslab_fail(err, "a message is addressed to block %zu of %zu",
                              message->destination, blocks->count);
        if (message->array.device != HSLAB_HOST)
            return hslab_misuse(err, "a message from a device needs blocks from "
                                     "hslab_blocks_create_on()");
        const size_t rank = hslab_blocks_rank_of(blocks, message->destination);
        if (rank != world->rank)
            parcels->out_bytes[rank] += hslab_parcel_size_of(&message->array);
    }

    for (size_t rank = 0; rank < world->size; rank++) {
        if (parcels->out_bytes[rank] == 0)
            continue;
        parcels->out[rank].data = hslab_alloc(pool, parcels->out_bytes[rank], 1, err);
        if (!parcels->out[rank].data)
            return HSLAB_FAILED;
    }

    for (size_t i = 0; i < out.count; i++) {
        const struct hslab_message *message = &out.items[i];
        const size_t rank = hslab_blocks_rank_of(blocks, message->destination);
        if (rank != world->rank)
            hslab_parcel_append(&parcels->out[rank], message);
    }
    return HSLAB_OK;
}

static enum hslab_status allocate_incoming(struct hslab_pool *pool, struct parcels *parcels,
                                           size_t ranks, struct hslab_error *err)
{
    for (size_t rank = 0; rank < ranks; rank++) {
        struct hslab_span *parcel = &parcels->in[rank];
        parcel->bytes = parcels->in_bytes[rank];
        if (parcel->bytes == 0)
            continue;
        parcel->data = hslab_alloc_bulk(pool, parcel->bytes, 1, err);
        if (!parcel->data)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Append to arrived the messages that this rank sent to its own blocks. */
static enum hslab_status list_own_messages(struct hslab_pool *pool, struct hslab_messages *arrived,
                                           const struct hslab_blocks *blocks,
                                           struct hslab_messages out, struct hslab_error *err)
{
    for (size_t i = 0; i < out.count; i++) {
        if (!hslab_blocks_holds(blocks, out.items[i].destination))
            continue;
        if (hslab_messages_add(pool, arrived, out.items[i], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Append to arrived the messages in a parcel. */
static enum hslab_status list_parcel(struct hslab_pool *pool, struct hslab_messages *arrived,
                                     struct hslab_span parcel, struct hslab_error *err)
{
    size_t offset = 0;
    while (offset < parcel.bytes) {
        const struct hslab_message message = hslab_parcel_next(parcel, &offset);
        if (hslab_messages_add(pool, arrived, message, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* List all the messages for this rank's blocks, in order of the rank that sent them. */
static enum hslab_status list_arrivals(struct hslab_pool *pool, struct hslab_messages *arrived,
                                       const struct parcels *parcels,
                                       const struct hslab_blocks *blocks, struct hslab_messages out,
                                       struct hslab_error *err)
{
    for (size_t rank = 0; rank < blocks->world->size; rank++) {
        enum hslab_status status;
        if (rank == blocks->world->rank)
            status = list_own_messages(pool, arrived, blocks, out, err);
        else
            status = list_parcel(pool, arrived, parcels->in[rank], err);
        if (status)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Copy a list of messages into pool, in a stable order by destination and then by source. */
static enum hslab_status sort_messages(struct hslab_pool *pool, struct hslab_messages *sorted,
                                       struct hslab_messages messages, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t n = messages.count;
    struct hslab_radix *radix;
    uint64_t *keys;
    uint32_t *order;
    if (hslab_radix_create(&local, &radix, n, err) || HSLAB_BULK(&local, keys, 2 * n, err) ||
        HSLAB_BULK(&local, order, n, err))
        return HSLAB_FAILED;
    if (HSLAB_BULK(pool, sorted->items, n, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < n; i++) {
        keys[i] = messages.items[i].destination;
        keys[n + i] = messages.items[i].source;
    }
    hslab_radix_order(radix, order, keys, 2, n);
    hslab_gather(sorted->items, messages.items, order, n, sizeof *sorted->items);
    sorted->count = n;
    return HSLAB_OK;
}

enum hslab_status hslab_exchange_on_host(struct hslab_pool *pool, const struct hslab_blocks *blocks,
                                         struct hslab_messages out, struct hslab_messages *in,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = blocks->world;
    struct parcels parcels = {0};
    enum hslab_status status = allocate_parcels(&local, &parcels, world->size, err) ||
                               pack_messages(&local, &parcels, blocks, out, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    hslab_exchange_counts(world, parcels.out_bytes, parcels.in_bytes);

    /* The delivered messages point into the incoming parcels, so those go in the caller's pool. */
    status = allocate_incoming(pool, &parcels, world->size, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    hslab_exchange_spans(world, parcels.out, parcels.in);

    struct hslab_messages arrived = {0};
    status = list_arrivals(&local, &arrived, &parcels, blocks, out, err) ||
             sort_messages(pool, in, arrived, err);
    return hslab_agree(world, status, err);
}

/* The index of the first delivered message whose destination is not below a block. */
static size_t first_message_for(struct hslab_messages in, size_t block)
{
    size_t low = 0;
    size_t high = in.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (in.items[middle].destination < block)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct hslab_messages hslab_messages_for(struct hslab_messages in, size_t block)
{
    const size_t begin = first_message_for(in, block);
    const size_t end = first_message_for(in, block + 1);
    return (struct hslab_messages){.items = in.items + begin, .count = end - begin};
}
