/*
 * hslab_exchange(). For blocks on devices, a label first goes between the hosts in place of each
 * array. The receiver then knows what will come, makes room on the block's device, and the arrays
 * are shipped.
 */
#include <stdlib.h>

#include "kernel/device/memory.h"
#include "par/blocks.h"
#include "par/devices/ship.h"

struct label {
    size_t rank, index; /* the sender, and the place of the message in its list */
    size_t count;
    size_t kind, size; /* the type */
};

/* Make the messages of the labels, which also carry the arrays' names. */
static enum hslab_status make_labels(struct hslab_pool *pool, struct hslab_messages *labelled,
                                     size_t rank, struct hslab_messages out,
                                     struct hslab_error *err)
{
    struct label *labels;
    if (HSLAB_NEW(pool, labels, out.count, err) || HSLAB_NEW(pool, labelled->items, out.count, err))
        return HSLAB_FAILED;
    labelled->count = out.count;
    for (size_t i = 0; i < out.count; i++) {
        const struct hslab_array *array = &out.items[i].array;
        labels[i] = (struct label){
            .rank = rank,
            .index = i,
            .count = array->count,
            .kind = array->type.kind,
            .size = array->type.size,
        };
        labelled->items[i] = out.items[i];
        labelled->items[i].array = (struct hslab_array){
            .data = &labels[i],
            .count = 1,
            .type = HSLAB_RAW(sizeof *labels),
            .name = array->name,
        };
    }
    return HSLAB_OK;
}

/* List the arrays that leave this rank, in the caller's order. */
static enum hslab_status list_sends(struct hslab_pool *pool, struct hslab_shipments *sends,
                                    const struct hslab_blocks *blocks, struct hslab_messages out,
                                    struct hslab_error *err)
{
    for (size_t i = 0; i < out.count; i++) {
        const struct hslab_message *message = &out.items[i];
        if (hslab_blocks_holds(blocks, message->destination))
            continue;
        const struct hslab_shipment shipment = {
            .rank = hslab_blocks_rank_of(blocks, message->destination),
            .data = message->array.data,
            .bytes = hslab_array_bytes(&message->array),
            .device = message->array.device,
        };
        if (hslab_shipments_add(pool, sends, shipment, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* For qsort() of messages of labels: by their places in their senders' lists. */
static int compare_sending_order(const void *a, const void *b)
{
    const struct label *first = (*(struct hslab_message *const *)a)->array.data;
    const struct label *second = (*(struct hslab_message *const *)b)->array.data;
    return hslab_compare_sizes(first->index, second->index);
}

/* Replace a label from another rank by room for its array, and say how that is to be filled. */
static enum hslab_status make_room(struct hslab_pool *pool, struct hslab_array *array,
                                   hslab_device device, struct hslab_shipment *shipment,
                                   struct hslab_error *err)
{
    const struct label label = *(const struct label *)array->data;
    array->data = hslab_device_alloc(pool, device, label.count, label.size, err);
    array->count = label.count;
    array->type = HSLAB_TYPE((enum hslab_class)label.kind, label.size);
    array->device = device;
    *shipment = (struct hslab_shipment){
        .rank = label.rank,
        .data = array->data,
        .bytes = hslab_array_bytes(array),
        .device = device,
    };
    return HSLAB_CHECK_POINTER(array->data);
}

/*
 * Replace each label in *in by an array in pool. Those from this rank are complete. The others are
 * to be filled by the shipments that this lists in local, in the order in which they are sent.
 */
static enum hslab_status replace_labels(struct hslab_pool *pool, struct hslab_pool *local,
                                        struct hslab_shipments *receives,
                                        const struct hslab_blocks *blocks,
                                        struct hslab_messages out, struct hslab_messages in,
                                        struct hslab_error *err)
{
    struct hslab_message **order = hslab_alloc(local, in.count, sizeof(void *), err);
    if (!order)
        return HSLAB_FAILED;
    for (size_t i = 0; i < in.count; i++)
        order[i] = &in.items[i];
    qsort(order, in.count, sizeof(void *), compare_sending_order);

    for (size_t i = 0; i < in.count; i++) {
        struct hslab_array *array = &order[i]->array;
        const struct label *label = array->data;
        const hslab_device device = blocks->devices[order[i]->destination];
        if (label->rank == blocks->world->rank) {
            *array = out.items[label->index].array;
            if (hslab_array_move(pool, array, device, err))
                return HSLAB_FAILED;
            continue;
        }
        struct hslab_shipment shipment;
        if (make_room(pool, array, device, &shipment, err) ||
            hslab_shipments_add(local, receives, shipment, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_exchange(struct hslab_pool *pool, const struct hslab_blocks *blocks,
                                 struct hslab_messages out, struct hslab_messages *in,
                                 struct hslab_error *err)
{
    if (!blocks->devices)
        return hslab_exchange_on_host(pool, blocks, out, in, err);

    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = blocks->world;
    struct hslab_messages labelled = {0};
    enum hslab_status status = make_labels(&local, &labelled, world->rank, out, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (hslab_exchange_on_host(pool, blocks, labelled, in, err))
        return HSLAB_FAILED;

    struct hslab_shipments sends = {0};
    struct hslab_shipments receives = {0};
    status = list_sends(&local, &sends, blocks, out, err) ||
             replace_labels(pool, &local, &receives, blocks, out, *in, err);
    return hslab_ship(world, status, sends, receives, err);
}
