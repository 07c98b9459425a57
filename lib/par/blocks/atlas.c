#include "par/blocks/atlas.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define MOST_PERIODS 64    /* that a margin, or all the boxes together, may span */
#define FARTHEST_IMAGE 1e9 /* in periods, so that an image fits an int */
#define IMAGE_SLACK 1e-6   /* in periods: widens the range of images, to allow for rounding */

/* A box with a NaN in it counts as empty too. */
static bool is_empty(const struct hslab_bounds *box)
{
    return !(box->low[0] <= box->high[0] && box->low[1] <= box->high[1] &&
             box->low[2] <= box->high[2]);
}

/* Set atlas->all along one axis from count leaves, and check it against the period of that axis. */
static enum hslab_status measure_axis(struct hslab_atlas *atlas, size_t axis,
                                      const struct hslab_link *leaves, size_t count,
                                      struct hslab_error *err)
{
    double low = INFINITY;
    double high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        low = fmin(low, leaves[i].bounds.low[axis]);
        high = fmax(high, leaves[i].bounds.high[axis]);
    }
    atlas->all.low[axis] = low;
    atlas->all.high[axis] = high;
    if (count > 0 && !isfinite(high - low))
        return hslab_misuse(err, "a block's box is not finite");

    const double period = atlas->period[axis];
    if (period == 0)
        return HSLAB_OK;
    if (!isfinite(period) || period < 0 || high - low > MOST_PERIODS * period)
        return hslab_misuse(err, "a period of %g does not suit boxes from %g to %g", period, low,
                            high);
    return HSLAB_OK;
}

/* Fill in the rest of an atlas whose blocks, boxes and periods are set. */
static enum hslab_status build_tree(struct hslab_pool *pool, struct hslab_atlas *atlas,
                                    struct hslab_error *err)
{
    struct hslab_link *leaves;
    if (HSLAB_BULK(pool, leaves, atlas->blocks->count, err))
        return HSLAB_FAILED;
    size_t count = 0;
    for (size_t block = 0; block < atlas->blocks->count; block++) {
        if (!is_empty(&atlas->boxes[block]))
            leaves[count++] = (struct hslab_link){.bounds = atlas->boxes[block], .id = block};
    }

    for (size_t axis = 0; axis < 3; axis++) {
        if (measure_axis(atlas, axis, leaves, count, err))
            return HSLAB_FAILED;
    }
    return hslab_links_create(pool, &atlas->links, leaves, count, err);
}

enum hslab_status hslab_atlas_create(struct hslab_pool *pool, struct hslab_atlas **atlas,
                                     const struct hslab_blocks *blocks,
                                     const struct hslab_bounds *boxes, const double *period,
                                     struct hslab_error *err)
{
    const struct hslab_span mine = {
        .data = (void *)boxes,
        .bytes = hslab_blocks_held(blocks) * sizeof *boxes,
    };
    struct hslab_span all;
    if (hslab_all_gather(pool, blocks->world, mine, &all, err))
        return HSLAB_FAILED;

    enum hslab_status status = HSLAB_NEW(pool, *atlas, 1, err);
    if (hslab_agree(blocks->world, status, err))
        return HSLAB_FAILED;
    **atlas = (struct hslab_atlas){.blocks = blocks, .boxes = all.data};
    if (period)
        memcpy((*atlas)->period, period, sizeof(*atlas)->period);

    status = build_tree(pool, *atlas, err);
    return hslab_agree(blocks->world, status, err);
}

/*
 * Start to search the tree for the current image. Moving the box one way is the same as moving the
 * blocks the other. The box is widened by more than any rounding, so that is_near() alone decides.
 */
static void start_image(struct hslab_atlas_search *search)
{
    const struct hslab_bounds *box = &search->box;
    struct hslab_bounds wanted;
    for (size_t axis = 0; axis < 3; axis++) {
        const double shift = search->image[axis] * search->atlas->period[axis];
        const double scale =
            fabs(box->low[axis]) + fabs(box->high[axis]) + fabs(shift) + search->margin;
        const double reach = search->margin + 8 * DBL_EPSILON * scale + DBL_MIN;
        wanted.low[axis] = box->low[axis] - shift - reach;
        wanted.high[axis] = box->high[axis] - shift + reach;
    }
    hslab_links_search(&search->links, &search->atlas->links, &wanted);
}

/* Set the first and last images that could be near the box. Returns false if none could. */
static bool find_image_range(struct hslab_atlas_search *search)
{
    const struct hslab_atlas *atlas = search->atlas;
    const struct hslab_bounds *box = &search->box;
    if (atlas->links.count == 0 || is_empty(box))
        return false;

    for (size_t axis = 0; axis < 3; axis++) {
        const double period = atlas->period[axis];
        double first = 0;
        double last = 0;
        if (period > 0) {
            const double least_shift = box->low[axis] - search->margin - atlas->all.high[axis];
            const double most_shift = box->high[axis] + search->margin - atlas->all.low[axis];
            first = ceil(least_shift / period - IMAGE_SLACK);
            last = floor(most_shift / period + IMAGE_SLACK);
        }
        const bool has_images = first <= last && fabs(first) < FARTHEST_IMAGE;
        if (!has_images)
            return false;
        search->first[axis] = (int)first;
        search->last[axis] = (int)last;
    }
    return true;
}

