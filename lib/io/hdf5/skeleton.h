/*
 * Writing HDF5 from many ranks. Rank 0 first creates a skeleton: a file that has all its groups and
 * attributes, and contiguous space for all its datasets, but no values. It closes the file, and
 * then every rank writes its own byte ranges, with HDF5 out of the way. This is many times faster
 * than collective HDF5, and a full disk is an error rather than a hang.
 *
 *   1. hslab_skeleton_create()
 *   2. Declare groups, datasets, attributes and links. Every rank makes the same calls, though only
 *      rank 0 acts on them. They are not collective, so the ranks then agree on the outcome.
 *   3. hslab_skeleton_fill()
 *   4. hslab_skeleton_write(), on each rank for its own rows
 *   5. hslab_skeleton_close()
 *
 * Chunked datasets have no place in the file beforehand, so rank 0 writes them during step 2.
 */
#pragma once

#include "io/file.h"
#include "par/world.h"

struct hslab_skeleton;

/* Start the file at path. Errors call it name. Both strings must last as long as pool. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_create(struct hslab_pool *pool,
                                                        struct hslab_skeleton **skeleton,
                                                        const struct hslab_world *world,
                                                        const char *path, const char *name,
                                                        struct hslab_error *err);

/* How the datasets of a file are stored and written. The default is all zeros. */
struct hslab_storage_style {
    bool chunked; /* datasets are extensible, and are written with hslab_skeleton_put_chunk() */
    int level;    /* of their compression, or 0 */
    bool mpi_io;  /* write through MPI-IO even if all ranks are on one node */
};

/* The file's style, which may be changed until the first dataset is declared. */
struct hslab_storage_style *hslab_skeleton_style(struct hslab_skeleton *skeleton);

/* How many of a dataset's rows go in a chunk: few enough that one event is quick to read. */
static inline size_t hslab_chunk_rows(size_t row_bytes, size_t rows)
{
    const size_t chunk_bytes = 256 * HSLAB_KIB;
    const size_t fitting = chunk_bytes / hslab_max(row_bytes, 1);
    return hslab_max(hslab_min(fitting, rows), 1);
}

/* Whether a dataset's chunks go through the shuffle filter before they are compressed. */
bool hslab_skeleton_shuffles(const struct hslab_skeleton *skeleton, size_t dataset);

/* The open file, on rank 0 and until filling starts; otherwise invalid. */
hid_t hslab_skeleton_file(const struct hslab_skeleton *skeleton);

/* On rank 0, before filling starts: write the encoded chunk that starts at row first. */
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

/*
 * The same for values that have a meaning, which is stored with them; see meaning/meaning_io.h.
 * They are still written in their type in memory.
 */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_meaningful(
    struct hslab_skeleton *skeleton, const char *path, struct hslab_type type,
    const struct hslab_meaning *meaning, size_t rank, const size_t *shape, struct hslab_error *err);

/* A dataset of any HDF5 type. */
struct hslab_declaration {
    const char *path;
    struct hslab_type type; /* of the values that are written; HSLAB_RAW() suits any stored type */
    const struct hslab_meaning *meaning;
    hid_t stored;
    bool holds_records;
    size_t rank;
    const size_t *shape; /* with no axes, shape[0] is 1 for a scalar and 0 for no value */

    /* Rank 0 writes it with HDF5 before filling starts, as it has to if the values hold pointers.
     */
    bool by_hdf5;
};

/* Declare such a dataset. It gets no number if it is written by HDF5. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_declare(struct hslab_skeleton *skeleton,
                                                         const struct hslab_declaration *declared,
                                                         struct hslab_error *err);

/* Attach count values, or a scalar if count is 0, to a declared object. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_attribute(struct hslab_skeleton *skeleton,
                                                           const char *object, const char *name,
                                                           struct hslab_type type, size_t count,
                                                           const void *values,
                                                           struct hslab_error *err);

/* Attach a string to a declared object. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_text(struct hslab_skeleton *skeleton,
                                                      const char *object, const char *name,
                                                      const char *text, struct hslab_error *err);

/* Give a declared object those attributes of a list that it lacks. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_attributes(struct hslab_skeleton *skeleton,
                                                            const char *object,
                                                            struct hslab_attributes list,
                                                            struct hslab_error *err);

/* Declare a link to target in another file or, if file is NULL, a soft link within this one. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_link(struct hslab_skeleton *skeleton,
                                                      const char *path, const char *file,
                                                      const char *target, struct hslab_error *err);

/* End the declarations, on whose success the ranks have agreed, and start writing. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_fill(struct hslab_skeleton *skeleton,
                                                      struct hslab_error *err);

/* Write n whole rows of a dataset. Every row must be written, by exactly one rank. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_write(struct hslab_skeleton *skeleton,
                                                       size_t dataset, size_t first, size_t n,
                                                       const void *values, struct hslab_error *err);

/* Write part of a dataset, counting in values of its type, in C order. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_write_flat(struct hslab_skeleton *skeleton,
                                                            size_t dataset, size_t first, size_t n,
                                                            const void *values,
                                                            struct hslab_error *err);

/* Finish writing. If sync is true, wait until the data is on the disk. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_skeleton_close(struct hslab_skeleton *skeleton, bool sync,
                                                       struct hslab_error *err);
