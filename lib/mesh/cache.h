/*
 * The blocks of one field that have been decoded or computed, for tools that come back to them.
 *
 * They are kept in memory, and all dropped when that is used up. If blocks that are costly to
 * decode then keep being asked for again, the cache moves to files in the scratch directory, and
 * drops no more. So a compressed mesh is decoded only a few times, however often a tool passes over
 * it.
 */
#pragma once

#include "base/pool.h"

struct hslab_block_cache;

/* An empty cache for a mesh of so many blocks. NULL on failure. */
HSLAB_NODISCARD struct hslab_block_cache *hslab_block_cache_new(struct hslab_pool *pool,
                                                                size_t block_count,
                                                                struct hslab_error *err);

/* A block's values, or NULL. They last until the next hslab_block_cache_reserve(). */
void *hslab_block_cache_find(const struct hslab_block_cache *cache, size_t block);

struct hslab_block_request {
    size_t block;
    size_t bytes;
    size_t memory; /* that the cache may take besides this block; with 0 it keeps no other */
    bool costly;   /* making the block again would cost more than reading it from a file */
};

/* Get room for a block that was not found. Once it is filled, pass it to hslab_block_cache_add().
 */
HSLAB_NODISCARD enum hslab_status hslab_block_cache_reserve(struct hslab_block_cache *cache,
                                                            struct hslab_block_request request,
                                                            void **room, struct hslab_error *err);

void hslab_block_cache_add(struct hslab_block_cache *cache, size_t block, void *values);
