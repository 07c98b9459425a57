/*
 * The tree is implicit: node 0 is the root, and node i has the children 2i + 1 and 2i + 2. Each
 * node stands for a run of leaves, which its children divide in half. A run of one leaf needs no
 * node.
 */
#include "par/links.h"

#include <math.h>

#include "base/random.h"

/* The order of leaves along an axis: by centre, and then by id. */
static bool precedes(const struct hslab_link *a, const struct hslab_link *b, size_t axis)
{
    const double twice_centre_a = a->bounds.low[axis] + a->bounds.high[axis];
    const double twice_centre_b = b->bounds.low[axis] + b->bounds.high[axis];
    if (twice_centre_a != twice_centre_b)
        return twice_centre_a < twice_centre_b;
    return a->id < b->id;
}

/* Put the lower half of the leaves along an axis before the upper half, by Hoare's quickselect. */
static void split_at_median(struct hslab_link *leaves, ptrdiff_t count, size_t axis)
{
    const ptrdiff_t middle = count / 2;
    ptrdiff_t low = 0;
    ptrdiff_t high = count - 1;
    while (low < high) {
        const size_t pick = hslab_random((uint64_t)low, (uint64_t)high) % (size_t)(high - low + 1);
        const struct hslab_link pivot = leaves[(size_t)low + pick];

        /* Swap leaves until none up to j follows the pivot, and none from i on precedes it. */
        ptrdiff_t i = low;
        ptrdiff_t j = high;
        while (i <= j) {
            while (precedes(&leaves[i], &pivot, axis))
                i++;
            while (precedes(&pivot, &leaves[j], axis))
                j--;
            if (i > j)
                break;
            const struct hslab_link swapped = leaves[i];
            leaves[i] = leaves[j];
            leaves[j] = swapped;
            i++;
            j--;
        }

        /* Go on with the part that has the middle in it. */
        if (j < middle)
            low = i;
        if (middle < i)
            high = j;
    }
}

/* Unlike fmin() and fmax(), these two compile to one instruction. */
static double smaller(double a, double b)
{
    return a < b ? a : b;
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

/* Build a node, and all those under it, over the leaves [begin, end). */
static void build_node(struct hslab_links *links, size_t node, size_t begin, size_t end)
{
    if (end - begin < 2)
        return;

    /* Find the box around the leaves, and the axis along which their low ends are most spread. */
    struct hslab_bounds *box = &links->nodes[node];
    size_t widest_axis = 0;
    double widest_spread = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        double low = INFINITY;
        double high = -INFINITY;
        double highest_low = -INFINITY;
        for (size_t i = begin; i < end; i++) {
            const struct hslab_bounds *leaf = &links->leaves[i].bounds;
            low = smaller(low, leaf->low[axis]);
            high = larger(high, leaf->high[axis]);
            highest_low = larger(highest_low, leaf->low[axis]);
        }
        box->low[axis] = low;
        box->high[axis] = high;
        if (highest_low - low > widest_spread) {
            widest_spread = highest_low - low;
            widest_axis = axis;
        }
    }

    const size_t middle = (begin + end) / 2;
    split_at_median(links->leaves + begin, (ptrdiff_t)(end - begin), widest_axis);
    build_node(links, 2 * node + 1, begin, middle);
    build_node(links, 2 * node + 2, middle, end);
}

enum hslab_status hslab_links_create(struct hslab_pool *pool, struct hslab_links *links,
                                     struct hslab_link *leaves, size_t count,
                                     struct hslab_error *err)
{
    *links = (struct hslab_links){.leaves = leaves, .count = count};
    if (HSLAB_BULK(pool, links->nodes, 2 * count, err))
        return HSLAB_FAILED;
    build_node(links, 0, 0, count);
    return HSLAB_OK;
}

static void push_branch(struct hslab_link_search *search, size_t node, size_t begin, size_t end)
{
    search->stack[search->depth++] =
        (struct hslab_link_branch){.node = node, .begin = begin, .end = end};
}

void hslab_links_search(struct hslab_link_search *search, const struct hslab_links *links,
                        const struct hslab_bounds *bounds)
{
    search->links = links;
    search->bounds = *bounds;
    search->depth = 0;
    if (links->count > 0)
        push_branch(search, 0, 0, links->count);
}

/* This is hot and its outcome is unpredictable, so it uses & and does not branch. */
static bool overlap(const struct hslab_bounds *a, const struct hslab_bounds *b)
{
    bool on_every_axis = true;
    for (size_t axis = 0; axis < 3; axis++)
        on_every_axis &= (a->low[axis] < b->high[axis]) & (b->low[axis] < a->high[axis]);
    return on_every_axis;
}

bool hslab_links_next(struct hslab_link_search *search, size_t *id)
{
    const struct hslab_links *links = search->links;
    while (search->depth > 0) {
        search->depth--;
        const struct hslab_link_branch branch = search->stack[search->depth];
        if (branch.end - branch.begin == 1) {
            const struct hslab_link *leaf = &links->leaves[branch.begin];
            if (overlap(&leaf->bounds, &search->bounds)) {
                *id = leaf->id;
                return true;
            }
        } else if (overlap(&links->nodes[branch.node], &search->bounds)) {
            /* The lower half goes on the stack last, so that it is searched first. */
            const size_t middle = (branch.begin + branch.end) / 2;
            push_branch(search, 2 * branch.node + 2, middle, branch.end);
            push_branch(search, 2 * branch.node + 1, branch.begin, middle);
        }
    }
    return false;
}
