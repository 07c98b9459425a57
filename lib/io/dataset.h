/* An N-dimensional array in a file. Contiguous data is read through the file's mapping. */
#pragma once

#include "io/file.h"

#define HSLAB_MAX_RANK 8

struct hslab_dataset {
    struct hslab_file *file;
    const char *path; /* NULL in a raw file */

    struct hslab_type type;
    size_t rank, shape[HSLAB_MAX_RANK];
    const char *unreadable; /* why hslab has no type for it, or NULL; reading then fails */

    const char *mapped; /* the values in C order, or NULL if HDF5 must decode them */
    bool swapped;       /* whether the mapped values are big-endian */

    size_t chunk[HSLAB_MAX_RANK]; /* the shape in which it is stored, or zeros */
    bool compound, references;    /* the latter are read as text; see reference.h */
    bool masked;                  /* NaN stands for a missing value */

    const char *member; /* the one that it shows of a compound, or NULL */

    /* How to read one that shows another; see lens.h. */
    enum hslab_status (*read)(struct hslab_dataset *dataset, const size_t *start,
                              const size_t *count, void *out, struct hslab_error *err);
    void *lens;

    /* Private. */
    hid_t id;
    const char *records; /* a member's first value, if it is mapped as it is in memory */
    size_t record_size;
    enum {
        HSLAB_FOR_HDF5,
        HSLAB_UNFILTERED,
        HSLAB_DEFLATED,
        HSLAB_SHUFFLED
    } chunking;                 /* see chunk.h */
    struct hslab_range *chunks; /* their bytes in the file, where those are known */
    bool variable_strings;
};

/* Types that memory lacks, such as 48-bit integers, are read as the next wider one. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_open(struct hslab_pool *pool,
                                                     struct hslab_dataset **dataset,
                                                     struct hslab_file *file, const char *path,
                                                     struct hslab_error *err);

/* Open each member of a list of records as a dataset, which is read in whole rows. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_members(struct hslab_pool *pool,
                                                        struct hslab_dataset ***members,
                                                        size_t *count, struct hslab_file *file,
                                                        const char *path, struct hslab_error *err);

/* Open a dataset that a format prescribes. An extent of HSLAB_ANY in shape admits any. */
#define HSLAB_ANY SIZE_MAX
HSLAB_NODISCARD enum hslab_status hslab_dataset_expect(struct hslab_pool *pool,
                                                       struct hslab_dataset **dataset,
                                                       struct hslab_file *file, const char *path,
                                                       struct hslab_type type, size_t rank,
                                                       const size_t *shape,
                                                       struct hslab_error *err);

/* The number of values in axes first and up. */
size_t hslab_dataset_size(const struct hslab_dataset *dataset, size_t first);

/* The values themselves, if they can be used where they lie in the mapping, else NULL. */
const void *hslab_dataset_in_place(const struct hslab_dataset *dataset);

/* Copy a box of the array, in C order. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_read(struct hslab_dataset *dataset,
                                                     const size_t *start, const size_t *count,
                                                     void *out, struct hslab_error *err);

/* The same with steps, for a dataset that is no lens. The slab must lie inside it. */
struct hslab_hyperslab {
    size_t start[HSLAB_MAX_RANK], step[HSLAB_MAX_RANK], count[HSLAB_MAX_RANK];
};

HSLAB_NODISCARD enum hslab_status hslab_dataset_read_slab(struct hslab_dataset *dataset,
                                                          const struct hslab_hyperslab *slab,
                                                          void *out, struct hslab_error *err);

/* Copy n indices of axis 0. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_rows(struct hslab_dataset *dataset, size_t first,
                                                     size_t n, void *out, struct hslab_error *err);

/* All the values, in place or in pool. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_load(struct hslab_pool *pool, const void **values,
                                                     struct hslab_dataset *dataset,
                                                     struct hslab_error *err);
