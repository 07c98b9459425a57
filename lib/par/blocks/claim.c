/*
 * Each point is offered to every block whose box has it, and their answers choose its destination.
 */
#include "par/blocks/atlas.h"

struct offers {
    size_t count;
    size_t *points;
    uint32_t *blocks;
    double *places;
};

static enum hslab_status list_offers(struct hslab_pool *pool, struct offers *offers,
                                     const struct hslab_atlas *atlas, const double *points,
                                     size_t dimensions, size_t n, struct hslab_error *err)
{
    struct hslab_atlas_search search;
    struct hslab_neighbour found;
    struct hslab_bounds box = {0};
    if (dimensions < 1 || dimensions > 3)
        return hslab_misuse(err, "points have 1 to 3 dimensions, not %zu", dimensions);
    for (size_t i = 0; i < n; i++) {
        const double *point = points + i * dimensions;
        memcpy(box.low, point, dimensions * sizeof *point);
        memcpy(box.high, point, dimensions * sizeof *point);
        for (hslab_atlas_search(&search, atlas, &box, 0); hslab_atlas_next(&search, &found);
             offers->count++) {
            const size_t k = offers->count;
            if (HSLAB_GROW(pool, offers->points, k, err) ||
                HSLAB_GROW(pool, offers->blocks, k, err) ||
                HSLAB_CHECK_POINTER(offers->places = hslab_grow(pool, offers->places, k,
                                                                dimensions * sizeof *point, err)))
                return HSLAB_FAILED;
            offers->points[k] = i;
            offers->blocks[k] = (uint32_t)found.block;
            for (size_t axis = 0; axis < dimensions; axis++)
                offers->places[k * dimensions + axis] =
                    point[axis] - found.image[axis] * atlas->period[axis];
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_routing_claim(struct hslab_routing *routing,
                                      const struct hslab_atlas *atlas, const double *points,
                                      size_t dimensions, size_t n, hslab_claim *claim,
                                      void *context, uint32_t *destinations,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_blocks *blocks = atlas->blocks;
    struct offers offers = {0};
    uint32_t *strengths = NULL;
    double *arrived = NULL;
    if (hslab_agree(blocks->world, list_offers(&local, &offers, atlas, points, dimensions, n, err),
                    err) ||
        hslab_routing_plan(routing, offers.blocks, offers.count, err) ||
        hslab_routing_send(routing, offers.places, dimensions * sizeof *points, err) ||
        hslab_routing_expect(routing, sizeof *strengths, err))
        return HSLAB_FAILED;
    const size_t most = hslab_routing_most_arrivals(routing);
    if (hslab_agree(blocks->world,
                    HSLAB_BULK(&local, arrived, most * dimensions, err) ||
                        HSLAB_BULK(&local, strengths, hslab_max(most, offers.count), err),
                    err))
        return HSLAB_FAILED;
    for (size_t b = blocks->local.begin; b < blocks->local.end; b++) {
        const size_t count = hslab_routing_arrivals(routing, b);
        if (!count)
            continue;
        hslab_routing_take(routing, b, arrived);
        claim(context, b, arrived, count, strengths);
        hslab_routing_answer(routing, b, strengths);
    }
    hslab_routing_reply(routing, strengths, NULL);
    for (size_t i = 0, k = 0; i < n; i++) {
        destinations[i] = (uint32_t)blocks->count;
        for (uint32_t best = 0; k < offers.count && offers.points[k] == i; k++)
            if (strengths[k] > best ||
                (best && strengths[k] == best && offers.blocks[k] < destinations[i])) {
                best = strengths[k];
                destinations[i] = offers.blocks[k];
            }
    }
    return hslab_routing_plan(routing, destinations, n, err);
}
