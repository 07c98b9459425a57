/*
 * Writing HDF5 from many ranks. Rank 0 creates the file with all its datasets contiguous and
 * allocated, and closes it; then every rank writes its own byte ranges, with HDF5 out of the way.
 * This is many times faster than collective HDF5, and a full disk is an error rather than a hang.
 *
 * Every rank makes the same calls to declare the contents, though only rank 0 acts on them.
 */
#pragma once

#include "io/file.h"
#include "par/world.h"

struct hslab_skeleton;

/* Start the file at path, which errors call name. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_create(struct hslab_pool *pool,
                                                        struct hslab_skeleton **skeleton,
                                                        const struct hslab_world *world,
                                                        const char *path, const char *name,
                                                        struct hslab_error *err);

struct hslab_storage_style {
    bool chunked; /* datasets are extensible, and are written with hslab_skeleton_put_chunk() */
    int level;    /* of their compression, or 0 */
    bool mpi_io;  /* use it on one node too */
};

/* To read, or to set before anything is declared. */
struct hslab_storage_style *hslab_skeleton_style(struct hslab_skeleton *skeleton);

/* The rows in a chunk of a dataset: few enough to find one event quickly. */
static inline size_t hslab_chunk_rows(size_t row_bytes, size_t rows)
{
    return hslab_max(hslab_min(256 * HSLAB_KIB / hslab_max(row_bytes, 1), rows), 1);
}

bool hslab_skeleton_shuffles(const struct hslab_skeleton *skeleton, struct hslab_type type);

/* The open file, on rank 0 and until filling starts; otherwise invalid. */
hid_t hslab_skeleton_file(const struct hslab_skeleton *skeleton);

/* On rank 0, before filling starts: write a filtered chunk that starts at a row. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_put_chunk(struct hslab_skeleton *skeleton,
                                                           size_t dataset, size_t first,
                                                           const void *data, size_t bytes,
                                                           struct hslab_error *err);

/* Declare a group, and those above it, unless they exist. Groups remember their members' order. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_group(struct hslab_skeleton *skeleton,
                                                       const char *path, struct hslab_error *err);

/* Declare a dataset. Datasets are numbered from 0 in the order declared. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_dataset(struct hslab_skeleton *skeleton,
                                                         const char *path, struct hslab_type type,
                                                         size_t rank, const size_t *shape,
                                                         struct hslab_error *err);

/* Attach count values, or a scalar if count is 0, to a declared object. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_attribute(struct hslab_skeleton *skeleton,
                                                           const char *object, const char *name,
                                                           struct hslab_type type, size_t count,
                                                           const void *values,
                                                           struct hslab_error *err);

HSLAB_NODISCARD enum hslab_status hslab_skeleton_text(struct hslab_skeleton *skeleton,
                                                      const char *object, const char *name,
                                                      const char *text, struct hslab_error *err);

/* Give a declared object the attributes of another, except those it has or that no longer hold. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_inherit(struct hslab_skeleton *skeleton,
                                                         const char *object,
                                                         struct hslab_origin from,
                                                         struct hslab_error *err);

/* Declare an external link or, if file is NULL, a soft one. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_link(struct hslab_skeleton *skeleton,
                                                      const char *path, const char *file,
                                                      const char *target, struct hslab_error *err);

/* End the declarations, on whose success the ranks have agreed, and start writing. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_fill(struct hslab_skeleton *skeleton,
                                                      struct hslab_error *err);

/* Write n indices of a dataset's axis 0. Every one must be written, by one rank. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_write(struct hslab_skeleton *skeleton,
                                                       size_t dataset, size_t first, size_t n,
                                                       const void *values, struct hslab_error *err);

/* Write part of a dataset, counting in values of its type, in C order. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_write_flat(struct hslab_skeleton *skeleton,
                                                            size_t dataset, size_t first, size_t n,
                                                            const void *values,
                                                            struct hslab_error *err);

/* Collective. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_close(struct hslab_skeleton *skeleton, bool sync,
                                                       struct hslab_error *err);
