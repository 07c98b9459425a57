/* Reading a dataset through the HDF5 library, which works for any storage. Private to lib/io. */
#pragma once

#include "io/dataset.h"

/* Make dataset->id valid. It stays so until another file or dataset is opened; see handles.h. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_reopen(struct hslab_dataset *dataset,
                                                       struct hslab_error *err);

/* Whether an open dataset is in dataset->file itself, and not behind an external link. */
bool hslab_dataset_is_local(const struct hslab_dataset *dataset);

/* The HDF5 type in which to read one value that has the type stored. The caller closes it. */
hid_t hslab_dataset_memory_type(const struct hslab_dataset *dataset, hid_t stored);

/*
 * The type of one value of a member of a compound type. The caller closes it. If the member is an
 * array, *rank and shape describe it, and otherwise *rank is 0.
 */
hid_t hslab_member_value_type(hid_t compound, const char *member, hsize_t *shape, int *rank);

/* Read values of a fixed size. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_decode(struct hslab_dataset *dataset,
                                                       const struct hslab_hyperslab *slab,
                                                       void *out, struct hslab_error *err);

/* Read the n variable strings of a slab, each padded with NULs to dataset->type.size. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_decode_strings(struct hslab_dataset *dataset,
                                                               const struct hslab_hyperslab *slab,
                                                               size_t n, char *out,
                                                               struct hslab_error *err);

/* Read all the variable strings of a dataset, and widen its type to hold the longest. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_measure_strings(struct hslab_dataset *dataset,
                                                                struct hslab_error *err);
