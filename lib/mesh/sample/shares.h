/*
 * Which rank samples which block. At first the ranks have equal numbers of blocks. If the points
 * turn out to crowd into a few, as in a zoom simulation, the blocks are shared out again by their
 * numbers of points, and several ranks then share a crowded block.
 *
 * So points are routed to slots. A block has one slot, or several that follow one another.
 */
#pragma once

#include "par/blocks.h"

struct hslab_sample_shares {
    struct hslab_blocks slots;
    struct hslab_routing *routing; /* to the slots */

    /* Private. */
    struct hslab_pool *pool; /* has only what the present shares need */
    const struct hslab_world *world;
    size_t block_count;
    size_t *first_slot; /* by block, and then the total; NULL while each block is its own slot */
};

/* Share the blocks out evenly. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_sample_shares_start(struct hslab_pool *pool,
                                                            struct hslab_sample_shares *shares,
                                                            const struct hslab_world *world,
                                                            size_t block_count,
                                                            struct hslab_error *err);

/*
 * Plan the routing of a batch of n points, given the block of each, or block_count if it has none.
 * This may change shares->slots and shares->routing. scratch has room for n numbers, and must not
 * be changed while the plan is in use. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_sample_shares_plan(struct hslab_sample_shares *shares,
                                                           const uint32_t *blocks,
                                                           uint32_t *scratch, size_t n,
                                                           struct hslab_error *err);

size_t hslab_block_of_slot(const struct hslab_sample_shares *shares, size_t slot);
