#include "mesh/sample/shares.h"

#define SLOTS_PER_RANK 4          /* a slot has at most about this part of a rank's points */
#define FEW_POINTS ((size_t)4096) /* that any rank can take beyond its share */

enum hslab_status hslab_sample_shares_start(struct hslab_pool *pool,
                                            struct hslab_sample_shares *shares,
                                            const struct hslab_world *world, size_t block_count,
                                            struct hslab_error *err)
{
    *shares = (struct hslab_sample_shares){.world = world, .block_count = block_count};
    shares->pool = hslab_subpool(pool, err);
    if (hslab_agree(world, HSLAB_CHECK_POINTER(shares->pool), err))
        return HSLAB_FAILED;
    if (hslab_blocks_share(shares->pool, &shares->slots, world, block_count, err))
        return HSLAB_FAILED;
    return hslab_routing_create(shares->pool, &shares->routing, &shares->slots, err);
}

/* Collective. */
static enum hslab_status plan(const struct hslab_sample_shares *shares, const uint32_t *blocks,
                              uint32_t *slots, size_t n, struct hslab_error *err)
{
    const size_t *first = shares->first_slot;
    if (!first)
        return hslab_routing_plan(shares->routing, blocks, n, err);

    /* Neighbouring ranks often have points in the same block, so they take different slots. */
    for (size_t i = 0; i < n; i++) {
        const size_t block = blocks[i];
        size_t slot = first[block];
        if (block < shares->block_count && first[block + 1] - slot > 1)
            slot += shares->world->rank % (first[block + 1] - slot);
        slots[i] = (uint32_t)slot;
    }
    return hslab_routing_plan(shares->routing, slots, n, err);
}

/* Whether the plan gives some rank over one and a half times its share. Collective. */
static bool is_uneven(const struct hslab_sample_shares *shares)
{
    size_t most = 0;
    for (size_t slot = shares->slots.local.begin; slot < shares->slots.local.end; slot++)
        most += hslab_routing_arrivals(shares->routing, slot);
    size_t total = most;
    hslab_all_reduce(shares->world, &most, 1, HSLAB_MAX);
    hslab_all_reduce(shares->world, &total, 1, HSLAB_SUM);
    return most > total / shares->world->size * 3 / 2 + FEW_POINTS;
}

/* Set first_slot, and make *totals the running total of the slots' points. */
static enum hslab_status cut_into_slots(struct hslab_sample_shares *shares, struct hslab_pool *pool,
                                        const size_t *points, size_t **totals,
                                        struct hslab_error *err)
{
    const size_t ranks = shares->world->size;
    size_t all_points = 0;
    for (size_t block = 0; block < shares->block_count; block++)
        all_points += points[block];
    const size_t slot_points = all_points / (SLOTS_PER_RANK * ranks) + 1;

    size_t *first;
    if (HSLAB_NEW(shares->pool, first, shares->block_count + 1, err) ||
        HSLAB_NEW(pool, *totals, shares->block_count + SLOTS_PER_RANK * ranks + 1, err))
        return HSLAB_FAILED;
    for (size_t block = 0; block < shares->block_count; block++) {
        /* A rank sends all its points of a block to one slot, so more slots would stay empty. */
        const size_t slots = hslab_min(points[block] / slot_points + 1, ranks);
        first[block + 1] = first[block] + slots;
        for (size_t slot = first[block]; slot < first[block + 1]; slot++)
            (*totals)[slot + 1] = (*totals)[slot] + points[block] / slots;
    }
    shares->first_slot = first;
    return HSLAB_OK;
}

/* Share the blocks out anew, by their points in this batch. Collective. */
static enum hslab_status share_by_load(struct hslab_sample_shares *shares, const uint32_t *blocks,
                                       size_t n, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = shares->world;
    size_t *points; /* by block, and then those with no block */
    if (hslab_agree(world, HSLAB_NEW(&local, points, shares->block_count + 1, err), err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++)
        points[blocks[i]]++;
    hslab_all_reduce(world, points, shares->block_count, HSLAB_SUM);

    hslab_pool_release(shares->pool);
    size_t *totals = NULL;
    if (hslab_agree(world, cut_into_slots(shares, &local, points, &totals, err), err))
        return HSLAB_FAILED;
    const size_t slot_count = shares->first_slot[shares->block_count];
    if (hslab_blocks_balance(shares->pool, &shares->slots, world, totals, slot_count, err))
        return HSLAB_FAILED;
    return hslab_routing_create(shares->pool, &shares->routing, &shares->slots, err);
}

enum hslab_status hslab_sample_shares_plan(struct hslab_sample_shares *shares,
                                           const uint32_t *blocks, uint32_t *scratch, size_t n,
                                           struct hslab_error *err)
{
    if (plan(shares, blocks, scratch, n, err))
        return HSLAB_FAILED;
    if (!is_uneven(shares))
        return HSLAB_OK;
    if (share_by_load(shares, blocks, n, err))
        return HSLAB_FAILED;
    return plan(shares, blocks, scratch, n, err);
}

size_t hslab_block_of_slot(const struct hslab_sample_shares *shares, size_t slot)
{
    if (!shares->first_slot)
        return slot;
    return hslab_find_interval(shares->first_slot, shares->block_count, slot);
}
