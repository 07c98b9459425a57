#include "mesh/box.h"

#include <string.h>

#include "kernel/move.h"

size_t hslab_box_volume(const struct hslab_box *box)
{
    return hslab_saturating_product(
        hslab_saturating_product(hslab_box_extent(box, 0), hslab_box_extent(box, 1)),
        hslab_box_extent(box, 2));
}

struct hslab_box hslab_box_intersect(const struct hslab_box *a, const struct hslab_box *b)
{
    struct hslab_box both;
    for (size_t axis = 0; axis < 3; axis++) {
        both.low[axis] = a->low[axis] > b->low[axis] ? a->low[axis] : b->low[axis];
        both.high[axis] = a->high[axis] < b->high[axis] ? a->high[axis] : b->high[axis];
    }
    return both;
}

struct hslab_box hslab_box_enclose(const struct hslab_box *a, const struct hslab_box *b)
{
    struct hslab_box box;
    for (size_t axis = 0; axis < 3; axis++) {
        box.low[axis] = a->low[axis] < b->low[axis] ? a->low[axis] : b->low[axis];
        box.high[axis] = a->high[axis] > b->high[axis] ? a->high[axis] : b->high[axis];
    }
    return box;
}

struct hslab_box hslab_box_grow(const struct hslab_box *box, size_t width, size_t dimensions)
{
    struct hslab_box grown = *box;
    for (size_t axis = 0; axis < dimensions; axis++) {
        grown.low[axis] -= (int64_t)width;
        grown.high[axis] += (int64_t)width;
    }
    return grown;
}

struct hslab_patch hslab_patch_over(const void *data, const struct hslab_box *box,
                                    const size_t *axes, size_t size)
{
    struct hslab_patch patch = {.data = (char *)data, .box = *box, .size = size};
    for (size_t i = 3, stride = size; i--; stride *= hslab_box_extent(box, axes[i]))
        patch.stride[axes[i]] = (int64_t)stride;
    return patch;
}

void hslab_patch_copy(const struct hslab_patch *to, const struct hslab_patch *from,
                      const struct hslab_box *region, const size_t *axes)
{
    if (!hslab_box_volume(region))
        return;
    char *out = hslab_patch_at(to, region->low);
    const char *in = hslab_patch_at(from, region->low);
    for (int64_t plane = 0; plane < region->high[axes[0]] - region->low[axes[0]]; plane++)
        hslab_copy_strided(out + plane * to->stride[axes[0]], (size_t)to->stride[axes[1]],
                           in + plane * from->stride[axes[0]], (size_t)from->stride[axes[1]],
                           hslab_box_extent(region, axes[1]),
                           hslab_box_extent(region, axes[2]) * to->size);
}

void hslab_patch_set(const struct hslab_patch *patch, const struct hslab_box *region,
                     const size_t *axes, int value)
{
    int64_t cell[3] = {region->low[0], region->low[1], region->low[2]};
    for (bool more = hslab_box_volume(region); more; more = hslab_next_row(cell, region, axes))
        memset(hslab_patch_at(patch, cell), value, hslab_box_extent(region, axes[2]));
}
