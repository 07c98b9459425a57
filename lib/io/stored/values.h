/*
 * Turning stored elements into the values of a struct hslab_dataset. An element holds one value, or
 * an array of them, whose axes follow the stored ones. In a record, only one member does.
 */
#pragma once

#include "io/stored/stored.h"

enum hslab_conversion {
    HSLAB_AS_STORED,
    HSLAB_SWAP_BYTES,
    HSLAB_WIDEN_HALVES, /* little-endian float16 */
    HSLAB_CONVERT_WITH_HDF5,
    HSLAB_PAD_STRINGS,     /* which have variable length */
    HSLAB_PRINT_REFERENCES /* see hdf5/reference.h */
};

struct hslab_values {
    struct hslab_stored *stored; /* which all the members of a record share */
    size_t offset;               /* of the values in an element */
    size_t stored_size;          /* of one value */
    hid_t fetch_type;            /* if HDF5 has to fetch the values of an element, else 0 */

    enum hslab_conversion conversion;
    hid_t stored_type, memory_type; /* of one value, for HSLAB_CONVERT_WITH_HDF5 */
};

/* Read a slab that is inside the dataset, and is not empty. */
HSLAB_NODISCARD enum hslab_status hslab_values_read(const struct hslab_dataset *dataset,
                                                    const struct hslab_hyperslab *slab, void *out,
                                                    struct hslab_error *err);

/* Raise *width to the length of the dataset's longest string or reference. */
HSLAB_NODISCARD enum hslab_status hslab_values_measure(const struct hslab_dataset *dataset,
                                                       size_t *width, struct hslab_error *err);
