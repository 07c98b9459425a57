/*
 * Boxes of cells, and patches, which are values laid out over a box.
 *
 * There are always three axes, x, y and z; an axis that a mesh does not use runs over [0, 1). An
 * argument called axes lists them from the slowest in memory to the fastest, so C order is
 * {0, 1, 2}. A row is a line of cells along the fastest axis.
 */
#pragma once

#include "base/pool.h"
#include "base/size.h"

/* The cells with low <= index < high along each axis. */
struct hslab_box {
    int64_t low[3], high[3];
};

/* a / b rounded down, also where a is negative. b is positive. */
static inline int64_t hslab_floor_div(int64_t a, int64_t b)
{
    return a % b < 0 ? a / b - 1 : a / b;
}

/* Set axes to C order. Unused axes come first, so that the fastest axis is always a real one. */
static inline void hslab_c_order(size_t *axes, size_t dimensions)
{
    for (size_t i = 0; i < 3; i++)
        axes[i] = (i + dimensions) % 3;
}

/* The number of cells along an axis. */
static inline size_t hslab_box_extent(const struct hslab_box *box, size_t axis)
{
    return box->high[axis] > box->low[axis] ? (size_t)(box->high[axis] - box->low[axis]) : 0;
}

/* The number of cells. It saturates, like hslab_saturating_product(). */
size_t hslab_box_volume(const struct hslab_box *box);

/* The cells that two boxes have in common, which may be none. */
struct hslab_box hslab_box_intersect(const struct hslab_box *a, const struct hslab_box *b);

/* The smallest box around two boxes that are not empty. */
struct hslab_box hslab_box_enclose(const struct hslab_box *a, const struct hslab_box *b);

/* The box with width more cells at both ends of each of its first `dimensions` axes. */
struct hslab_box hslab_box_grow(const struct hslab_box *box, size_t width, size_t dimensions);

/* How many tiles of shape[0] x shape[1] x shape[2] cells it takes to cover a box. It saturates. */
size_t hslab_box_tile_count(const struct hslab_box *box, const size_t *shape);

/* One of those tiles, which are numbered in C order. Tiles at the upper ends are cut short. */
struct hslab_box hslab_box_tile(const struct hslab_box *box, const size_t *shape, size_t number);

/*
 * Step cell to the start of the next row of a box, and return false if there is none. To visit all
 * the rows of a box that is not empty, start with cell at box->low.
 */
static inline bool hslab_next_row(int64_t *cell, const struct hslab_box *box, const size_t *axes)
{
    cell[axes[1]]++;
    if (cell[axes[1]] < box->high[axes[1]])
        return true;
    cell[axes[1]] = box->low[axes[1]];
    cell[axes[0]]++;
    return cell[axes[0]] < box->high[axes[0]];
}

/* One value for each cell of a box. A patch does not own its memory. */
struct hslab_patch {
    char *data; /* the value of the cell box.low */
    struct hslab_box box;
    int64_t stride[3]; /* bytes from a cell to the next along x, y and z */
    size_t size;       /* bytes in a value */
    bool mapped;       /* data lies in a file's mapping, and so stays valid */
};

/* Lay a patch over contiguous values of size bytes each. */
struct hslab_patch hslab_patch_over(const void *data, const struct hslab_box *box,
                                    const size_t *axes, size_t size);

/*
 * Make a buffer large enough for a box, and lay a patch over it. The values are undefined. The
 * patch is valid until the buffer is next reserved.
 */
HSLAB_NODISCARD enum hslab_status hslab_patch_reserve(
    struct hslab_pool *pool, struct hslab_patch *patch, struct hslab_buffer *buffer,
    const struct hslab_box *box, const size_t *axes, size_t size, struct hslab_error *err);

/* The address of a cell's value. */
static inline char *hslab_patch_at(const struct hslab_patch *patch, const int64_t *cell)
{
    return patch->data + (cell[0] - patch->box.low[0]) * patch->stride[0] +
           (cell[1] - patch->box.low[1]) * patch->stride[1] +
           (cell[2] - patch->box.low[2]) * patch->stride[2];
}

/* Make the same values stand for cells that lie further along an axis. */
static inline void hslab_patch_shift(struct hslab_patch *patch, size_t axis, int64_t cells)
{
    patch->box.low[axis] += cells;
    patch->box.high[axis] += cells;
}

/* Copy the cells of region, which both patches cover. The rows of both are contiguous. */
void hslab_patch_copy(const struct hslab_patch *to, const struct hslab_patch *from,
                      const struct hslab_box *region, const size_t *axes);

/* Set the cells of region to value, in a patch of bytes whose rows are contiguous. */
void hslab_patch_set(const struct hslab_patch *patch, const struct hslab_box *region,
                     const size_t *axes, int value);
