/* Messages between blocks. All those for one rank travel as one parcel. */
#include "par/blocks.h"
#include "par/blocks/parcel.h"

#include "kernel/move.h"
#include "kernel/radix.h"

struct post {
    const struct hslab_blocks *blocks;
    size_t *out_bytes, *in_bytes; /* by rank */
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

static enum hslab_status pack(struct hslab_pool *pool, struct post *post, struct hslab_messages out,
                              struct hslab_error *err)
{
    const struct hslab_world *world = post->blocks->world;
    if (HSLAB_NEW(pool, post->out_bytes, world->size, err) ||
        HSLAB_NEW(pool, post->in_bytes, world->size, err) ||
        HSLAB_NEW(pool, post->out, world->size, err) || HSLAB_NEW(pool, post->in, world->size, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < out.count; i++) {
        const struct hslab_message *message = &out.items[i];
        if (message->destination >= post->blocks->count)
            return hslab_fail(err, "a message is addressed to block %zu of %zu",
                              message->destination, post->blocks->count);
        post->out_bytes[hslab_blocks_rank_of(post->blocks, message->destination)] +=
            hslab_wrapped_size(&message->array);
    }
    post->out_bytes[world->rank] = 0;
    for (size_t i = 0; i < out.count; i++) {
        const struct hslab_message *message = &out.items[i];
        const size_t rank = hslab_blocks_rank_of(post->blocks, message->destination);
        struct hslab_span *parcel = &post->out[rank];
        if (rank == world->rank)
            continue;
        if (!parcel->data && !(parcel->data = hslab_alloc(pool, post->out_bytes[rank], 1, err)))
            return HSLAB_FAILED;
        hslab_wrap(parcel, message);
    }
    return HSLAB_OK;
}

static enum hslab_status make_room(struct hslab_pool *pool, struct post *post,
                                   struct hslab_error *err)
{
    for (size_t r = 0; r < post->blocks->world->size; r++) {
        post->in[r].bytes = post->in_bytes[r];
        if (post->in[r].bytes &&
            !(post->in[r].data = hslab_alloc_bulk(pool, post->in[r].bytes, 1, err)))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* List what has arrived, and what never left, in order of the sending rank. */
static enum hslab_status unpack(struct hslab_pool *pool, const struct post *post,
                                struct hslab_messages out, struct hslab_messages *in,
                                struct hslab_error *err)
{
    const struct hslab_blocks *blocks = post->blocks;
    for (size_t r = 0; r < blocks->world->size; r++) {
        for (size_t i = 0; r == blocks->world->rank && i < out.count; i++)
            if (hslab_blocks_rank_of(blocks, out.items[i].destination) == r &&
                hslab_messages_add(pool, in, out.items[i], err))
                return HSLAB_FAILED;
        for (size_t done = 0; done < post->in[r].bytes;) {
            if (hslab_messages_add(pool, in, hslab_unwrap(post->in[r], &done), err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

static enum hslab_status put_in_order(struct hslab_pool *pool, struct hslab_messages arrived,
                                      struct hslab_messages *in, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t n = arrived.count;
    struct hslab_radix *radix;
    uint64_t *keys;
    uint32_t *order;
    if (hslab_radix_create(&local, &radix, n, err) || HSLAB_BULK(&local, keys, 2 * n, err) ||
        HSLAB_BULK(&local, order, n, err) || HSLAB_BULK(pool, in->items, n, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        keys[i] = arrived.items[i].destination;
        keys[n + i] = arrived.items[i].source;
    }
    hslab_radix_order(radix, order, keys, 2, n);
    hslab_gather(in->items, arrived.items, order, n, sizeof *in->items);
    in->count = n;
    return HSLAB_OK;
}

enum hslab_status hslab_exchange(struct hslab_pool *pool, const struct hslab_blocks *blocks,
                                 struct hslab_messages out, struct hslab_messages *in,
                                 struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = blocks->world;
    struct post post = {.blocks = blocks};
    struct hslab_messages arrived = {0};
    if (hslab_agree(world, pack(&local, &post, out, err), err))
        return HSLAB_FAILED;
    hslab_exchange_counts(world, post.out_bytes, post.in_bytes);
    if (hslab_agree(world, make_room(pool, &post, err), err))
        return HSLAB_FAILED;
    hslab_exchange_spans(world, post.out, post.in);
    return hslab_agree(
        world, unpack(&local, &post, out, &arrived, err) || put_in_order(pool, arrived, in, err),
        err);
}

static size_t first_for(struct hslab_messages in, size_t block)
{
    size_t low = 0;
    for (size_t high = in.count; low < high;)
        if (in.items[(low + high) / 2].destination < block)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    return low;
}

struct hslab_messages hslab_messages_for(struct hslab_messages in, size_t block)
{
    const size_t first = first_for(in, block);
    return (struct hslab_messages){in.items + first, first_for(in, block + 1) - first};
}
