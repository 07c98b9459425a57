/* Writing a box of cells into a dataset that holds a whole array in C order. */
#pragma once

#include "mesh/mesh.h"
#include "pipe/output.h"

/* Zero it but for the first three members. */
struct hslab_region_writer {
    struct hslab_pool *pool;
    struct hslab_skeleton *skeleton;
    const struct hslab_mesh *array; /* whose level 0 gives the shape of the datasets */
    struct hslab_buffer reordered;
};

/*
 * Write the cells of a region from a patch that covers them, whose axes may be in any order. Cells
 * that are consecutive in the file go in one write.
 */
HSLAB_NODISCARD enum hslab_status hslab_write_region(struct hslab_region_writer *writer,
                                                     size_t dataset,
                                                     const struct hslab_patch *patch,
                                                     const struct hslab_box *region,
                                                     struct hslab_error *err);
