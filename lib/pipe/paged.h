/*
 * Bulk memory that may be larger than --memory allows. If it is, it is a mapped file in the scratch
 * directory, which the system pages in and out. The file has no name, so nothing is left of it
 * however the process ends.
 */
#pragma once

#include "base/pool.h"

struct hslab_paged {
    void *data; /* aligned for any vector, and not zeroed */
    size_t bytes;
    bool in_file;
};

/*
 * Make room for bytes, in a file if that is more than most_in_memory. Ordinary memory is used after
 * all where the scratch directory is read-only, or its files cannot be mapped. Not collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_paged_create(struct hslab_pool *pool,
                                                     struct hslab_paged *paged, size_t bytes,
                                                     size_t most_in_memory,
                                                     struct hslab_error *err);

/* The same, for a caller that needs only the data. NULL on failure. */
HSLAB_NODISCARD void *hslab_alloc_paged(struct hslab_pool *pool, size_t bytes,
                                        size_t most_in_memory, struct hslab_error *err);

/* If the data is in a file, give back the pages that were touched. The data stays valid. */
void hslab_paged_drop(const struct hslab_paged *paged);
