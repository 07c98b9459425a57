/*
 * Cutting an array into boxes that are cheap to read. A chunk of a file is decoded whole for each
 * read that touches it, so boxes end where chunks do, unless that would make them too large.
 */
#pragma once

#include "array/array.h"

/*
 * The end of a stretch of an axis that begins at start, in a box that has `across` cells for each
 * index along that axis. The box is to have about `cells` cells.
 */
size_t hslab_stretch_end(const struct hslab_ndarray *array, size_t axis, size_t start,
                         size_t across, size_t cells);

/* Boxes that cover an array. They are numbered in C order. */
struct hslab_array_tiles {
    size_t count;

    /* Private: by axis, the indices at which tiles start, and then the axis's end. */
    size_t rank;
    size_t *starts[HSLAB_MAX_RANK];
    size_t across[HSLAB_MAX_RANK];
};

/* Cut an array into tiles of about so many cells. */
HSLAB_NODISCARD enum hslab_status hslab_tiles_plan(struct hslab_pool *pool,
                                                   struct hslab_array_tiles *tiles,
                                                   const struct hslab_ndarray *array, size_t cells,
                                                   struct hslab_error *err);

struct hslab_array_box hslab_tile(const struct hslab_array_tiles *tiles, size_t number);

/* A box around cell number `cell`, whose cells follow one another in C order. */
struct hslab_array_box hslab_window_around(const struct hslab_ndarray *array, size_t cell);

/* The number in C order, in the whole array, of cell number n of a box. */
size_t hslab_array_place(const struct hslab_ndarray *array, const struct hslab_array_box *box,
                         size_t n);

/* How many cells of a box at a time follow one another in the whole array. */
size_t hslab_box_run(const struct hslab_ndarray *array, const struct hslab_array_box *box);

/* The extent of the largest chunk along an axis. */
size_t hslab_chunk_extent(const struct hslab_ndarray *array, size_t axis);
