#include "mesh/box.h"

#include <string.h>

#include "kernel/move.h"

size_t hslab_box_volume(const struct hslab_box *box)
{
    const size_t area =
        hslab_saturating_product(hslab_box_extent(box, 0), hslab_box_extent(box, 1));
    return hslab_saturating_product(area, hslab_box_extent(box, 2));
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

size_t hslab_box_tile_count(const struct hslab_box *box, const size_t *shape)
{
    size_t count = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        const size_t along = hslab_ceil_div(hslab_box_extent(box, axis), shape[axis]);
        count = hslab_saturating_product(count, along);
    }
    return count;
}

struct hslab_box hslab_box_tile(const struct hslab_box *box, const size_t *shape, size_t number)
{
    struct hslab_box tile;
    for (int axis = 2; axis >= 0; axis--) {
        const size_t along = hslab_ceil_div(hslab_box_extent(box, (size_t)axis), shape[axis]);
        HSLAB_ASSUME(along > 0);
        tile.low[axis] = box->low[axis] + (int64_t)(number % along * shape[axis]);
        tile.high[axis] = tile.low[axis] + (int64_t)shape[axis];
        number /= along;
    }
    return hslab_box_intersect(&tile, box);
}

struct hslab_patch hslab_patch_over(const void *data, const struct hslab_box *box,
                                    const size_t *axes, size_t size)
{
    const size_t row_bytes = size * hslab_box_extent(box, axes[2]);
    const size_t plane_bytes = row_bytes * hslab_box_extent(box, axes[1]);
    struct hslab_patch patch = {.data = (char *)data, .box = *box, .size = size};
    patch.stride[axes[2]] = (int64_t)size;
    patch.stride[axes[1]] = (int64_t)row_bytes;
    patch.stride[axes[0]] = (int64_t)plane_bytes;
    return patch;
}

enum hslab_status hslab_patch_reserve(struct hslab_pool *pool, struct hslab_patch *patch,
                                      struct hslab_buffer *buffer, const struct hslab_box *box,
                                      const size_t *axes, size_t size, struct hslab_error *err)
{
    const size_t bytes = hslab_saturating_product(hslab_box_volume(box), size);
    if (hslab_reserve(pool, buffer, bytes, err))
        return HSLAB_FAILED;
    *patch = hslab_patch_over(buffer->data, box, axes, size);
    return HSLAB_OK;
}

void hslab_patch_copy(const struct hslab_patch *to, const struct hslab_patch *from,
                      const struct hslab_box *region, const size_t *axes)
{
    if (hslab_box_volume(region) == 0)
        return;
    const int64_t planes = region->high[axes[0]] - region->low[axes[0]];
    const size_t rows = hslab_box_extent(region, axes[1]);
    const size_t row_bytes = hslab_box_extent(region, axes[2]) * to->size;
    char *out = hslab_patch_at(to, region->low);
    const char *in = hslab_patch_at(from, region->low);

    for (int64_t plane = 0; plane < planes; plane++)
        hslab_copy_strided(out + plane * to->stride[axes[0]], (size_t)to->stride[axes[1]],
                           in + plane * from->stride[axes[0]], (size_t)from->stride[axes[1]], rows,
                           row_bytes);
}

void hslab_patch_set(const struct hslab_patch *patch, const struct hslab_box *region,
                     const size_t *axes, int value)
{
    if (hslab_box_volume(region) == 0)
        return;
    int64_t cell[3] = {region->low[0], region->low[1], region->low[2]};
    do {
        memset(hslab_patch_at(patch, cell), value, hslab_box_extent(region, axes[2]));
    } while (hslab_next_row(cell, region, axes));
}
