/* numpy's .npy files, each of which holds one array. */
#pragma once

#include "io/dataset.h"

bool hslab_file_is_npy(const struct hslab_file *file);

/* Whether a file is .npy, and holds a structured array; see npy_records.c. */
bool hslab_npy_holds_records(const struct hslab_file *file);

/* Copy the header into pool, and find the offset of the values after it. */
HSLAB_NODISCARD enum hslab_status hslab_npy_read_header(struct hslab_pool *pool,
                                                        const char **header, size_t *values_offset,
                                                        const struct hslab_file *file,
                                                        struct hslab_error *err);

/* Whether a header that has been read is UTF-8, and not Latin-1. */
bool hslab_npy_header_is_utf8(const struct hslab_file *file);

/*
 * Fill in a zeroed dataset, whose file is set, from the file's header. *fortran tells whether the
 * first axis is the fastest.
 */
HSLAB_NODISCARD enum hslab_status hslab_npy_describe(struct hslab_dataset *dataset, bool *fortran,
                                                     struct hslab_error *err);

/*
 * Values of float16 are described by their bits, as uint16, so that they can be sliced. If *dataset
 * is like that, replace it by one that gives float32.
 */
HSLAB_NODISCARD enum hslab_status hslab_npy_widen_halves(struct hslab_pool *pool,
                                                         struct hslab_dataset **dataset,
                                                         struct hslab_error *err);

/* Turn values of float16 into float32, in memory that has room for those. */
void hslab_npy_widen_in_place(void *values, size_t count);
