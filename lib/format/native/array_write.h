/* Writing a box of cells into a dataset that holds a whole array in C order. */
#pragma once

#include "mesh/mesh.h"

/* Zero it but for the first four members. */
struct hslab_region_writer {
    struct hslab_pool *pool;
    const struct hslab_mesh *array; /* whose level 0 gives the shape of the datasets */

    /* Write count values at place first of a whole array. */
    enum hslab_status (*write)(void *context, size_t dataset, size_t first, size_t count,
                               const void *values, struct hslab_error *err);
    void *context;

    struct hslab_buffer reordered;

    /* Regions with short rows, which are being joined along the last axis. */
    bool joining;
    size_t joined_dataset;
    struct hslab_box joined;
    struct hslab_patch room; /* for them and for those that may follow */
    struct hslab_buffer room_memory;
};

/*
 * Write the cells of a region from a patch that covers them, whose axes may be in any order. Cells
 * that are consecutive in the file go in one write. A region with short rows may be kept back, in
 * case the next continues them.
 */
HSLAB_NODISCARD enum hslab_status hslab_write_region(struct hslab_region_writer *writer,
                                                     size_t dataset,
                                                     const struct hslab_patch *patch,
                                                     const struct hslab_box *region,
                                                     struct hslab_error *err);

/* Write what has been kept back. */
HSLAB_NODISCARD enum hslab_status hslab_finish_regions(struct hslab_region_writer *writer,
                                                       struct hslab_error *err);
