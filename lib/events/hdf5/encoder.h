/*
 * Turning a table's rows into the elements of a dataset, in the form in which they were read: one
 * column with its own HDF5 type, or records of all the columns.
 */
#pragma once

#include "events/form.h"

struct hslab_encoder {
    /* Set these, and zero the rest. */
    struct hslab_table *table;
    const struct hslab_form *form;
    const bool *keeps_references; /* for each column; if NULL or false, references become text */

    hid_t type;       /* of an element; it is closed with the pool */
    size_t row_bytes; /* of the elements of one row */
    bool needs_hdf5;  /* they hold pointers or references, which only HDF5 can write */

    /* Private. */
    struct hslab_encoded_column *members;
    size_t member_count;
};

/* Start an encoder, which must not move afterwards, for column c. */
HSLAB_NODISCARD enum hslab_status hslab_encode_column(struct hslab_pool *pool,
                                                      struct hslab_encoder *encoder, size_t c,
                                                      struct hslab_error *err);

/* Start one for records. They are laid out as they were in the sources, if the members still fit.
 */
HSLAB_NODISCARD enum hslab_status hslab_encode_records(struct hslab_pool *pool,
                                                       struct hslab_encoder *encoder,
                                                       struct hslab_error *err);

/* Fill out with the elements of n rows. References are made in file. */
HSLAB_NODISCARD enum hslab_status hslab_encode_rows(const struct hslab_encoder *encoder,
                                                    size_t first, size_t n, void *out, hid_t file,
                                                    struct hslab_error *err);
