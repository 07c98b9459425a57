/*
 * Plans, as hslab.h declares them: fixed transfers of array elements between blocks.
 *
 * The sender and the receiver both put their transfers in the same order: by the rank at the other
 * end, then by receiving block, then by sending block. So each knows what every value in a message
 * is, and a run sends nothing but values, in one message for each pair of ranks. For blocks on
 * devices, this file makes the checks and par/devices/plan.c moves the values.
 */
#include <stdlib.h>

#include "base/random.h"
#include "base/type.h"
#include "par/devices/plan.h"
#include "par/threads.h"

#define THREAD_ELEMENTS ((size_t)1 << 15) /* the fewest that are worth a thread */

/* Consecutive elements of a local block's arrays, which can be copied at once. */
struct stretch {
    size_t block; /* counting from this rank's first block */
    size_t first, count;
};

/* Where the stretches for one receiving block begin. One thread copies them, in their order. */
struct piece {
    size_t first_stretch, first_element;
};

/* Everything that this rank sends, or everything that it receives. */
struct side {
    struct stretch *stretches; /* in the order in which they travel */
    size_t stretch_count;
    struct piece *pieces;       /* and then their end */
    size_t *first_piece;        /* by the rank at the other end, and then the total */
    size_t *first_element;      /* likewise, counting the elements of the stretches */
    struct hslab_buffer values; /* during a run: the values that travel */
    struct hslab_span *spans;   /* by the rank at the other end: its part of values */
};

struct hslab_plan {
    struct hslab_pool *pool;
    const struct hslab_blocks *blocks;
    struct side out, in;
    size_t threads;
    size_t *needed; /* by local block: how many elements its arrays must have */
    struct hslab_device_plan *on_devices; /* in place of out and in, or NULL */
};

/* Making a plan. */

/* For qsort(): by the rank at the other end, and then by blocks. */
static int compare_by_rank(const void *a, const void *b)
{
    const struct hslab_plan_entry *first = a;
    const struct hslab_plan_entry *second = b;
    if (first->other_rank != second->other_rank)
        return hslab_compare_sizes(first->other_rank, second->other_rank);
    return hslab_plan_compare_blocks(a, b);
}

/* Append the elements of a transfer to a side, as stretches. */
static enum hslab_status add_stretches(struct hslab_plan *plan, struct side *side,
                                       const struct hslab_transfer *transfer,
                                       struct hslab_error *err)
{
    const size_t block = transfer->block - plan->blocks->local.begin;
    for (size_t i = 0; i < transfer->count; i++) {
        const size_t index = transfer->indices[i];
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
                                    struct hslab_plan_entries entries, struct hslab_error *err)
{
    const size_t ranks = plan->blocks->world->size;
    if (HSLAB_NEW(plan->pool, side->pieces, entries.count + 1, err) ||
        HSLAB_NEW(plan->pool, side->first_piece, ranks + 1, err))
        return HSLAB_FAILED;
    if (HSLAB_NEW(plan->pool, side->first_element, ranks + 1, err) ||
        HSLAB_NEW(plan->pool, side->spans, ranks, err))
        return HSLAB_FAILED;

    qsort(entries.items, entries.count, sizeof *entries.items, compare_by_rank);
    size_t next = 0;
    size_t pieces = 0;
    size_t elements = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        for (; next < entries.count && entries.items[next].other_rank == rank; next++) {
            const struct hslab_plan_entry *entry = &entries.items[next];
            if (pieces == side->first_piece[rank] || entry->receiver != entry[-1].receiver)
                pieces++;
            if (add_stretches(plan, side, entry->transfer, err))
                return HSLAB_FAILED;
            elements += entry->transfer->count;
            side->pieces[pieces] =
                (struct piece){.first_stretch = side->stretch_count, .first_element = elements};
        }
        side->first_piece[rank + 1] = pieces;
        side->first_element[rank + 1] = elements;
    }
    return HSLAB_OK;
}

/* Raise plan->needed to cover the elements of some transfers. */
static void note_needed(struct hslab_plan *plan, struct hslab_plan_entries entries)
{
    for (size_t e = 0; e < entries.count; e++) {
        const struct hslab_transfer *transfer = entries.items[e].transfer;
        size_t *needed = &plan->needed[transfer->block - plan->blocks->local.begin];
        for (size_t i = 0; i < transfer->count; i++)
            *needed = hslab_max(*needed, hslab_saturating_sum(transfer->indices[i], 1));
    }
}

static enum hslab_status build_plan(struct hslab_pool *pool, struct hslab_plan **out,
                                    const struct hslab_blocks *blocks,
                                    struct hslab_plan_entries sends,
                                    struct hslab_plan_entries receives, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *out, 1, err))
        return HSLAB_FAILED;
    struct hslab_plan *plan = *out;
    plan->blocks = blocks;
    plan->threads = hslab_thread_count(blocks->world);
    plan->pool = hslab_subpool(pool, err);
    if (!plan->pool)
        return HSLAB_FAILED;
    if (HSLAB_NEW(plan->pool, plan->needed, hslab_blocks_held(blocks), err))
        return HSLAB_FAILED;
    note_needed(plan, sends);
    note_needed(plan, receives);

    if (blocks->devices)
        return hslab_device_plan_create(plan->pool, &plan->on_devices, blocks, sends, receives,
                                        plan->needed, err);
    return build_side(plan, &plan->out, sends, err) || build_side(plan, &plan->in, receives, err);
}

