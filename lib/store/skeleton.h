/*
 * Writing HDF5 from many ranks. Rank 0 creates the file with all its datasets contiguous and
 * allocated, and closes it; then every rank writes its own byte ranges, with HDF5 out of the way.
 * This is many times faster than collective HDF5, and a full disk is an error rather than a hang.
 *
 * Every rank makes the same calls to declare the contents, though only rank 0 acts on them.
 */
#pragma once

#include "par/world.h"
#include "store/file.h"

struct hslab_skeleton;

/* Start the file at path, which errors call name. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_create(struct hslab_pool *pool,
                                                        struct hslab_skeleton **skeleton,
                                                        const struct hslab_world *world,
                                                        const char *path, const char *name,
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

/* An object in an input file. Without a file it is none. */
struct hslab_origin {
    struct hslab_file *file;
    const char *path;
    bool masked; /* its values have been unpacked, and NaN stands for a missing one */
};

/* Give a declared object the attributes of another, except those it has or that no longer hold. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_inherit(struct hslab_skeleton *skeleton,
                                                         const char *object,
                                                         struct hslab_origin from,
                                                         struct hslab_error *err);

/* Declare an external link. */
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
