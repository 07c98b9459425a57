/*
 * hslab_routing_claim(), which finds the block that each point belongs to when boxes alone cannot
 * tell. Each point is offered to every block whose box contains it. The block answers with the
 * strength of its claim, and the strongest claim wins.
 */
#include "par/blocks/atlas.h"
#include "par/blocks/routing.h"

/* The offers of this rank's points to blocks, in order of point. Each array is by offer. */
struct offers {
    size_t dimensions;
    size_t count;
    size_t *points;      /* the index of the point */
    uint32_t *blocks;    /* the block to which it is offered */
    double *positions;   /* the point's coordinates, moved by whole periods into the block's box */
    uint32_t *strengths; /* the block's answer */
};

/* Offer point number index, which is at position, to a block that a search has found. */
static enum hslab_status add_offer(struct hslab_pool *pool, struct offers *offers,
                                   const struct hslab_atlas *atlas, size_t index,
                                   const double *position, const struct hslab_neighbour *found,
                                   struct hslab_error *err)
{
    const size_t offer = offers->count;
    const size_t dimensions = offers->dimensions;
    if (HSLAB_GROW(pool, offers->points, offer, err) ||
        HSLAB_GROW(pool, offers->blocks, offer, err))
        return HSLAB_FAILED;
    offers->positions =
        hslab_grow(pool, offers->positions, offer, dimensions * sizeof(double), err);
    if (!offers->positions)
        return HSLAB_FAILED;

    offers->points[offer] = index;
    offers->blocks[offer] = (uint32_t)found->block;
    for (size_t axis = 0; axis < dimensions; axis++)
        offers->positions[offer * dimensions + axis] =
            position[axis] - found->image[axis] * atlas->period[axis];
    offers->count++;
    return HSLAB_OK;
}

static enum hslab_status list_offers(struct hslab_pool *pool, struct offers *offers,
                                     const struct hslab_atlas *atlas, const double *points,
                                     size_t n, struct hslab_error *err)
{
    const size_t dimensions = offers->dimensions;
    if (dimensions < 1 || dimensions > 3)
        return hslab_misuse(err, "points have 1 to 3 dimensions, not %zu", dimensions);

    for (size_t i = 0; i < n; i++) {
        const double *position = points + i * dimensions;
        struct hslab_bounds box = {0};
        memcpy(box.low, position, dimensions * sizeof *position);
        memcpy(box.high, position, dimensions * sizeof *position);

        struct hslab_atlas_search search;
        struct hslab_neighbour found;
        hslab_atlas_search(&search, atlas, &box, 0);
        while (hslab_atlas_next(&search, &found)) {
            if (add_offer(pool, offers, atlas, i, position, &found, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* Send the offers to their blocks, and set offers->strengths from the answers. Collective. */
static enum hslab_status ask_blocks(struct hslab_pool *pool, struct offers *offers,
                                    struct hslab_routing *routing,
                                    const struct hslab_blocks *blocks, hslab_claim *claim,
                                    void *context, struct hslab_error *err)
{
    if (hslab_routing_plan(routing, offers->blocks, offers->count, err))
        return HSLAB_FAILED;
    if (hslab_routing_send(routing, offers->positions, offers->dimensions * sizeof(double), err))
        return HSLAB_FAILED;
    if (hslab_routing_expect(routing, sizeof *offers->strengths, err))
        return HSLAB_FAILED;

    /* strengths holds the answers of each local block in turn, and then those that come back. */
    const size_t most = hslab_routing_most_arrivals(routing);
    double *arrived = NULL;
    uint32_t *strengths = NULL;
    const enum hslab_status status =
        HSLAB_BULK(pool, arrived, most * offers->dimensions, err) ||
        HSLAB_BULK(pool, strengths, hslab_max(most, offers->count), err);
    if (hslab_agree(blocks->world, status, err))
        return HSLAB_FAILED;

    for (size_t block = blocks->local.begin; block < blocks->local.end; block++) {
        const size_t count = hslab_routing_arrivals(routing, block);
        if (count == 0)
            continue;
        hslab_routing_take(routing, block, arrived);
        claim(context, block, arrived, count, strengths);
        hslab_routing_answer(routing, block, strengths);
    }
    hslab_routing_reply(routing, strengths, NULL);
    offers->strengths = strengths;
    return HSLAB_OK;
}

/* Give each of n points the lowest of the blocks that claim it most strongly, or else unclaimed. */
static void choose_destinations(uint32_t *destinations, size_t n, const struct offers *offers,
                                uint32_t unclaimed)
{
    size_t offer = 0;
    for (size_t point = 0; point < n; point++) {
        uint32_t best_block = unclaimed;
        uint32_t best_strength = 0;
        for (; offer < offers->count && offers->points[offer] == point; offer++) {
            const uint32_t block = offers->blocks[offer];
            const uint32_t strength = offers->strengths[offer];
            if (strength == 0)
                continue;
            if (strength > best_strength || (strength == best_strength && block < best_block)) {
                best_block = block;
                best_strength = strength;
            }
        }
        destinations[point] = best_block;
    }
}

enum hslab_status hslab_routing_claim(struct hslab_routing *routing,
                                      const struct hslab_atlas *atlas, const double *points,
                                      size_t dimensions, size_t n, hslab_claim *claim,
                                      void *context, uint32_t *destinations,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_blocks *blocks = atlas->blocks;
    struct offers offers = {.dimensions = dimensions};
    const enum hslab_status status = list_offers(&local, &offers, atlas, points, n, err);
    if (hslab_agree(blocks->world, status, err))
        return HSLAB_FAILED;
    if (ask_blocks(&local, &offers, routing, blocks, claim, context, err))
        return HSLAB_FAILED;

    choose_destinations(destinations, n, &offers, (uint32_t)blocks->count);
    return hslab_routing_plan(routing, destinations, n, err);
}
