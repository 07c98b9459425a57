/* What dataset.c does for dataset_read.c and chunk.c. */
#pragma once

#include "io/dataset.h"

struct hslab_hyperslab hslab_whole_rows(const struct hslab_dataset *d, size_t first, size_t n);

/* Make d->id valid, until another dataset is opened. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_reopen(struct hslab_dataset *d,
                                                       struct hslab_error *err);

/* Read through HDF5: values of a fixed size, or n strings of any. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_decode(struct hslab_dataset *d,
                                                       const struct hslab_hyperslab *slab,
                                                       void *out, struct hslab_error *err);
HSLAB_NODISCARD enum hslab_status hslab_dataset_strings(struct hslab_dataset *d,
                                                        const struct hslab_hyperslab *slab,
                                                        size_t n, char *out,
                                                        struct hslab_error *err);

/* Whether an open dataset is in its own file, and not behind an external link. */
bool hslab_dataset_is_local(const struct hslab_dataset *dataset);
