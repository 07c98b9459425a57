/*
 * Plans, as hslab.h declares them: fixed transfers of array elements between blocks.
 *
 * The sender and the receiver both put their transfers in the same order: by the rank at the other
 * end, then by receiving block, then by sending block. So each knows what every value in a message
 * is, and a run sends nothing but values, in one message for each pair of ranks.
 */
#include <stdlib.h>

#include "base/random.h"
#include "base/type.h"
#include "par/blocks.h"

/* Consecutive elements of a local block's arrays, which can be copied at once. */
struct stretch {
    size_t block; /* counting from this rank's first block */
    size_t first, count;
};

/* Everything that this rank sends, or everything that it receives. */
struct side {
    struct stretch *stretches; /* in the order in which they travel */
    size_t stretch_count;
    size_t *first_stretch;      /* by the rank at the other end, and then the total */
    size_t *first_element;      /* likewise, counting the elements of the stretches */
    struct hslab_buffer values; /* during a run: the values that travel */
    struct hslab_span *spans;   /* by the rank at the other end: its part of values */
};

struct hslab_plan {
    struct hslab_pool *pool;
    const struct hslab_blocks *blocks;
    struct side out, in;
    size_t *needed; /* by local block: how many elements its arrays must have */
};

enum direction { SENDING, RECEIVING };

/* Making a plan. */

/* A transfer, described in the same way by its sender and by its receiver. */
struct entry {
    size_t other_rank;
    size_t receiver, sender; /* blocks */
    const struct hslab_transfer *transfer;
};

struct entries {
    struct entry *items;
    size_t count;
};

static int compare_sizes(size_t a, size_t b)
{
    if (a < b)
        return -1;
    return a > b ? 1 : 0;
}

/* For qsort(): by receiver, then by sender, and then in the order of the caller's list. */
static int compare_by_blocks(const void *a, const void *b)
{
    const struct entry *first = a;
    const struct entry *second = b;
    if (first->receiver != second->receiver)
        return compare_sizes(first->receiver, second->receiver);
    if (first->sender != second->sender)
        return compare_sizes(first->sender, second->sender);
    return compare_sizes((size_t)first->transfer, (size_t)second->transfer);
}

/* For qsort(): by the rank at the other end, and then by blocks. */
static int compare_by_rank(const void *a, const void *b)
{
    const struct entry *first = a;
    const struct entry *second = b;
    if (first->other_rank != second->other_rank)
        return compare_sizes(first->other_rank, second->other_rank);
    return compare_by_blocks(a, b);
}

/* Check the transfers, and list those that are not empty in order of their blocks. */
static enum hslab_status list_entries(struct hslab_pool *pool, struct entries *entries,
                                      const struct hslab_blocks *blocks,
                                      struct hslab_transfers transfers, enum direction direction,
                                      struct hslab_error *err)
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
        entries->items[entries->count++] = (struct entry){
            .other_rank = hslab_blocks_rank_of(blocks, transfer->other),
            .receiver = direction == SENDING ? transfer->other : transfer->block,
            .sender = direction == SENDING ? transfer->block : transfer->other,
            .transfer = transfer,
        };
    }
    qsort(entries->items, entries->count, sizeof *entries->items, compare_by_blocks);
    return HSLAB_OK;
}

