#include "io/hdf5/chunk.h"

#include <libdeflate.h>
#include <stdlib.h>

#include "io/hdf5/decode.h"
#include "kernel/kernel.h"

#define LARGEST_CHUNK (4 * HSLAB_MIB)
#define MOST_LISTED 32

/* Chunks that were read in part will be wanted again, one for each column of a wide table. */
#define KEPT 512
#define KEPT_BYTES (32 * HSLAB_MIB)

/* Like HDF5's own cache, these belong to the process. */
static struct kept {
    const struct hslab_dataset *dataset;
    size_t first, bytes;
    char *values;
} kept[KEPT];
static size_t newest, kept_bytes;

static void drop(struct kept *k)
{
    kept_bytes -= k->bytes;
    free(k->values);
    *k = (struct kept){0};
}

static void drop_kept(void *dataset)
{
    for (struct kept *k = kept; k < kept + KEPT; k++)
        if (k->dataset == dataset)
            drop(k);
}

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
    *deflater = (struct hslab_deflater){level ? libdeflate_alloc_compressor(level) : NULL};
    if (level && !deflater->compressor)
        return hslab_fail(err, "out of memory: cannot make a compressor");
    deflater->capacity = hslab_deflate_bound(capacity);
    return hslab_defer(pool, free_compressor, deflater->compressor, err) ||
           HSLAB_BULK(pool, deflater->shuffled, capacity, err) ||
           HSLAB_BULK(pool, deflater->packed, deflater->capacity, err);
}

size_t hslab_deflate(const struct hslab_deflater *deflater, const void *values, size_t used,
                     size_t bytes, size_t size)
{
    char *plain = deflater->compressor ? deflater->shuffled : deflater->packed;
    if (used < bytes)
        memset(plain, 0, bytes);
    if (size == 1)
        memcpy(plain, values, used);
    else
        hslab_kernels->shuffle(plain, bytes / size, values, used / size, size);
    return deflater->compressor ? libdeflate_zlib_compress(deflater->compressor, plain, bytes,
                                                           deflater->packed, deflater->capacity)
                                : bytes;
}

/*
 * Where a few chunks lie in the file, so that reading them need not open it and the dataset again.
 * HDF5 finds each by going through them all, and some versions leave a user block out of addresses.
 */
static enum hslab_status list_chunks(struct hslab_pool *pool, struct hslab_dataset *d,
                                     struct hslab_error *err)
{
    const size_t count = hslab_ceil_div(d->shape[0], d->chunk[0]);
    if (!count || count > MOST_LISTED || !hslab_dataset_is_local(d) ||
        !hslab_file_starts_with(d->file, HSLAB_HDF5_SIGNATURE))
        return HSLAB_OK;
    if (HSLAB_NEW(pool, d->chunks, count, err))
        return HSLAB_FAILED;
    for (size_t k = 0; k < count; k++) {
        const hsize_t offset[HSLAB_MAX_RANK] = {k * d->chunk[0]};
        haddr_t address;
        hsize_t size;
        unsigned skipped;
        if (H5Dget_chunk_info_by_coord(d->id, offset, &skipped, &address, &size) >= 0 && !skipped &&
            hslab_saturating_sum(address, size) <= d->file->size)
            d->chunks[k] = (struct hslab_range){address, address + size};
    }
    return HSLAB_OK;
}

enum hslab_status hslab_chunks_examine(struct hslab_pool *pool, struct hslab_dataset *dataset,
                                       hid_t creation, struct hslab_error *err)
{
    const int count = H5Pget_nfilters(creation);
    const size_t bytes = hslab_saturating_product(
        hslab_saturating_product(dataset->chunk[0], hslab_dataset_size(dataset, 1)),
        dataset->type.size);
    bool plain = bytes && bytes <= LARGEST_CHUNK && count >= 0 && count <= 2;
    for (size_t axis = 1; axis < dataset->rank; axis++)
        plain &= dataset->chunk[axis] == dataset->shape[axis];
    for (int i = 0; plain && i < count; i++)
        plain = H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, 0, NULL, NULL) ==
                (i + 1 < count ? H5Z_FILTER_SHUFFLE : H5Z_FILTER_DEFLATE);
    dataset->chunking = !plain       ? HSLAB_FOR_HDF5
                        : !count     ? HSLAB_UNFILTERED
                        : count == 1 ? HSLAB_DEFLATED
                                     : HSLAB_SHUFFLED;
    return plain && (hslab_defer(pool, drop_kept, dataset, err) || list_chunks(pool, dataset, err));
}

