/*
 * A fast way to read the commonest chunked datasets: those whose chunks are whole rows, stored
 * plain, deflated, or shuffled and deflated. It undoes HDF5's filters with libdeflate, which is
 * several times as fast as zlib. It never reports an error about a chunk: whatever is absent,
 * damaged or unusual is left to HDF5. Private to lib/io.
 */
#pragma once

#include "io/dataset.h"

/*
 * Set dataset->chunk_encoding, if the dataset can be read in this way. It must be open, and its
 * stored type must be its type in memory. creation is its creation property list.
 */
HSLAB_NODISCARD enum hslab_status hslab_chunks_examine(struct hslab_pool *pool,
                                                       struct hslab_dataset *dataset,
                                                       hid_t creation, struct hslab_error *err);

/* Read n whole rows that are all in one chunk. Returns false if HDF5 has to read them instead. */
bool hslab_chunks_read(struct hslab_dataset *dataset, size_t first, size_t n, void *out);