/* Make a message for each send, which tells its receiver how many elements will come. */
static enum hslab_status announce_sends(struct hslab_pool *pool, struct hslab_messages *notices,
                                        struct entries sends, struct hslab_error *err)
{
    for (size_t i = 0; i < sends.count; i++) {
        const struct entry *send = &sends.items[i];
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
static int compare_notice(struct hslab_messages notices, struct entries receives, size_t i)
{
    if (i >= receives.count)
        return -1;
    if (i >= notices.count)
        return 1;
    if (notices.items[i].destination != receives.items[i].receiver)
        return compare_sizes(notices.items[i].destination, receives.items[i].receiver);
    return compare_sizes(notices.items[i].source, receives.items[i].sender);
}

/* Check that the notices that came here match the receives. Both are in order of their blocks. */
static enum hslab_status check_receives(struct hslab_messages notices, struct entries receives,
                                        struct hslab_error *err)
{
    for (size_t i = 0; i < hslab_max(notices.count, receives.count); i++) {
        const int order = compare_notice(notices, receives, i);
        if (order > 0) { /* a receive with no send */
            const struct entry *receive = &receives.items[i];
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

/* Append the elements of a transfer to a side, as stretches. */
static enum hslab_status add_stretches(struct hslab_plan *plan, struct side *side,
                                       const struct hslab_transfer *transfer,
                                       struct hslab_error *err)
{
    const size_t block = transfer->block - plan->blocks->local.begin;
    for (size_t i = 0; i < transfer->count; i++) {
        const size_t index = transfer->indices[i];
        plan->needed[block] = hslab_max(plan->needed[block], hslab_saturating_sum(index, 1));

        const bool continues = i > 0 && index == transfer->indices[i - 1] + 1;
        if (!continues) {
            if (HSLAB_GROW(plan->pool, side->stretches, side->stretch_count, err))
                return HSLAB_FAILED;
            side->stretches[side->stretch_count++] =
                (struct stretch){.block = block, .first = index};
        }
        side->stretches[side->stretch_count - 1].count++;
    }
    return HSLAB_OK;
}

/* Build one side of a plan from its entries, which this reorders. */
static enum hslab_status build_side(struct hslab_plan *plan, struct side *side,
                                    struct entries entries, struct hslab_error *err)
{
    const size_t ranks = plan->blocks->world->size;
    if (HSLAB_NEW(plan->pool, side->first_stretch, ranks + 1, err) ||
        HSLAB_NEW(plan->pool, side->first_element, ranks + 1, err) ||
        HSLAB_NEW(plan->pool, side->spans, ranks, err))
        return HSLAB_FAILED;

    qsort(entries.items, entries.count, sizeof *entries.items, compare_by_rank);
    size_t next = 0;
    size_t elements = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        while (next < entries.count && entries.items[next].other_rank == rank) {
            const struct hslab_transfer *transfer = entries.items[next].transfer;
            if (add_stretches(plan, side, transfer, err))
                return HSLAB_FAILED;
            elements += transfer->count;
            next++;
        }
        side->first_stretch[rank + 1] = side->stretch_count;
        side->first_element[rank + 1] = elements;
    }
    return HSLAB_OK;
}

static enum hslab_status build_plan(struct hslab_pool *pool, struct hslab_plan **out,
                                    const struct hslab_blocks *blocks, struct entries sends,
                                    struct entries receives, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *out, 1, err))
        return HSLAB_FAILED;
    struct hslab_plan *plan = *out;
    plan->blocks = blocks;
    plan->pool = hslab_subpool(pool, err);
    if (!plan->pool)
        return HSLAB_FAILED;
    return HSLAB_NEW(plan->pool, plan->needed, hslab_blocks_held(blocks), err) ||
           build_side(plan, &plan->out, sends, err) || build_side(plan, &plan->in, receives, err);
}

enum hslab_status hslab_plan_create(struct hslab_pool *pool, struct hslab_plan **plan,
                                    const struct hslab_blocks *blocks, struct hslab_transfers sends,
                                    struct hslab_transfers receives, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct entries outgoing = {0};
    struct entries incoming = {0};
    struct hslab_messages notices = {0};
    enum hslab_status status = list_entries(&local, &outgoing, blocks, sends, SENDING, err) ||
                               list_entries(&local, &incoming, blocks, receives, RECEIVING, err) ||
                               announce_sends(&local, &notices, outgoing, err);
    if (hslab_agree(blocks->world, status, err))
        return HSLAB_FAILED;

    struct hslab_messages arrived;
    if (hslab_exchange(&local, blocks, notices, &arrived, err))
        return HSLAB_FAILED;
    status = check_receives(arrived, incoming, err) ||
             build_plan(pool, plan, blocks, outgoing, incoming, err);
    return hslab_agree(blocks->world, status, err);
}

/* Running a plan. In all these functions, arrays has n arrays for each local block. */

/* Check that every block's arrays are long enough, and have the types of the first block's. */
static enum hslab_status check_arrays(const struct hslab_plan *plan,
                                      const struct hslab_array *arrays, size_t n,
                                      struct hslab_error *err)
{
    for (size_t block = 0; block < hslab_blocks_held(plan->blocks); block++) {
        for (size_t i = 0; i < n; i++) {
            const struct hslab_array *array = &arrays[block * n + i];
            if (array->count < plan->needed[block])
                return hslab_misuse(
                    err, "a plan uses element %zu of block %zu, whose array has %zu",
                    plan->needed[block] - 1, plan->blocks->local.begin + block, array->count);
            if (!hslab_same_type(array->type, arrays[i].type))
                return hslab_misuse(err, "the blocks give a plan arrays of different types");
        }
    }
    return HSLAB_OK;
}

/* Make room for width bytes for each element of a side, and point its spans at each rank's part. */
static enum hslab_status reserve_values(struct hslab_plan *plan, struct side *side, size_t width,
                                        struct hslab_error *err)
{
    const size_t ranks = plan->blocks->world->size;
    const size_t *first = side->first_element;
    const size_t bytes = hslab_saturating_product(first[ranks], width);
    if (hslab_reserve(plan->pool, &side->values, bytes, err))
        return HSLAB_FAILED;
    for (size_t rank = 0; rank < ranks; rank++) {
        side->spans[rank].data = (char *)side->values.data + first[rank] * width;
        side->spans[rank].bytes = (first[rank + 1] - first[rank]) * width;
    }
    return HSLAB_OK;
}

/* Check the arrays and make room for their values, on all the ranks or on none. Collective. */
static enum hslab_status prepare_run(struct hslab_plan *plan, const struct hslab_array *arrays,
                                     size_t n, struct hslab_error *err)
{
    const struct hslab_world *world = plan->blocks->world;
    size_t width = 0;
    uint64_t type_hash = 0;
    const bool has_blocks = hslab_blocks_held(plan->blocks) > 0;
    if (has_blocks) {
        for (size_t i = 0; i < n; i++) {
            width += arrays[i].type.size;
            type_hash = hslab_random(type_hash, 4 * arrays[i].type.size + arrays[i].type.kind);
        }
    }
    const enum hslab_status status = check_arrays(plan, arrays, n, err) ||
                                     reserve_values(plan, &plan->out, width, err) ||
                                     reserve_values(plan, &plan->in, width, err);

    /*
     * A plan runs often, so one reduction finds both whether any rank has failed and whether the
     * ranks' hashes differ. The greatest complement of a hash is the complement of the least hash.
     */
    enum { FAILED, HASH, COMPLEMENT };
    uint64_t greatest[] = {
        [FAILED] = status,
        [HASH] = type_hash,
        [COMPLEMENT] = has_blocks ? ~type_hash : 0,
    };
    hslab_all_reduce(world, greatest, HSLAB_LENGTH(greatest), HSLAB_MAX);
    if (greatest[FAILED] != HSLAB_OK)
        return hslab_agree(world, status, err);
    if (plan->blocks->count > 0 && greatest[HASH] != ~greatest[COMPLEMENT])
        return hslab_misuse(err, "the blocks give a plan arrays of different types");
    return HSLAB_OK;
}

/* A stretch is often one double, as in a face across the fastest axis. That copy is inlined. */
static inline void copy_stretch(void *to, const void *from, size_t bytes)
{
    if (bytes == sizeof(double))
        memcpy(to, from, sizeof(double));
    else
        memcpy(to, from, bytes);
}

/* Copy the elements that travel to a rank into values, or those that come from it out of values. */
static void copy_values(const struct side *side, enum direction direction, size_t rank,
                        char *values, const struct hslab_array *arrays, size_t n)
{
    for (size_t which = 0; which < n; which++) {
        for (size_t i = side->first_stretch[rank]; i < side->first_stretch[rank + 1]; i++) {
            const struct stretch stretch = side->stretches[i];
            const struct hslab_array *array = &arrays[stretch.block * n + which];
            const size_t bytes = stretch.count * array->type.size;
            char *elements = (char *)array->data + stretch.first * array->type.size;
            if (direction == SENDING)
                copy_stretch(values, elements, bytes);
            else
                copy_stretch(elements, values, bytes);
            values += bytes;
        }
    }
}

enum hslab_status hslab_plan_run(struct hslab_plan *plan, const struct hslab_array *arrays,
                                 size_t n, struct hslab_error *err)
{
    const struct hslab_world *world = plan->blocks->world;
    if (prepare_run(plan, arrays, n, err))
        return HSLAB_FAILED;

    for (size_t rank = 0; rank < world->size; rank++)
        copy_values(&plan->out, SENDING, rank, plan->out.spans[rank].data, arrays, n);
    hslab_exchange_spans(world, plan->out.spans, plan->in.spans);
    for (size_t rank = 0; rank < world->size; rank++) {
        /* What this rank sends to itself is still in the outgoing buffer. */
        const struct side *holder = rank == world->rank ? &plan->out : &plan->in;
        copy_values(&plan->in, RECEIVING, rank, holder->spans[rank].data, arrays, n);
    }
    return HSLAB_OK;
}
