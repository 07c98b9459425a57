/*
 * A dataset is an N-dimensional array in a file. It gives the stored values, in the machine's byte
 * order and in C order, however they are stored. Nothing here is collective or thread-safe.
 *
 * dataset_open.c describes an HDF5 dataset. Readers of other formats fill in the public members
 * themselves. dataset_read.c then takes the first of these ways that applies:
 *
 *   1. A derived dataset, such as a slice of another, has its own read function.
 *   2. Values that lie together in a file are copied from its mapping.
 *   3. Any others are fetched as they are stored, and then converted; see stored/stored.h.
 */
#pragma once

#include "io/file.h"

#define HSLAB_MAX_RANK 8

/* A box of an array, with a step along each axis. */
struct hslab_hyperslab {
    size_t start[HSLAB_MAX_RANK];
    size_t step[HSLAB_MAX_RANK];
    size_t count[HSLAB_MAX_RANK];
};

struct hslab_dataset {
    struct hslab_file *file;
    const char *path; /* inside the file; NULL if the file is one bare array */

    struct hslab_type type;
    struct hslab_meaning meaning; /* opening sets the logical type, and conventions the rest */
    size_t rank;                  /* the number of axes; 0 for a scalar, whose shape[0] is 1 */
    size_t shape[HSLAB_MAX_RANK]; /* a row is everything under one index of axis 0 */
    const char *unreadable;       /* why reading will fail, as the rest of a sentence, or NULL */

    const char *mapped; /* the values in the file's mapping, or NULL if they have to be decoded */
    bool swapped;       /* whether the mapped values are big-endian */

    size_t chunk[HSLAB_MAX_RANK]; /* the shape of a stored chunk, or zeros */
    bool compound;                /* it holds records; see hslab_dataset_members() */
    bool references;              /* it holds region references, read as text; hdf5/reference.h */

    const char *member; /* if it is one member of a list of records, that member's name */

    /* For a derived dataset: reads a box that is in range and not empty, using read_context. */
    enum hslab_status (*read)(struct hslab_dataset *dataset, const size_t *start,
                              const size_t *count, void *out, struct hslab_error *err);
    void *read_context;

    /* For a format that lays values out in a way of its own. This too uses read_context. */
    enum hslab_status (*read_slab)(struct hslab_dataset *dataset,
                                   const struct hslab_hyperslab *slab, void *out,
                                   struct hslab_error *err);

    /*
     * Set by a user whose reads are large, and seldom need a chunk again: the number of threads on
     * which to decode. No chunk is then cached. 0 for any other user.
     */
    size_t threads;

    /* It holds strings of any length, and type is S1 until hslab_dataset_measure() is called. */
    bool unmeasured;

    struct hslab_values *values; /* private to lib/io; see stored/values.h */
};

/* Properties, in dataset.c. */

/* The product of the extents of the axes from first on: 0 gives all values, 1 those of a row. */
size_t hslab_dataset_size(const struct hslab_dataset *dataset, size_t first);

size_t hslab_dataset_row_bytes(const struct hslab_dataset *dataset);

/* The values themselves, if they can be used where they lie in the mapping, else NULL. */
const void *hslab_dataset_in_place(const struct hslab_dataset *dataset);

/* The hyperslab of n whole rows. */
struct hslab_hyperslab hslab_whole_rows(const struct hslab_dataset *dataset, size_t first,
                                        size_t n);

/* Opening HDF5 datasets, in dataset_open.c. */

/*
 * Open a dataset until pool is released. Types that memory lacks, such as 48-bit integers, are read
 * as the next wider one. A type or shape that hslab cannot use is no error, but sets unreadable.
 */
HSLAB_NODISCARD enum hslab_status hslab_dataset_open(struct hslab_pool *pool,
                                                     struct hslab_dataset **dataset,
                                                     struct hslab_file *file, const char *path,
                                                     struct hslab_error *err);

/*
 * Strings of variable length are padded to the longest, which hslab_dataset_open() finds by reading
 * them all. This does the same but reads no values, and leaves such a dataset unmeasured.
 */
HSLAB_NODISCARD enum hslab_status hslab_dataset_describe(struct hslab_pool *pool,
                                                         struct hslab_dataset **dataset,
                                                         struct hslab_file *file, const char *path,
                                                         struct hslab_error *err);

/* Describe each member of a list of records as a dataset. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_members(struct hslab_pool *pool,
                                                        struct hslab_dataset ***members,
                                                        size_t *count, struct hslab_file *file,
                                                        const char *path, struct hslab_error *err);

/* If a dataset is unmeasured, widen its type to hold its longest string. Then it can be read. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_measure(struct hslab_dataset *dataset,
                                                        struct hslab_error *err);

/*
 * Open a dataset, and fail unless it has the type and shape that a format prescribes. An extent of
 * HSLAB_ANY admits any extent, and a string type admits any length.
 */
#define HSLAB_ANY SIZE_MAX
HSLAB_NODISCARD enum hslab_status hslab_dataset_expect(struct hslab_pool *pool,
                                                       struct hslab_dataset **dataset,
                                                       struct hslab_file *file, const char *path,
                                                       struct hslab_type type, size_t rank,
                                                       const size_t *shape,
                                                       struct hslab_error *err);

/* Reading, in dataset_read.c. */

/* Copy a box of the array to out. start and count have an entry for each axis. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_read(struct hslab_dataset *dataset,
                                                     const size_t *start, const size_t *count,
                                                     void *out, struct hslab_error *err);

/* Copy a hyperslab, which must lie inside the dataset. This is not for derived datasets. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_read_slab(struct hslab_dataset *dataset,
                                                          const struct hslab_hyperslab *slab,
                                                          void *out, struct hslab_error *err);

/* Copy n whole rows. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_rows(struct hslab_dataset *dataset, size_t first,
                                                     size_t n, void *out, struct hslab_error *err);

/* Get all the values: in the mapping if they can be used there, or else as a copy in pool. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_load(struct hslab_pool *pool, const void **values,
                                                     struct hslab_dataset *dataset,
                                                     struct hslab_error *err);
