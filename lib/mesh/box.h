/* Boxes of cells, and values laid out over them. There are three axes; unused ones are [0, 1). */
#pragma once

#include "base/size.h"

/* The cells with low <= index < high. */
struct hslab_box {
    int64_t low[3], high[3];
};

static inline int64_t hslab_floor_div(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

static inline size_t hslab_box_extent(const struct hslab_box *box, size_t axis)
{
    return box->high[axis] > box->low[axis] ? (size_t)(box->high[axis] - box->low[axis]) : 0;
}

/* Saturates, like hslab_saturating_product(). */
size_t hslab_box_volume(const struct hslab_box *box);

struct hslab_box hslab_box_intersect(const struct hslab_box *a, const struct hslab_box *b);

/* The smallest box around two that are not empty. */
struct hslab_box hslab_box_enclose(const struct hslab_box *a, const struct hslab_box *b);

/* The box with width more cells at each end of its first dimensions axes. */
struct hslab_box hslab_box_grow(const struct hslab_box *box, size_t width, size_t dimensions);

/* Values of size bytes over a box. Strides are in bytes, so no order of axes needs transposing. */
struct hslab_patch {
    char *data; /* of the cell box.low */
    struct hslab_box box;
    int64_t stride[3];
    size_t size;
    bool mapped; /* it lies in a file's mapping, and so lasts */
};

/* A patch over contiguous data. axes lists the axes from the slowest to the fastest. */
struct hslab_patch hslab_patch_over(const void *data, const struct hslab_box *box,
                                    const size_t *axes, size_t size);

static inline char *hslab_patch_at(const struct hslab_patch *patch, const int64_t *cell)
{
    return patch->data + (cell[0] - patch->box.low[0]) * patch->stride[0] +
           (cell[1] - patch->box.low[1]) * patch->stride[1] +
           (cell[2] - patch->box.low[2]) * patch->stride[2];
}

/* The same values, standing for cells that lie further along an axis. */
static inline void hslab_patch_shift(struct hslab_patch *patch, size_t axis, int64_t cells)
{
    patch->box.low[axis] += cells;
    patch->box.high[axis] += cells;
}

/* Copy the cells of region, which both patches cover. Both are contiguous along axes[2]. */
void hslab_patch_copy(const struct hslab_patch *to, const struct hslab_patch *from,
                      const struct hslab_box *region, const size_t *axes);

/* Set the cells of region to value, in a patch of bytes that is contiguous along axes[2]. */
void hslab_patch_set(const struct hslab_patch *patch, const struct hslab_box *region,
                     const size_t *axes, int value);

/*
 * Step cell, which starts at box->low, to the start of the next row along axes[2], if there is one.
 */
static inline bool hslab_next_row(int64_t *cell, const struct hslab_box *box, const size_t *axes)
{
    if (++cell[axes[1]] < box->high[axes[1]])
        return true;
    cell[axes[1]] = box->low[axes[1]];
    return ++cell[axes[0]] < box->high[axes[0]];
}
