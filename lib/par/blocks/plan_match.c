#include "par/blocks/plan_match.h"

#include <stdlib.h>

int hslab_plan_compare_blocks(const void *a, const void *b)
{
    const struct hslab_plan_entry *first = a;
    const struct hslab_plan_entry *second = b;
    if (first->receiver != second->receiver)
        return hslab_compare_sizes(first->receiver, second->receiver);
    if (first->sender != second->sender)
        return hslab_compare_sizes(first->sender, second->sender);
    return hslab_compare_sizes((size_t)first->transfer, (size_t)second->transfer);
}

/* Check the transfers, and list those that are not empty in order of their blocks. */
static enum hslab_status list_entries(struct hslab_pool *pool, struct hslab_plan_entries *entries,
                                      const struct hslab_blocks *blocks,
                                      struct hslab_transfers transfers,
                                      enum hslab_direction direction, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, entries->items, transfers.count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < transfers.count; i++) {
        const struct hslab_transfer *transfer = &transfers.items[i];
        if (!hslab_blocks_holds(blocks, transfer->block))
            return hslab_misuse(err, "a plan has a transfer of block %zu, which is not on rank %zu",
                                transfer->block, blocks->world->rank);
        if (transfer->other >= blocks->count)
            return hslab_misuse(err, "a plan has a transfer with block %zu of %zu", transfer->other,
                                blocks->count);
        if (transfer->count == 0)
            continue;
        entries->items[entries->count++] = (struct hslab_plan_entry){
            .other_rank = hslab_blocks_rank_of(blocks, transfer->other),
            .receiver = direction == HSLAB_SENDING ? transfer->other : transfer->block,
            .sender = direction == HSLAB_SENDING ? transfer->block : transfer->other,
            .transfer = transfer,
        };
    }
    qsort(entries->items, entries->count, sizeof *entries->items, hslab_plan_compare_blocks);
    return HSLAB_OK;
}

/* Make a message for each send, which tells its receiver how many elements will come. */
static enum hslab_status announce_sends(struct hslab_pool *pool, struct hslab_messages *notices,
                                        struct hslab_plan_entries sends, struct hslab_error *err)
{
    for (size_t i = 0; i < sends.count; i++) {
        const struct hslab_plan_entry *send = &sends.items[i];
        const struct hslab_message notice = {
            .source = send->sender,
            .destination = send->receiver,
            .array = {.data = (void *)&send->transfer->count, .count = 1, .type = HSLAB_U64},
        };
        if (hslab_messages_add(pool, notices, notice, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status fail_mismatch(struct hslab_error *err, size_t sender, size_t sent,
                                       size_t receiver, size_t expected)
{
    return hslab_misuse(err,
                        "in a plan, block %zu sends %zu elements to block %zu, which expects %zu",
                        sender, sent, receiver, expected);
}

/* Of notice i and receive i, which is earlier: negative for the notice, 0 for the same blocks. */
static int compare_notice(struct hslab_messages notices, struct hslab_plan_entries receives,
                          size_t i)
{
    if (i >= receives.count)
        return -1;
    if (i >= notices.count)
        return 1;
    if (notices.items[i].destination != receives.items[i].receiver)
        return hslab_compare_sizes(notices.items[i].destination, receives.items[i].receiver);
    return hslab_compare_sizes(notices.items[i].source, receives.items[i].sender);
}

/* Check that the notices that came here match the receives. Both are in order of their blocks. */
static enum hslab_status check_receives(struct hslab_messages notices,
                                        struct hslab_plan_entries receives, struct hslab_error *err)
{
    for (size_t i = 0; i < hslab_max(notices.count, receives.count); i++) {
        const int order = compare_notice(notices, receives, i);
        if (order > 0) { /* a receive with no send */
            const struct hslab_plan_entry *receive = &receives.items[i];
            return fail_mismatch(err, receive->sender, 0, receive->receiver,
                                 receive->transfer->count);
        }

        const struct hslab_message *notice = &notices.items[i];
        const size_t sent = *(const size_t *)notice->array.data;
        const size_t expected = order == 0 ? receives.items[i].transfer->count : 0;
        if (sent != expected)
            return fail_mismatch(err, notice->source, sent, notice->destination, expected);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_plan_match(struct hslab_pool *pool, struct hslab_plan_entries *outgoing,
                                   struct hslab_plan_entries *incoming,
                                   const struct hslab_blocks *blocks, struct hslab_transfers sends,
                                   struct hslab_transfers receives, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    *outgoing = (struct hslab_plan_entries){0};
    *incoming = (struct hslab_plan_entries){0};
    struct hslab_messages notices = {0};
    const enum hslab_status status =
        list_entries(pool, outgoing, blocks, sends, HSLAB_SENDING, err) ||
        list_entries(pool, incoming, blocks, receives, HSLAB_RECEIVING, err) ||
        announce_sends(&local, &notices, *outgoing, err);
    if (hslab_agree(blocks->world, status, err))
        return HSLAB_FAILED;

    struct hslab_messages arrived;
    if (hslab_exchange_on_host(&local, blocks, notices, &arrived, err))
        return HSLAB_FAILED;
    return hslab_agree(blocks->world, check_receives(arrived, *incoming, err), err);
}
