/*
 * What hslab's HDF5 files of coefficients and of spectra both record about their sets: lmax and
 * mmax, a few datasets with a row for each set, and the masks. See
 * hslab-formats(5). set_table_write.c writes the table, and set_table_read.c reads it.
 */
#pragma once

#include "io/hdf5/skeleton.h"
#include "sky/sets.h"

/* The datasets with a row for each set. Those from HSLAB_SET_BEAM on have a value for each l. */
enum hslab_set_column {
    HSLAB_SET_NAME,
    HSLAB_SET_COMPONENTS,
    HSLAB_SET_NSIDE,
    HSLAB_SET_COORDINATES,
    HSLAB_SET_MASK,
    HSLAB_SET_UNIT,
    HSLAB_SET_GROUP,
    HSLAB_SET_PURE_B,
    HSLAB_SET_BEAM,
    HSLAB_SET_MEAN_POWER,
    HSLAB_SET_COLUMNS
};

struct hslab_set_dataset {
    const char *path;
    struct hslab_type type; /* the size is 0 for text that is as wide as its longest */
    size_t rank, shape[3];
    bool optional; /* files of format version 1 lack it */
};

/* The dataset of one column, in a file with that many sets. */
struct hslab_set_dataset hslab_set_dataset(enum hslab_set_column column, size_t sets, size_t lmax);

/* Declare the table as a file's first datasets. *next is set to the number of the next dataset. */
HSLAB_NODISCARD enum hslab_status hslab_set_table_declare(struct hslab_skeleton *skeleton,
                                                          const struct hslab_sky *sky, size_t *next,
                                                          struct hslab_error *err);

/*
 * Each gang writes its masks and what is by l, and rank 0 the rest. Every rank has to call this,
 * and they have to agree afterwards.
 */
HSLAB_NODISCARD enum hslab_status hslab_set_table_write(struct hslab_skeleton *skeleton,
                                                        const struct hslab_sky *sky,
                                                        struct hslab_error *err);

/* Give an empty sky the sets and masks of a file. Nothing that is by l is loaded. */
HSLAB_NODISCARD enum hslab_status hslab_set_table_read(struct hslab_sky *sky,
                                                       struct hslab_file *file,
                                                       struct hslab_error *err);

/* Load the beams and mean_power of count sets, which follow one another in their file. */
HSLAB_NODISCARD enum hslab_status hslab_set_table_load(struct hslab_pool *pool,
                                                       struct hslab_set *sets, size_t count,
                                                       struct hslab_error *err);
