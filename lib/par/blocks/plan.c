/*
 * Both sides put their transfers in one order, by sending rank, receiving block and sending block,
 * so that a step moves nothing but values, in one message for each pair of ranks.
 */
#include <stdlib.h>

#include "base/random.h"
#include "par/blocks.h"

/* Consecutive elements of a local block's arrays. */
struct stretch {
    size_t block, first, count;
};

/* What a rank sends, or what it receives. */
struct side {
    struct stretch *stretches;
    size_t count;
    size_t *first_stretch, *first_element; /* by the other rank, then the totals */
    struct hslab_buffer values;
    struct hslab_span *spans; /* of those, by rank */
};

struct hslab_plan {
    struct hslab_pool *pool;
    const struct hslab_blocks *blocks;
    struct side out, in;
    size_t *needed; /* elements, by local block */
};

struct entry {
    size_t rank, receiver, sender;
    const struct hslab_transfer *transfer;
};

static int compare(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int by_pair(const void *a, const void *b)
{
    const struct entry *p = a, *q = b;
    return p->receiver != q->receiver ? compare(p->receiver, q->receiver)
           : p->sender != q->sender   ? compare(p->sender, q->sender)
                                      : compare((size_t)p->transfer, (size_t)q->transfer);
}

static int by_rank(const void *a, const void *b)
{
    const struct entry *p = a, *q = b;
    return p->rank != q->rank ? compare(p->rank, q->rank) : by_pair(a, b);
}

/* List the transfers that are not empty, by pair, and end with one that has none. */
static enum hslab_status list(struct hslab_pool *pool, struct entry **entries, size_t *count,
                              const struct hslab_blocks *blocks, struct hslab_transfers transfers,
                              bool sends, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *entries, transfers.count + 1, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < transfers.count; i++) {
        const struct hslab_transfer *t = &transfers.items[i];
        if (!hslab_blocks_holds(blocks, t->block))
            return hslab_misuse(err, "a plan has a transfer of block %zu, which is not on rank %zu",
                                t->block, blocks->world->rank);
        if (t->other >= blocks->count)
            return hslab_misuse(err, "a plan has a transfer with block %zu of %zu", t->other,
                                blocks->count);
        if (t->count)
            (*entries)[(*count)++] =
                (struct entry){hslab_blocks_rank_of(blocks, t->other), sends ? t->other : t->block,
                               sends ? t->block : t->other, t};
    }
    qsort(*entries, *count, sizeof **entries, by_pair);
    (*entries)[*count] = (struct entry){.receiver = SIZE_MAX};
    return HSLAB_OK;
}

