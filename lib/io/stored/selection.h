/*
 * HDF5's selections, with which a virtual dataset says what it takes from where. The elements of a
 * selection are counted in C order, and an element's ordinal is its place in that count.
 */
#pragma once

#include "io/stored/strided.h"

#define HSLAB_NOT_SELECTED SIZE_MAX
#define HSLAB_NO_AXIS SIZE_MAX

/* The indices selected along one axis: from start on, the first block of every stride. */
struct hslab_comb {
    size_t start, stride, block;
    size_t length; /* the number of indices, or SIZE_MAX if they have no end */
};

/* Neighbouring elements along the last axis. */
struct hslab_selected_run {
    size_t first[HSLAB_MAX_RANK];
    size_t length;
    size_t ordinal; /* of the first element */
};

struct hslab_stored_selection {
    size_t rank;
    struct hslab_comb *axes; /* NULL for all of a dataset whose shape is not yet known */

    /* If it is not the product of its axes: its runs, in order. The axes are then its bounds. */
    struct hslab_selected_run *runs;
    size_t run_count;
};

/* The index that is number k of a comb. */
static inline size_t hslab_comb_index(const struct hslab_comb *comb, size_t k)
{
    return comb->start + k / comb->block * comb->stride + k % comb->block;
}

/* One more than the last index of a comb that has an end, or 0 if it is empty. */
size_t hslab_comb_end(const struct hslab_comb *comb);

/* How many indices of a comb are below the given one. */
size_t hslab_comb_count_below(const struct hslab_comb *comb, size_t index);

/* The number in a comb of an index, or HSLAB_NOT_SELECTED. */
size_t hslab_comb_find(const struct hslab_comb *comb, size_t index);

/* Whether a comb has no gaps. */
bool hslab_comb_is_solid(const struct hslab_comb *comb);

/* Read the selection of a dataspace, which must select something. */
HSLAB_NODISCARD enum hslab_status hslab_selection_read(struct hslab_pool *pool,
                                                       struct hslab_stored_selection *selection,
                                                       hid_t space, struct hslab_error *err);

/* Select all of an array. */
HSLAB_NODISCARD enum hslab_status hslab_select_all(struct hslab_pool *pool,
                                                   struct hslab_stored_selection *selection,
                                                   size_t rank, const size_t *shape,
                                                   struct hslab_error *err);

/* The axis along which a selection has no end, or HSLAB_NO_AXIS. */
size_t hslab_selection_unlimited_axis(const struct hslab_stored_selection *selection);

size_t hslab_selection_size(const struct hslab_stored_selection *selection);

/* The ordinal of the element that has an index on each axis, or HSLAB_NOT_SELECTED. */
size_t hslab_selection_ordinal(const struct hslab_stored_selection *selection,
                               const size_t *indices);

/* The reverse. */
void hslab_selection_indices(const struct hslab_stored_selection *selection, size_t ordinal,
                             size_t *indices);
