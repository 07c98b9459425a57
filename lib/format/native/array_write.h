/* Writing a box of cells as an array in C order, a patch at a time. */
#pragma once

#include "mesh/mesh.h"
#include "pipe/output.h"

/* Zero it but for pool. */
struct hslab_array_writer {
    struct hslab_pool *pool;
    struct hslab_mesh array; /* add its fields, and give it to hslab_array_create() */
    struct hslab_box box;
    struct hslab_buffer ordered;
};

/* Make writer->array, with no fields yet, stand for a box of a mesh's level. */
HSLAB_NODISCARD enum hslab_status hslab_array_frame(struct hslab_array_writer *writer,
                                                    const struct hslab_mesh *mesh, size_t level,
                                                    const struct hslab_box *box,
                                                    struct hslab_error *err);

/* Write a region of a patch, whose axes may be in any order. */
HSLAB_NODISCARD enum hslab_status hslab_array_put(struct hslab_array_writer *writer,
                                                  struct hslab_skeleton *skeleton, size_t dataset,
                                                  const struct hslab_patch *patch,
                                                  const struct hslab_box *region,
                                                  struct hslab_error *err);

/* The shape of tiles of a box that are cheap to gather in any order of axes, and to write. */
void hslab_array_tile(const struct hslab_box *box, size_t *tile);

/* A dataset in C order that is being written. Zero it but for pool, skeleton and array. */
struct hslab_region_writer {
    struct hslab_pool *pool;
    struct hslab_skeleton *skeleton;
    const struct hslab_mesh *array; /* whose level 0 gives the shape of the datasets */
    struct hslab_buffer reordered;
};

/* Write the cells of a region from a patch that covers them. Its axes may be in any order. */
HSLAB_NODISCARD enum hslab_status hslab_write_region(struct hslab_region_writer *writer,
                                                     size_t dataset,
                                                     const struct hslab_patch *patch,
                                                     const struct hslab_box *region,
                                                     struct hslab_error *err);
