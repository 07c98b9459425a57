#include "par/blocks/atlas.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define FARTHEST_IMAGE 1e9
#define MOST_PERIODS 64 /* in a margin, or across the boxes */

static bool is_empty(const struct hslab_bounds *box)
{
    return !(box->low[0] <= box->high[0] && box->low[1] <= box->high[1] &&
             box->low[2] <= box->high[2]);
}

static enum hslab_status build(struct hslab_pool *pool, struct hslab_atlas *atlas,
                               const double *period, struct hslab_error *err)
{
    struct hslab_link *leaves;
    size_t count = 0;
    if (HSLAB_BULK(pool, leaves, atlas->blocks->count, err))
        return HSLAB_FAILED;
    for (size_t b = 0; b < atlas->blocks->count; b++)
        if (!is_empty(&atlas->boxes[b]))
            leaves[count++] = (struct hslab_link){atlas->boxes[b], b};
    for (size_t axis = 0; axis < 3; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t i = 0; i < count; i++) {
            low = fmin(low, leaves[i].bounds.low[axis]);
            high = fmax(high, leaves[i].bounds.high[axis]);
        }
        atlas->all.low[axis] = low;
        atlas->all.high[axis] = high;
        const double length = atlas->period[axis] = period ? period[axis] : 0;
        if (count && !isfinite(high - low))
            return hslab_misuse(err, "a block's box is not finite");
        if (length != 0 && !(length > 0 && isfinite(length) && high - low <= MOST_PERIODS * length))
            return hslab_misuse(err, "a period of %g does not suit boxes from %g to %g", length,
                                low, high);
    }
    return hslab_links_create(pool, &atlas->links, leaves, count, err);
}

enum hslab_status hslab_atlas_create(struct hslab_pool *pool, struct hslab_atlas **atlas,
                                     const struct hslab_blocks *blocks,
                                     const struct hslab_bounds *boxes, const double *period,
                                     struct hslab_error *err)
{
    const struct hslab_span mine = {(void *)boxes, hslab_blocks_held(blocks) * sizeof *boxes};
    struct hslab_span all;
    if (hslab_all_gather(pool, blocks->world, mine, &all, err) ||
        hslab_agree(blocks->world, HSLAB_NEW(pool, *atlas, 1, err), err))
        return HSLAB_FAILED;
    **atlas = (struct hslab_atlas){blocks, all.data};
    return hslab_agree(blocks->world, build(pool, *atlas, period, err), err);
}

/* The tree is asked for a little too much, so that is_near() alone decides. */
static void search_image(struct hslab_atlas_search *s)
{
    struct hslab_bounds wanted;
    for (size_t axis = 0; axis < 3; axis++) {
        const double shift = s->image[axis] * s->atlas->period[axis];
        const double size =
            fabs(s->box.low[axis]) + fabs(s->box.high[axis]) + fabs(shift) + s->margin;
        const double reach = s->margin + 8 * DBL_EPSILON * size + DBL_MIN;
        wanted.low[axis] = s->box.low[axis] - shift - reach;
        wanted.high[axis] = s->box.high[axis] - shift + reach;
    }
    hslab_links_search(&s->links, &s->atlas->links, &wanted);
}

void hslab_atlas_search(struct hslab_atlas_search *search, const struct hslab_atlas *atlas,
                        const struct hslab_bounds *box, double margin)
{
    bool any = atlas->links.count && !is_empty(box);
    search->atlas = atlas;
    search->box = *box;
    search->margin = margin;
    for (size_t axis = 0; axis < 3; axis++) {
        const double period = atlas->period[axis], slack = 1e-6;
        const double first =
            period > 0 ? ceil((box->low[axis] - margin - atlas->all.high[axis]) / period - slack)
                       : 0;
        const double last =
            period > 0 ? floor((box->high[axis] + margin - atlas->all.low[axis]) / period + slack)
                       : 0;
        any = any && first <= last && fabs(first) < FARTHEST_IMAGE;
        search->image[axis] = search->first[axis] = any ? (int)first : 0;
        search->last[axis] = any ? (int)last : 0;
    }
    search_image(search);
    if (!any) {
        memcpy(search->image, search->last, sizeof search->image);
        search->links.depth = 0;
    }
}

/* Swapping the boxes and negating the image gives the same sums, so nearness is mutual. */
static bool is_near(const struct hslab_atlas_search *s, const struct hslab_bounds *other)
{
    bool near = true;
    for (size_t axis = 0; axis < 3; axis++) {
        const double shift = s->image[axis] * s->atlas->period[axis];
        near &= other->low[axis] - s->box.high[axis] + shift <= s->margin &&
                s->box.low[axis] - other->high[axis] - shift <= s->margin;
    }
    return near;
}

bool hslab_atlas_next(struct hslab_atlas_search *search, struct hslab_neighbour *found)
{
    for (;; search_image(search)) {
        while (hslab_links_next(&search->links, &found->block))
            if (is_near(search, &search->atlas->boxes[found->block])) {
                memcpy(found->image, search->image, sizeof found->image);
                return true;
            }
        size_t axis = 0;
        while (axis < 3 && search->image[axis] == search->last[axis])
            axis++;
        if (axis == 3)
            return false;
        search->image[axis]++;
        memcpy(search->image, search->first, axis * sizeof *search->image);
    }
}

static int by_block(const void *a, const void *b)
{
    const struct hslab_neighbour *p = a, *q = b;
    int order = (p->block > q->block) - (p->block < q->block);
    for (size_t axis = 0; !order && axis < 3; axis++)
        order = p->image[axis] - q->image[axis];
    return order;
}

enum hslab_status hslab_atlas_link(struct hslab_pool *pool, const struct hslab_atlas *atlas,
                                   double margin, struct hslab_neighbours **links,
                                   struct hslab_error *err)
{
    const struct hslab_blocks *blocks = atlas->blocks;
    struct hslab_atlas_search search;
    struct hslab_neighbour found;
    for (size_t axis = 0; axis < 3; axis++)
        if (!(margin >= 0 && isfinite(margin)) ||
            (atlas->period[axis] > 0 && margin > MOST_PERIODS * atlas->period[axis]))
            return hslab_misuse(err, "a margin of %g is negative, or spans too many periods",
                                margin);
    if (HSLAB_NEW(pool, *links, hslab_blocks_held(blocks), err))
        return HSLAB_FAILED;
    for (size_t b = blocks->local.begin; b < blocks->local.end; b++) {
        struct hslab_neighbours *list = &(*links)[b - blocks->local.begin];
        for (hslab_atlas_search(&search, atlas, &atlas->boxes[b], margin);
             hslab_atlas_next(&search, &found);) {
            if (found.block == b && !found.image[0] && !found.image[1] && !found.image[2])
                continue;
            if (HSLAB_GROW(pool, list->items, list->count, err))
                return HSLAB_FAILED;
            list->items[list->count++] = found;
        }
        if (list->count)
            qsort(list->items, list->count, sizeof *list->items, by_block);
    }
    return HSLAB_OK;
}
