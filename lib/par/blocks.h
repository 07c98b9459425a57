/*
 * Blocks are units of work with global ids, consecutive on each rank. A rank may hold any number,
 * or none. Results are ordered by id, so they do not depend on where blocks live.
 */
#pragma once

#include "par/collective.h"

struct hslab_blocks {
    const struct hslab_world *world;
    size_t count;             /* on all ranks */
    struct hslab_range local; /* this rank's ids */
    const size_t *starts;     /* each rank's first id, then count */
};

/* Number the blocks of every rank, this one having local_count. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_blocks_create(struct hslab_pool *pool,
                                                      struct hslab_blocks *blocks,
                                                      const struct hslab_world *world,
                                                      size_t local_count, struct hslab_error *err);

/*
 * Share count blocks out by weight. Every rank passes the same running totals: block b weighs
 * totals[b + 1] - totals[b], and totals[0] is 0. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_blocks_balance(struct hslab_pool *pool,
                                                       struct hslab_blocks *blocks,
                                                       const struct hslab_world *world,
                                                       const size_t *totals, size_t count,
                                                       struct hslab_error *err);

static inline size_t hslab_blocks_held(const struct hslab_blocks *blocks)
{
    return blocks->local.end - blocks->local.begin;
}

static inline size_t hslab_blocks_rank_of(const struct hslab_blocks *blocks, size_t id)
{
    return hslab_interval(blocks->starts, blocks->world->size, id);
}

/* Replace each local block's value by the sum over all blocks with lower ids. Collective. */
void hslab_blocks_scan(const struct hslab_blocks *blocks, size_t *values);

struct hslab_message {
    size_t source;      /* any id that the sender chooses, usually its block's */
    size_t destination; /* a block */
    const void *data;
    size_t bytes;
};

struct hslab_messages {
    struct hslab_message *items;
    size_t count;
};

HSLAB_NODISCARD enum hslab_status hslab_messages_add(struct hslab_pool *pool,
                                                     struct hslab_messages *messages,
                                                     struct hslab_message message,
                                                     struct hslab_error *err);

/*
 * Deliver messages to blocks that do not know they are coming. *in, which is in pool, is ordered by
 * destination, then source, then sending order. A message within a rank is not copied: its data
 * must outlive *in. Data from other ranks is aligned to 8 bytes. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_exchange(struct hslab_pool *pool,
                                                 const struct hslab_blocks *blocks,
                                                 struct hslab_messages out,
                                                 struct hslab_messages *in,
                                                 struct hslab_error *err);
