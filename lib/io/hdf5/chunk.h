/*
 * HDF5's shuffle and deflate filters, through libdeflate, which is several times as fast as zlib.
 */
#pragma once

#include "io/dataset.h"

/* One thread's compressor. */
struct hslab_deflater {
    struct libdeflate_compressor *compressor;
    size_t capacity;
    char *shuffled, *packed;
};

/* The most that some bytes can become. */
size_t hslab_deflate_bound(size_t bytes);

HSLAB_NODISCARD enum hslab_status hslab_deflater_start(struct hslab_pool *pool,
                                                       struct hslab_deflater *deflater, int level,
                                                       size_t capacity, struct hslab_error *err);

/*
 * Make a chunk of bytes from used bytes of values and zeros, in the deflater's own memory, and give
 * its size. It is shuffled if size is above 1. A level of 0 only pads it.
 */
size_t hslab_deflate(const struct hslab_deflater *deflater, const void *values, size_t used,
                     size_t bytes, size_t size);

/* For dataset.c: note whether an open dataset's chunks are whole rows under just those filters. */
HSLAB_NODISCARD enum hslab_status hslab_chunks_examine(struct hslab_pool *pool,
                                                       struct hslab_dataset *dataset,
                                                       hid_t creation, struct hslab_error *err);

/* If so, read n rows that are all in one chunk. Returns false to leave them to HDF5. */
bool hslab_chunks_read(struct hslab_dataset *dataset, size_t first, size_t n, void *out);
