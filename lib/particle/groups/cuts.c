#include "particle/groups/cuts.h"

#include <math.h>
#include <stdlib.h>

/* Samples are cut only if the half of them that is nearest the plane spans this many reaches. */
#define LEAST_SPAN 2

/* A node of the tree, with what lies in it. */
struct region {
    size_t node;
    struct hslab_range boxes;
    double (*samples)[3];
    size_t count; /* of samples */
};

/*
 * Choose a plane with so many samples below it. Its axis is the one along which the samples around
 * it are sparsest, so that few points are near it. sorted has room for a coordinate of each sample.
 */
static struct hslab_space_cut choose_cut(const struct region *region, size_t below, double reach,
                                         double *sorted)
{
    const size_t n = region->count;
    const size_t first = below - hslab_min(n / 4, below);
    const size_t last = hslab_min(below + n / 4, n - 1);
    struct hslab_space_cut best = {.place = INFINITY};
    double widest = LEAST_SPAN * reach;
    for (size_t axis = 0; axis < 3; axis++) {
        for (size_t i = 0; i < n; i++)
            sorted[i] = region->samples[i][axis];
        qsort(sorted, n, sizeof *sorted, hslab_compare_doubles);
        if (sorted[last] - sorted[first] > widest) {
            widest = sorted[last] - sorted[first];
            best = (struct hslab_space_cut){.place = sorted[below], .axis = axis};
        }
    }
    return best;
}

/* Put the samples below a plane first, and return how many they are. */
static size_t partition_samples(const struct region *region, struct hslab_space_cut cut)
{
    size_t below = 0;
    for (size_t i = 0; i < region->count; i++) {
        if (region->samples[i][cut.axis] >= cut.place)
            continue;
        double displaced[3];
        memcpy(displaced, region->samples[below], sizeof displaced);
        memmove(region->samples[below], region->samples[i], sizeof displaced);
        memcpy(region->samples[i], displaced, sizeof displaced);
        below++;
    }
    return below;
}

static void cut_region(struct hslab_cuts *cuts, struct region region, double *scratch)
{
    const size_t first_leaf = (size_t)1 << cuts->depth;
    if (region.node >= first_leaf) {
        cuts->boxes[region.node - first_leaf] = (uint32_t)region.boxes.begin;
        return;
    }

    const size_t box_count = region.boxes.end - region.boxes.begin;
    const size_t lower_boxes = hslab_ceil_div(box_count, 2);
    struct hslab_space_cut cut = {.place = INFINITY};
    if (box_count > 1 && region.count > 1)
        cut = choose_cut(&region, region.count * lower_boxes / box_count, cuts->reach, scratch);
    cuts->nodes[region.node] = cut;

    const size_t below = partition_samples(&region, cut);
    const size_t middle = region.boxes.begin + lower_boxes;
    const struct region lower = {
        .node = 2 * region.node,
        .boxes = {.begin = region.boxes.begin, .end = middle},
        .samples = region.samples,
        .count = below,
    };
    const struct region upper = {
        .node = 2 * region.node + 1,
        .boxes = {.begin = middle, .end = region.boxes.end},
        .samples = region.samples + below,
        .count = region.count - below,
    };
    cut_region(cuts, lower, scratch);
    if (isfinite(cut.place))
        cut_region(cuts, upper, scratch);
}

enum hslab_status hslab_cut_space(struct hslab_pool *pool, struct hslab_cuts *cuts,
                                  double (*samples)[3], size_t n, size_t box_count, double reach,
                                  struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    *cuts = (struct hslab_cuts){.reach = reach};
    while (((size_t)1 << cuts->depth) < box_count)
        cuts->depth++;

    const size_t leaves = (size_t)1 << cuts->depth;
    double *scratch;
    if (HSLAB_NEW(pool, cuts->nodes, leaves, err) || HSLAB_NEW(pool, cuts->boxes, leaves, err) ||
        HSLAB_BULK(&local, scratch, n, err))
        return HSLAB_FAILED;
    const struct region all = {.node = 1, .boxes.end = box_count, .samples = samples, .count = n};
    cut_region(cuts, all, scratch);
    return HSLAB_OK;
}

/* List the boxes under a node that a point is near, and return how many there are. */
static size_t list_near(const struct hslab_cuts *cuts, size_t node, const double *x,
                        uint32_t *boxes)
{
    const size_t first_leaf = (size_t)1 << cuts->depth;
    if (node >= first_leaf) {
        boxes[0] = cuts->boxes[node - first_leaf];
        return 1;
    }

    const double height = x[cuts->nodes[node].axis] - cuts->nodes[node].place;
    size_t count = 0;
    if (height <= cuts->reach)
        count += list_near(cuts, 2 * node, x, boxes);
    if (height >= -cuts->reach)
        count += list_near(cuts, 2 * node + 1, x, boxes + count);
    return count;
}

size_t hslab_earlier_boxes_near(const struct hslab_cuts *cuts, const double *x, uint32_t *boxes)
{
    size_t count = 0;
    size_t node = 1;
    for (size_t level = 0; level < cuts->depth; level++) {
        const double height = x[cuts->nodes[node].axis] - cuts->nodes[node].place;
        if (height >= 0 && height <= cuts->reach)
            count += list_near(cuts, 2 * node, x, boxes + count);
        node = 2 * node + (height >= 0 ? 1 : 0);
    }
    return count;
}
