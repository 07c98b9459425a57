/* Datasets that show another one differently, and read it only when they are read. */
#pragma once

#include "io/dataset.h"

/* What an index takes from one axis. */
struct hslab_cut {
    size_t first, count;
    int64_t step;
    bool dropped; /* by an integer */
};

/* Start a cut for each axis of a shape, taking all of it. */
void hslab_cuts_start(struct hslab_cut *cuts, size_t rank, const size_t *shape);

/* Narrow cuts by numpy's basic index, as in 0:10,...,::-2, over the axes that they have left. */
HSLAB_NODISCARD enum hslab_status hslab_cuts_narrow(struct hslab_cut *cuts, size_t rank,
                                                    const char *index, struct hslab_error *err);

/*
 * Replace *dataset by the part that cuts take. With every axis dropped, that has one of length 1.
 */
HSLAB_NODISCARD enum hslab_status hslab_dataset_cut(struct hslab_pool *pool,
                                                    struct hslab_dataset **dataset,
                                                    const struct hslab_cut *cuts,
                                                    struct hslab_error *err);
