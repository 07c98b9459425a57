/* The tree is implicit: node i has children 2i + 1 and 2i + 2, which halve its run of leaves. */
#include "par/links.h"

#include <math.h>

#include "base/random.h"

static bool precedes(const struct hslab_link *p, const struct hslab_link *q, size_t axis)
{
    const double x = p->bounds.low[axis] + p->bounds.high[axis];
    const double y = q->bounds.low[axis] + q->bounds.high[axis];
    return x != y ? x < y : p->id < q->id;
}

/* Put the lower half of the leaves, by their centres, before the upper: Hoare's selection. */
static void halve(struct hslab_link *leaves, ptrdiff_t count, size_t axis)
{
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        const size_t place = hslab_random((uint64_t)low, (uint64_t)high) % (size_t)(high - low + 1);
        const struct hslab_link pivot = leaves[(size_t)low + place];
        ptrdiff_t i = low, j = high;
        for (; i <= j; i++, j--) {
            while (precedes(&leaves[i], &pivot, axis))
                i++;
            while (precedes(&pivot, &leaves[j], axis))
                j--;
            if (i > j)
                break;
            const struct hslab_link kept = leaves[i];
            leaves[i] = leaves[j];
            leaves[j] = kept;
        }
        low = j < count / 2 ? i : low;
        high = count / 2 < i ? j : high;
    }
}

static double least(double a, double b)
{
    return a < b ? a : b;
}

static void build(struct hslab_links *links, size_t node, size_t begin, size_t end)
{
    if (end - begin < 2)
        return;
    struct hslab_bounds *all = &links->nodes[node];
    size_t widest = 0;
    double widest_spread = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        double last_low = -INFINITY;
        all->low[axis] = INFINITY;
        all->high[axis] = -INFINITY;
        for (size_t i = begin; i < end; i++) {
            const struct hslab_bounds *leaf = &links->leaves[i].bounds;
            all->low[axis] = least(all->low[axis], leaf->low[axis]);
            all->high[axis] = -least(-all->high[axis], -leaf->high[axis]);
            last_low = -least(-last_low, -leaf->low[axis]);
        }
        if (last_low - all->low[axis] > widest_spread) {
            widest_spread = last_low - all->low[axis];
            widest = axis;
        }
    }
    halve(links->leaves + begin, (ptrdiff_t)(end - begin), widest);
    build(links, 2 * node + 1, begin, (begin + end) / 2);
    build(links, 2 * node + 2, (begin + end) / 2, end);
}

enum hslab_status hslab_links_create(struct hslab_pool *pool, struct hslab_links *links,
                                     struct hslab_link *leaves, size_t count,
                                     struct hslab_error *err)
{
    *links = (struct hslab_links){.leaves = leaves, .count = count};
    if (HSLAB_BULK(pool, links->nodes, 2 * count, err))
        return HSLAB_FAILED;
    build(links, 0, 0, count);
    return HSLAB_OK;
}

void hslab_links_search(struct hslab_link_search *search, const struct hslab_links *links,
                        const struct hslab_bounds *bounds)
{
    search->links = links;
    search->bounds = *bounds;
    search->stack[0] = (struct hslab_link_branch){0, 0, links->count};
    search->depth = links->count > 0;
}

static bool overlap(const struct hslab_bounds *a, const struct hslab_bounds *b)
{
    bool all = true;
    for (size_t axis = 0; axis < 3; axis++)
        all &= (a->low[axis] < b->high[axis]) & (b->low[axis] < a->high[axis]);
    return all;
}

bool hslab_links_next(struct hslab_link_search *search, size_t *id)
{
    const struct hslab_links *links = search->links;
    while (search->depth) {
        const struct hslab_link_branch at = search->stack[--search->depth];
        const size_t middle = (at.begin + at.end) / 2;
        if (at.end - at.begin == 1) {
            if (!overlap(&links->leaves[at.begin].bounds, &search->bounds))
                continue;
            *id = links->leaves[at.begin].id;
            return true;
        }
        if (overlap(&links->nodes[at.node], &search->bounds)) {
            search->stack[search->depth++] =
                (struct hslab_link_branch){2 * at.node + 2, middle, at.end};
            search->stack[search->depth++] =
                (struct hslab_link_branch){2 * at.node + 1, at.begin, middle};
        }
    }
    return false;
}