static enum hslab_status announce(struct hslab_pool *pool, struct hslab_messages *notices,
                                  const struct entry *sends, struct hslab_error *err)
{
    for (const struct entry *e = sends; e->transfer; e++)
        if (hslab_messages_add(pool, notices,
                               (struct hslab_message){e->sender,
                                                      e->receiver,
                                                      {(void *)&e->transfer->count, 1, HSLAB_U64}},
                               err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status match(struct hslab_messages notices, const struct entry *receives,
                               struct hslab_error *err)
{
    for (size_t i = 0; i < notices.count || receives[i].transfer; i++) {
        const struct entry sent = {0, i < notices.count ? notices.items[i].destination : SIZE_MAX,
                                   i < notices.count ? notices.items[i].source : 0,
                                   receives[i].transfer};
        const int order = by_pair(&sent, &receives[i]);
        const size_t given =
            order <= 0 && i < notices.count ? *(const size_t *)notices.items[i].array.data : 0;
        const size_t wanted = order >= 0 && receives[i].transfer ? receives[i].transfer->count : 0;
        const struct entry *pair = order <= 0 ? &sent : &receives[i];
        if (given != wanted)
            return hslab_misuse(
                err, "in a plan, block %zu sends %zu elements to block %zu, which expects %zu",
                pair->sender, given, pair->receiver, wanted);
    }
    return HSLAB_OK;
}

static enum hslab_status add_transfer(struct hslab_plan *plan, struct side *side,
                                      const struct hslab_transfer *t, struct hslab_error *err)
{
    const size_t block = t->block - plan->blocks->local.begin;
    for (size_t i = 0; i < t->count; i++) {
        plan->needed[block] =
            hslab_max(plan->needed[block], hslab_saturating_sum(t->indices[i], 1));
        if (!i || t->indices[i] != t->indices[i - 1] + 1) {
            if (HSLAB_GROW(plan->pool, side->stretches, side->count, err))
                return HSLAB_FAILED;
            side->stretches[side->count++] = (struct stretch){block, t->indices[i]};
        }
        side->stretches[side->count - 1].count++;
    }
    return HSLAB_OK;
}

static enum hslab_status lay_out(struct hslab_plan *plan, struct side *side, struct entry *entries,
                                 size_t count, struct hslab_error *err)
{
    const size_t ranks = plan->blocks->world->size;
    if (HSLAB_NEW(plan->pool, side->first_stretch, ranks + 1, err) ||
        HSLAB_NEW(plan->pool, side->first_element, ranks + 1, err) ||
        HSLAB_NEW(plan->pool, side->spans, ranks, err))
        return HSLAB_FAILED;
    qsort(entries, count, sizeof *entries, by_rank);
    for (size_t rank = 0, i = 0, elements = 0; rank < ranks; rank++) {
        for (; i < count && entries[i].rank == rank; elements += entries[i++].transfer->count)
            if (add_transfer(plan, side, entries[i].transfer, err))
                return HSLAB_FAILED;
        side->first_stretch[rank + 1] = side->count;
        side->first_element[rank + 1] = elements;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_plan_create(struct hslab_pool *pool, struct hslab_plan **plan,
                                    const struct hslab_blocks *blocks, struct hslab_transfers sends,
                                    struct hslab_transfers receives, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_messages notices = {0}, arrived;
    struct entry *out = NULL, *in = NULL;
    size_t out_count = 0, in_count = 0;
    if (hslab_agree(blocks->world,
                    HSLAB_NEW(pool, *plan, 1, err) ||
                        list(&local, &out, &out_count, blocks, sends, true, err) ||
                        list(&local, &in, &in_count, blocks, receives, false, err) ||
                        announce(&local, &notices, out, err),
                    err) ||
        hslab_exchange(&local, blocks, notices, &arrived, err))
        return HSLAB_FAILED;
    struct hslab_plan *p = *plan;
    p->blocks = blocks;
    return hslab_agree(
        blocks->world,
        match(arrived, in, err) || HSLAB_CHECK_POINTER(p->pool = hslab_subpool(pool, err)) ||
            HSLAB_NEW(p->pool, p->needed, hslab_blocks_held(blocks), err) ||
            lay_out(p, &p->out, out, out_count, err) || lay_out(p, &p->in, in, in_count, err),
        err);
}

static enum hslab_status make_room(struct hslab_plan *plan, struct side *side, size_t width,
                                   struct hslab_error *err)
{
    const size_t ranks = plan->blocks->world->size, *first = side->first_element;
    if (hslab_reserve(plan->pool, &side->values, hslab_saturating_product(first[ranks], width),
                      err))
        return HSLAB_FAILED;
    for (size_t rank = 0; rank < ranks; rank++)
        side->spans[rank] = (struct hslab_span){(char *)side->values.data + first[rank] * width,
                                                (first[rank + 1] - first[rank]) * width};
    return HSLAB_OK;
}

/* *types stands for the types of a block's arrays, in their order. */
static enum hslab_status prepare(struct hslab_plan *plan, const struct hslab_array *arrays,
                                 size_t n, uint64_t *types, struct hslab_error *err)
{
    size_t width = 0;
    for (size_t i = 0; i < hslab_blocks_held(plan->blocks) * n; i++) {
        const struct hslab_array *a = &arrays[i];
        const size_t block = plan->blocks->local.begin + i / n;
        if (a->count < plan->needed[i / n])
            return hslab_misuse(err, "a plan uses element %zu of block %zu, whose array has %zu",
                                plan->needed[i / n] - 1, block, a->count);
        if (a->type.size != arrays[i % n].type.size || a->type.kind != arrays[i % n].type.kind)
            return hslab_misuse(err, "the blocks give a plan arrays of different types");
        width += i < n ? a->type.size : 0;
        *types = i < n ? hslab_random(*types, 4 * a->type.size + a->type.kind) : *types;
    }
    return make_room(plan, &plan->out, width, err) || make_room(plan, &plan->in, width, err);
}

static void move(const struct side *side, size_t rank, char *values,
                 const struct hslab_array *arrays, size_t n, bool outward)
{
    for (size_t a = 0; a < n; a++)
        for (size_t i = side->first_stretch[rank]; i < side->first_stretch[rank + 1]; i++) {
            const struct stretch s = side->stretches[i];
            const struct hslab_array *array = &arrays[s.block * n + a];
            const size_t bytes = s.count * array->type.size;
            char *place = (char *)array->data + s.first * array->type.size;
            if (bytes == sizeof(double)) /* as in a face across the fastest axis */
                memcpy(outward ? values : place, outward ? place : values, sizeof(double));
            else
                memcpy(outward ? values : place, outward ? place : values, bytes);
            values += bytes;
        }
}

enum hslab_status hslab_plan_run(struct hslab_plan *plan, const struct hslab_array *arrays,
                                 size_t n, struct hslab_error *err)
{
    const struct hslab_world *world = plan->blocks->world;
    uint64_t types = 0;
    const bool failed = prepare(plan, arrays, n, &types, err),
               held = hslab_blocks_held(plan->blocks);
    uint64_t most[] = {failed, held ? types : 0, held ? ~types : 0};
    hslab_all_reduce(world, most, HSLAB_LENGTH(most), HSLAB_MAX);
    if (most[0])
        return hslab_agree(world, failed, err);
    if (plan->blocks->count && most[1] != ~most[2])
        return hslab_misuse(err, "the blocks give a plan arrays of different types");
    for (size_t rank = 0; rank < world->size; rank++)
        move(&plan->out, rank, plan->out.spans[rank].data, arrays, n, true);
    hslab_exchange_spans(world, plan->out.spans, plan->in.spans);
    for (size_t rank = 0; rank < world->size; rank++)
        move(&plan->in, rank, (rank == world->rank ? &plan->out : &plan->in)->spans[rank].data,
             arrays, n, false);
    return HSLAB_OK;
}
