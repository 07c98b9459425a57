#include "io/stored/strided.h"

#include "kernel/move.h"

size_t hslab_slab_size(const struct hslab_hyperslab *slab, size_t rank)
{
    size_t size = 1;
    for (size_t axis = 0; axis < rank; axis++)
        size = hslab_saturating_product(size, slab->count[axis]);
    return size;
}

struct hslab_hyperslab hslab_whole_slab(size_t rank, const size_t *shape)
{
    struct hslab_hyperslab slab = {0};
    for (size_t axis = 0; axis < rank; axis++) {
        slab.step[axis] = 1;
        slab.count[axis] = shape[axis];
    }
    return slab;
}

struct hslab_strided hslab_find_slab(const void *array, size_t rank, const size_t *shape,
                                     size_t item_size, const struct hslab_hyperslab *slab)
{
    struct hslab_strided box = {.first = (char *)array};
    size_t stride = item_size;
    for (size_t axis = rank; axis-- > 0;) {
        box.first += slab->start[axis] * stride;
        box.strides[axis] = slab->step[axis] * stride;
        stride *= shape[axis];
    }
    return box;
}

struct hslab_strided hslab_find_whole(const void *array, size_t rank, const size_t *shape,
                                      size_t item_size)
{
    const struct hslab_hyperslab whole = hslab_whole_slab(rank, shape);
    return hslab_find_slab(array, rank, shape, item_size, &whole);
}

bool hslab_is_gapless(const struct hslab_strided *box, size_t rank, const size_t *count,
                      size_t item_size)
{
    size_t stride = item_size;
    for (size_t axis = rank; axis-- > 0;) {
        if (count[axis] > 1 && box->strides[axis] != stride)
            return false;
        stride *= count[axis];
    }
    return true;
}

/* The arguments of hslab_copy_box(). */
struct copy {
    const size_t *to_strides, *from_strides, *count;
    size_t rank, width;
};

static void copy_axis(const struct copy *copy, size_t axis, char *to, const char *from)
{
    const size_t to_stride = copy->to_strides[axis];
    const size_t from_stride = copy->from_strides[axis];
    if (axis + 1 == copy->rank) {
        hslab_copy_strided(to, to_stride, from, from_stride, copy->count[axis], copy->width);
        return;
    }
    for (size_t i = 0; i < copy->count[axis]; i++)
        copy_axis(copy, axis + 1, to + i * to_stride, from + i * from_stride);
}

void hslab_copy_box(const struct hslab_strided *to, const struct hslab_strided *from, size_t rank,
                    const size_t *count, size_t width)
{
    /* While the last axis has no gaps on either side, its items are copied as one. */
    for (; rank > 0; rank--) {
        const size_t last = rank - 1;
        if (count[last] != 1 && (to->strides[last] != width || from->strides[last] != width))
            break;
        width *= count[last];
    }
    if (rank == 0) {
        memcpy(to->first, from->first, width);
        return;
    }
    const struct copy copy = {.to_strides = to->strides,
                              .from_strides = from->strides,
                              .count = count,
                              .rank = rank,
                              .width = width};
    copy_axis(&copy, 0, to->first, from->first);
}

static void swap_bytes(char *a, char *b, size_t bytes)
{
    char saved[256];
    for (size_t done = 0; done < bytes; done += sizeof saved) {
        const size_t n = hslab_min(bytes - done, sizeof saved);
        memcpy(saved, a + done, n);
        memcpy(a + done, b + done, n);
        memcpy(b + done, saved, n);
    }
}

void hslab_reverse_axis(char *data, size_t rows, size_t n, size_t item_bytes)
{
    for (size_t row = 0; row < rows; row++) {
        char *items = data + row * n * item_bytes;
        for (size_t i = 0; i < n / 2; i++)
            swap_bytes(items + i * item_bytes, items + (n - 1 - i) * item_bytes, item_bytes);
    }
}
