/*
 * Slicing a dataset by numpy's basic indexing, for --index. The slice is a derived dataset, which
 * reads from the whole one only when it is read itself.
 */
#pragma once

#include "io/dataset.h"

/* What an index takes from one axis: count items, at first, first + step ... */
struct hslab_cut {
    size_t first, count;
    int64_t step; /* negative to go backwards */
    bool dropped; /* an integer picked one item, so the slice lacks this axis */
};

/* Start a cut for each axis of a shape, which takes all of that axis. */
void hslab_cuts_start(struct hslab_cut *cuts, size_t rank, const size_t *shape);

/* Narrow the cuts by an index such as 0:10,...,::-2, which counts only the axes not yet dropped. */
HSLAB_NODISCARD enum hslab_status hslab_cuts_narrow(struct hslab_cut *cuts, size_t rank,
                                                    const char *index, struct hslab_error *err);

/* Replace *dataset by its slice. If every axis is dropped, the slice has one axis of length 1. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_cut(struct hslab_pool *pool,
                                                    struct hslab_dataset **dataset,
                                                    const struct hslab_cut *cuts,
                                                    struct hslab_error *err);
