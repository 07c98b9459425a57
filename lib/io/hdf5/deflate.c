#include "io/hdf5/deflate.h"

#include <libdeflate.h>

#include "kernel/kernel.h"

static void free_compressor(void *compressor)
{
    libdeflate_free_compressor(compressor);
}

size_t hslab_deflate_bound(size_t bytes)
{
    return libdeflate_zlib_compress_bound(NULL, bytes);
}

enum hslab_status hslab_deflater_start(struct hslab_pool *pool, struct hslab_deflater *deflater,
                                       int level, size_t capacity, struct hslab_error *err)
{
    *deflater = (struct hslab_deflater){.capacity = hslab_deflate_bound(capacity)};
    if (level != 0) {
        deflater->compressor = libdeflate_alloc_compressor(level);
        if (!deflater->compressor)
            return hslab_fail(err, "out of memory: cannot make a compressor");
        if (hslab_defer(pool, free_compressor, deflater->compressor, err))
            return HSLAB_FAILED;
    }
    return HSLAB_BULK(pool, deflater->shuffled, capacity, err) ||
           HSLAB_BULK(pool, deflater->packed, deflater->capacity, err);
}

/* The kernel's shuffle, for values wider than any number: byte b of record i goes to plane b. */
static void shuffle_records(char *out, size_t plane_bytes, const char *in, size_t n, size_t size)
{
    for (size_t b = 0; b < size; b++)
        for (size_t i = 0; i < n; i++)
            out[b * plane_bytes + i] = in[i * size + b];
}

size_t hslab_deflate(const struct hslab_deflater *deflater, const void *values, size_t used_bytes,
                     size_t chunk_bytes, size_t value_size)
{
    char *chunk = deflater->compressor ? deflater->shuffled : deflater->packed;
    if (used_bytes < chunk_bytes)
        memset(chunk, 0, chunk_bytes);
    if (value_size == 1)
        memcpy(chunk, values, used_bytes);
    else if (value_size > sizeof(uint64_t))
        shuffle_records(chunk, chunk_bytes / value_size, values, used_bytes / value_size,
                        value_size);
    else
        hslab_kernels->shuffle(chunk, chunk_bytes / value_size, values, used_bytes / value_size,
                               value_size);

    if (!deflater->compressor)
        return chunk_bytes;
    return libdeflate_zlib_compress(deflater->compressor, chunk, chunk_bytes, deflater->packed,
                                    deflater->capacity);
}
