/*
 * Encoding chunks as HDF5's shuffle and deflate filters would. This uses libdeflate, which is
 * several times as fast as HDF5's zlib, and can run on many threads and ranks at once.
 */
#pragma once

#include "base/pool.h"

/* One thread's compressor and buffers. */
struct hslab_deflater {
    struct libdeflate_compressor *compressor; /* NULL at level 0 */
    size_t capacity;                          /* of packed, in bytes */
    char *shuffled;                           /* the chunk before it is compressed */
    char *packed;                             /* the finished chunk */
};

/* The largest size that a chunk of so many bytes can have after compression. */
size_t hslab_deflate_bound(size_t bytes);

/* Prepare for chunks of up to capacity bytes. At level 0, chunks are padded but not compressed. */
HSLAB_NODISCARD enum hslab_status hslab_deflater_start(struct hslab_pool *pool,
                                                       struct hslab_deflater *deflater, int level,
                                                       size_t capacity, struct hslab_error *err);

/*
 * Encode a chunk into deflater->packed, and return its size there. The chunk is the first
 * used_bytes of values, padded with zeros to chunk_bytes. It is shuffled if value_size is above 1.
 */
size_t hslab_deflate(const struct hslab_deflater *deflater, const void *values, size_t used_bytes,
                     size_t chunk_bytes, size_t value_size);
