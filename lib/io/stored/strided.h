/* Copying boxes of items between arrays in memory. */
#pragma once

#include "io/dataset.h"

/* Where the items of a box are. */
struct hslab_strided {
    char *first;
    size_t strides[HSLAB_MAX_RANK]; /* the bytes from one item to the next along each axis */
};

/* The number of items in a slab. */
size_t hslab_slab_size(const struct hslab_hyperslab *slab, size_t rank);

/* The slab that takes all of an array. */
struct hslab_hyperslab hslab_whole_slab(size_t rank, const size_t *shape);

/* Where a slab is in an array of the given shape, in C order, whose items have item_size bytes. */
struct hslab_strided hslab_find_slab(const void *array, size_t rank, const size_t *shape,
                                     size_t item_size, const struct hslab_hyperslab *slab);

/* The same for all of an array. */
struct hslab_strided hslab_find_whole(const void *array, size_t rank, const size_t *shape,
                                      size_t item_size);

/* Whether the items of a box, which have item_size bytes, follow one another with no gaps. */
bool hslab_is_gapless(const struct hslab_strided *box, size_t rank, const size_t *count,
                      size_t item_size);

/* Copy width bytes from each item of a box. Strides of 0 in from repeat one item. */
void hslab_copy_box(const struct hslab_strided *to, const struct hslab_strided *from, size_t rank,
                    const size_t *count, size_t width);

/* Reverse the middle axis of an array of bytes with the shape (rows, n, item_bytes). */
void hslab_reverse_axis(char *data, size_t rows, size_t n, size_t item_bytes);