static bool inflate(const struct hslab_dataset *d, const char *stored, size_t size, char *out,
                    size_t bytes)
{
    static struct libdeflate_decompressor *decompressor;
    const size_t width = d->chunking == HSLAB_SHUFFLED ? d->type.size : 1;
    char *shuffled = width > 1 ? malloc(bytes) : out;
    decompressor = decompressor ? decompressor : libdeflate_alloc_decompressor();
    const bool done = decompressor && shuffled &&
                      libdeflate_zlib_decompress(decompressor, stored, size, shuffled, bytes,
                                                 NULL) == LIBDEFLATE_SUCCESS;
    if (done && width > 1)
        hslab_kernels->unshuffle(out, shuffled, bytes / width, width);
    if (width > 1)
        free(shuffled);
    return done;
}

/* Read a chunk of known size, if it has been through all the filters. */
static bool read_stored(hid_t dataset, const hsize_t *offset, void *out, size_t size)
{
    uint32_t skipped = 0;
#if H5_VERSION_GE(2, 0, 0)
    return H5Dread_chunk2(dataset, H5P_DEFAULT, offset, &skipped, out, &size) >= 0 && !skipped;
#else
    (void)size;
    return H5Dread_chunk(dataset, H5P_DEFAULT, offset, &skipped, out) >= 0 && !skipped;
#endif
}

/* HDF5 has the last word on chunks that are absent, damaged or stored with fewer filters. */
static bool decode(struct hslab_dataset *d, size_t first, char *out, size_t bytes)
{
    const hsize_t offset[HSLAB_MAX_RANK] = {first};
    hsize_t size = 0;
    struct hslab_error ignored;
    const struct hslab_range at =
        d->chunks ? d->chunks[first / d->chunk[0]] : (struct hslab_range){0};
    if (at.end && d->chunking != HSLAB_UNFILTERED)
        return inflate(d, d->file->data + at.begin, at.end - at.begin, out, bytes);
    if (at.end - at.begin == bytes)
        return memcpy(out, d->file->data + at.begin, bytes);
    if (hslab_dataset_reopen(d, &ignored) || H5Dget_chunk_storage_size(d->id, offset, &size) < 0 ||
        !size || size > 2 * LARGEST_CHUNK)
        return false;
    if (d->chunking == HSLAB_UNFILTERED)
        return size == bytes && read_stored(d->id, offset, out, size);
    char *stored = malloc(size);
    const bool done =
        stored && read_stored(d->id, offset, stored, size) && inflate(d, stored, size, out, bytes);
    free(stored);
    return done;
}

bool hslab_chunks_read(struct hslab_dataset *dataset, size_t first, size_t n, void *out)
{
    const size_t row = hslab_dataset_size(dataset, 1) * dataset->type.size,
                 bytes = dataset->chunk[0] * row;
    const size_t start = first - first % dataset->chunk[0];
    struct kept *k = kept;
    if (n == dataset->chunk[0])
        return decode(dataset, first, out, bytes);
    while (k < kept + KEPT && k->dataset != dataset)
        k++;
    if (k == kept + KEPT) {
        k = &kept[++newest % KEPT];
        for (size_t i = 0; !i || kept_bytes + bytes > KEPT_BYTES; i++)
            drop(&kept[(newest + i) % KEPT]);
        *k = (struct kept){dataset, SIZE_MAX, bytes, malloc(bytes)};
        kept_bytes += bytes;
    }
    if (!k->values)
        return false;
    if (k->first != start)
        k->first = decode(dataset, start, k->values, bytes) ? start : SIZE_MAX;
    if (k->first == start)
        memcpy(out, k->values + (first - start) * row, n * row);
    return k->first == start;
}