enum hslab_status hslab_plan_create(struct hslab_pool *pool, struct hslab_plan **plan,
                                    const struct hslab_blocks *blocks, struct hslab_transfers sends,
                                    struct hslab_transfers receives, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_plan_entries outgoing;
    struct hslab_plan_entries incoming;
    if (hslab_plan_match(&local, &outgoing, &incoming, blocks, sends, receives, err))
        return HSLAB_FAILED;
    const enum hslab_status status = build_plan(pool, plan, blocks, outgoing, incoming, err);
    return hslab_agree(blocks->world, status, err);
}

/* Running a plan. In all these functions, arrays has n arrays for each local block. */

/* Check that every block's arrays are long enough, and have the types of the first block's. */
static enum hslab_status check_arrays(const struct hslab_plan *plan,
                                      const struct hslab_array *arrays, size_t n,
                                      struct hslab_error *err)
{
    for (size_t block = 0; block < hslab_blocks_held(plan->blocks); block++) {
        const size_t id = plan->blocks->local.begin + block;
        for (size_t i = 0; i < n; i++) {
            const struct hslab_array *array = &arrays[block * n + i];
            if (array->count < plan->needed[block])
                return hslab_misuse(err,
                                    "a plan uses element %zu of block %zu, whose array has %zu",
                                    plan->needed[block] - 1, id, array->count);
            if (!hslab_same_type(array->type, arrays[i].type))
                return hslab_misuse(err, "the blocks give a plan arrays of different types");
            if (array->device != hslab_blocks_device_of(plan->blocks, id))
                return hslab_misuse(err, "block %zu gives a plan an array on another device", id);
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
    enum hslab_status status = check_arrays(plan, arrays, n, err);
    if (status == HSLAB_OK && !plan->on_devices)
        status = reserve_values(plan, &plan->out, width, err) ||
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

/* A copy of the elements that travel to a rank into values, or of those from it out of values. */
struct copying {
    const struct side *side;
    enum hslab_direction direction;
    size_t rank;
    char *values;
    const struct hslab_array *arrays;
    size_t n;
};

/* A task: copy one of the rank's pieces. The values lie array after array. */
static enum hslab_status copy_piece(void *context, size_t item, size_t thread,
                                    struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct copying copying = *(const struct copying *)context;
    const struct side *side = copying.side;
    const struct piece *piece = &side->pieces[side->first_piece[copying.rank] + item];
    const size_t *first = side->first_element + copying.rank;

    char *array_values = copying.values;
    for (size_t which = 0; which < copying.n; which++) {
        const size_t size = copying.arrays[which].type.size;
        char *values = array_values + (piece->first_element - first[0]) * size;
        for (size_t i = piece[0].first_stretch; i < piece[1].first_stretch; i++) {
            const struct stretch stretch = side->stretches[i];
            const struct hslab_array *array = &copying.arrays[stretch.block * copying.n + which];
            const size_t bytes = stretch.count * size;
            char *elements = (char *)array->data + stretch.first * size;
            if (copying.direction == HSLAB_SENDING)
                copy_stretch(values, elements, bytes);
            else
                copy_stretch(elements, values, bytes);
            values += bytes;
        }
        array_values += (first[1] - first[0]) * size;
    }
    return HSLAB_OK;
}

static void copy_values(const struct hslab_plan *plan, struct copying *copying)
{
    const struct side *side = copying->side;
    const size_t rank = copying->rank;
    const size_t elements = side->first_element[rank + 1] - side->first_element[rank];
    const size_t threads = hslab_min(plan->threads, elements / THREAD_ELEMENTS);
    const size_t pieces = side->first_piece[rank + 1] - side->first_piece[rank];
    struct hslab_error unused;
    const enum hslab_status status =
        hslab_parallel_for(threads, pieces, copy_piece, copying, &unused);
    (void)status; /* no copy fails */
}

enum hslab_status hslab_plan_run(struct hslab_plan *plan, const struct hslab_array *arrays,
                                 size_t n, struct hslab_error *err)
{
    const struct hslab_world *world = plan->blocks->world;
    if (prepare_run(plan, arrays, n, err))
        return HSLAB_FAILED;
    if (plan->on_devices)
        return hslab_device_plan_run(plan->on_devices, arrays, n, err);

    struct copying copying = {
        .side = &plan->out, .direction = HSLAB_SENDING, .arrays = arrays, .n = n};
    for (copying.rank = 0; copying.rank < world->size; copying.rank++) {
        copying.values = plan->out.spans[copying.rank].data;
        copy_values(plan, &copying);
    }
    hslab_exchange_spans(world, plan->out.spans, plan->in.spans);

    copying.side = &plan->in;
    copying.direction = HSLAB_RECEIVING;
    for (copying.rank = 0; copying.rank < world->size; copying.rank++) {
        /* What this rank sends to itself is still in the outgoing buffer. */
        const struct side *holder = copying.rank == world->rank ? &plan->out : &plan->in;
        copying.values = holder->spans[copying.rank].data;
        copy_values(plan, &copying);
    }
    return HSLAB_OK;
}
