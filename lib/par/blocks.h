/*
 * A block is a unit of work with a global id, such as a box of a mesh or a bucket of a sort. Each
 * rank holds a run of consecutive ids. An algorithm that is written on blocks, and not on ranks,
 * gives the same result however the blocks are shared out.
 *
 * struct hslab_blocks and the operations on blocks (reductions, messages, plans and routing) are
 * public: hslab.h declares them, and par/blocks/ has their code. This header adds private helpers.
 */
#pragma once

#include "par/collective.h"

/*
 * Share count blocks out by weight. Every rank passes the same running totals: block b weighs
 * totals[b + 1] - totals[b], and totals[0] is 0. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_blocks_balance(struct hslab_pool *pool,
                                                       struct hslab_blocks *blocks,
                                                       const struct hslab_world *world,
                                                       const size_t *totals, size_t count,
                                                       struct hslab_error *err);

/* Share count blocks out evenly. Collective. */
HSLAB_NODISCARD static inline enum hslab_status hslab_blocks_share(struct hslab_pool *pool,
                                                                   struct hslab_blocks *blocks,
                                                                   const struct hslab_world *world,
                                                                   size_t count,
                                                                   struct hslab_error *err)
{
    const struct hslab_range mine = hslab_my_share(world, count);
    return hslab_blocks_create(pool, blocks, world, mine.end - mine.begin, err);
}

/* How many blocks this rank holds. */
static inline size_t hslab_blocks_held(const struct hslab_blocks *blocks)
{
    return blocks->local.end - blocks->local.begin;
}

/* Whether this rank holds a block. */
static inline bool hslab_blocks_holds(const struct hslab_blocks *blocks, size_t id)
{
    /* An id below local.begin wraps around to a huge number, so one comparison tests both ends. */
    return id - blocks->local.begin < hslab_blocks_held(blocks);
}

/* The device of any block, among those of the rank that holds it. */
static inline hslab_device hslab_blocks_device_of(const struct hslab_blocks *blocks, size_t id)
{
    return blocks->devices ? blocks->devices[id] : HSLAB_HOST;
}

/* hslab_exchange() for arrays that are on the host, and stay there wherever the blocks are. */
HSLAB_NODISCARD enum hslab_status hslab_exchange_on_host(struct hslab_pool *pool,
                                                         const struct hslab_blocks *blocks,
                                                         struct hslab_messages out,
                                                         struct hslab_messages *in,
                                                         struct hslab_error *err);
