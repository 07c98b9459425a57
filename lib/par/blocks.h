/* What the tools need of blocks and routing, beyond the public interface. */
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

static inline size_t hslab_blocks_held(const struct hslab_blocks *blocks)
{
    return blocks->local.end - blocks->local.begin;
}

static inline bool hslab_blocks_holds(const struct hslab_blocks *blocks, size_t id)
{
    return id - blocks->local.begin < blocks->local.end - blocks->local.begin; /* no branch */
}

/* The most rows that come to any local block. */
size_t hslab_routing_most_arrivals(const struct hslab_routing *routing);

/*
 * hslab_routing_send() for rows that are made a batch at a time: start, add them all in order, and
 * finish. The first and the last are collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_routing_start(struct hslab_routing *routing, size_t width,
                                                      struct hslab_error *err);
void hslab_routing_add(struct hslab_routing *routing, const void *rows, size_t first, size_t n);
void hslab_routing_finish(struct hslab_routing *routing);