void hslab_atlas_search(struct hslab_atlas_search *search, const struct hslab_atlas *atlas,
                        const struct hslab_bounds *box, double margin)
{
    search->atlas = atlas;
    search->box = *box;
    search->margin = margin;
    if (find_image_range(search)) {
        memcpy(search->image, search->first, sizeof search->image);
        start_image(search);
        return;
    }

    /* Leave a search that has finished: it is at its last image, with no branch of the tree left.
     */
    memset(search->image, 0, sizeof search->image);
    memset(search->last, 0, sizeof search->last);
    search->links.links = &atlas->links;
    search->links.depth = 0;
}

/*
 * Whether the current image of another box is within the margin of the search's box. Swapping the
 * boxes and negating the image gives the same two gaps, bit for bit, so nearness is mutual.
 */
static bool is_near(const struct hslab_atlas_search *search, const struct hslab_bounds *other)
{
    for (size_t axis = 0; axis < 3; axis++) {
        const double shift = search->image[axis] * search->atlas->period[axis];
        const double gap_above = other->low[axis] - search->box.high[axis] + shift;
        const double gap_below = search->box.low[axis] - other->high[axis] - shift;
        const bool near = gap_above <= search->margin && gap_below <= search->margin;
        if (!near)
            return false;
    }
    return true;
}

/* Step to the next image, with axis 0 changing fastest. Returns false if this was the last. */
static bool next_image(struct hslab_atlas_search *search)
{
    size_t axis = 0;
    while (axis < 3 && search->image[axis] == search->last[axis])
        axis++;
    if (axis == 3)
        return false;

    search->image[axis]++;
    for (size_t faster = 0; faster < axis; faster++)
        search->image[faster] = search->first[faster];
    return true;
}

bool hslab_atlas_next(struct hslab_atlas_search *search, struct hslab_neighbour *found)
{
    for (;;) {
        while (hslab_links_next(&search->links, &found->block)) {
            if (is_near(search, &search->atlas->boxes[found->block])) {
                memcpy(found->image, search->image, sizeof found->image);
                return true;
            }
        }
        if (!next_image(search))
            return false;
        start_image(search);
    }
}

/* For qsort(): by block, and then by image. */
static int compare_neighbours(const void *a, const void *b)
{
    const struct hslab_neighbour *first = a;
    const struct hslab_neighbour *second = b;
    if (first->block != second->block)
        return first->block < second->block ? -1 : 1;
    for (size_t axis = 0; axis < 3; axis++) {
        if (first->image[axis] != second->image[axis])
            return first->image[axis] - second->image[axis];
    }
    return 0;
}

/* List the neighbours of a block. The block itself is left out, but its other images are not. */
static enum hslab_status list_neighbours(struct hslab_pool *pool, struct hslab_neighbours *list,
                                         const struct hslab_atlas *atlas, size_t block,
                                         double margin, struct hslab_error *err)
{
    struct hslab_atlas_search search;
    struct hslab_neighbour found;
    hslab_atlas_search(&search, atlas, &atlas->boxes[block], margin);
    while (hslab_atlas_next(&search, &found)) {
        const bool moved = found.image[0] != 0 || found.image[1] != 0 || found.image[2] != 0;
        if (found.block == block && !moved)
            continue;
        if (HSLAB_GROW(pool, list->items, list->count, err))
            return HSLAB_FAILED;
        list->items[list->count++] = found;
    }
    if (list->count > 0)
        qsort(list->items, list->count, sizeof *list->items, compare_neighbours);
    return HSLAB_OK;
}

static bool is_valid_margin(const struct hslab_atlas *atlas, double margin)
{
    if (!isfinite(margin) || margin < 0)
        return false;
    for (size_t axis = 0; axis < 3; axis++) {
        if (atlas->period[axis] > 0 && margin > MOST_PERIODS * atlas->period[axis])
            return false;
    }
    return true;
}

enum hslab_status hslab_atlas_link(struct hslab_pool *pool, const struct hslab_atlas *atlas,
                                   double margin, struct hslab_neighbours **links,
                                   struct hslab_error *err)
{
    if (!is_valid_margin(atlas, margin))
        return hslab_misuse(err, "a margin of %g is negative, or spans too many periods", margin);

    const struct hslab_blocks *blocks = atlas->blocks;
    const size_t held = hslab_blocks_held(blocks);
    if (HSLAB_NEW(pool, *links, held, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < held; i++) {
        if (list_neighbours(pool, &(*links)[i], atlas, blocks->local.begin + i, margin, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
