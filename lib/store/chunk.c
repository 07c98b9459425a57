#include "store/chunk.h"

#include <libdeflate.h>
#include <stdlib.h>

#include "kernel/move.h"

#define LARGEST_CHUNK (4 * HSLAB_MIB)
#define KEPT 16 /* chunks that were read in part, and so will be wanted again */

/* Like HDF5's own cache, these belong to the process. */
static struct kept {
    const struct hslab_dataset *dataset;
    size_t first;
    char *values;
} kept[KEPT];
static size_t oldest;

static void free_compressor(void *compressor)
{
    libdeflate_free_compressor(compressor);
}

enum hslab_status hslab_deflater_start(struct hslab_pool *pool, struct hslab_deflater *deflater,
                                       int level, size_t capacity, struct hslab_error *err)
{
    *deflater = (struct hslab_deflater){level ? libdeflate_alloc_compressor(level) : NULL};
    if (level && !deflater->compressor)
        return hslab_fail(err, "out of memory: cannot make a compressor");
    deflater->capacity = libdeflate_zlib_compress_bound(NULL, capacity);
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
    for (size_t k = 0; size > 1 && k < size; k++)
        hslab_copy_strided(plain + k * (bytes / size), 1, (const char *)values + k, size,
                           used / size, 1);
    return deflater->compressor ? libdeflate_zlib_compress(deflater->compressor, plain, bytes,
                                                           deflater->packed, deflater->capacity)
                                : bytes;
}

void hslab_chunks_examine(struct hslab_dataset *dataset, hid_t creation)
{
    const int count = H5Pget_nfilters(creation);
    const size_t bytes = hslab_times(hslab_times(dataset->chunk[0], hslab_dataset_size(dataset, 1)),
                                     dataset->type.size);
    bool plain = bytes && bytes <= LARGEST_CHUNK && count >= 0 && count <= 2;
    for (size_t axis = 1; axis < dataset->rank; axis++)
        plain &= dataset->chunk[axis] == dataset->shape[axis];
    for (int i = 0; plain && i < count; i++)
        plain = H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, 0, NULL, NULL) ==
                (i + 1 < count ? H5Z_FILTER_SHUFFLE : H5Z_FILTER_DEFLATE);
    dataset->plain_filters = plain ? count : -1;
}

static bool inflate(const struct hslab_dataset *d, const char *stored, size_t size, char *out,
                    size_t bytes)
{
    static struct libdeflate_decompressor *decompressor;
    const size_t width = d->plain_filters == 2 ? d->type.size : 1;
    char *shuffled = width > 1 ? malloc(bytes) : out;
    decompressor = decompressor ? decompressor : libdeflate_alloc_decompressor();
    const bool done = decompressor && shuffled &&
                      libdeflate_zlib_decompress(decompressor, stored, size, shuffled, bytes,
                                                 NULL) == LIBDEFLATE_SUCCESS;
    for (size_t k = 0; done && width > 1 && k < width; k++)
        hslab_copy_strided(out + k, width, shuffled + k * (bytes / width), 1, bytes / width, 1);
    if (width > 1)
        free(shuffled);
    return done;
}

/* HDF5 has the last word on chunks that are absent, damaged or stored with fewer filters. */
static bool decode(const struct hslab_dataset *d, size_t first, char *out, size_t bytes)
{
    const hsize_t offset[HSLAB_MAX_RANK] = {first};
    hsize_t size = 0;
    uint32_t skipped = 0;
    if (H5Dget_chunk_storage_size(d->id, offset, &size) < 0 || !size || size > 2 * LARGEST_CHUNK)
        return false;
    if (!d->plain_filters)
        return size == bytes && H5Dread_chunk(d->id, H5P_DEFAULT, offset, &skipped, out) >= 0;
    char *stored = malloc(size);
    const bool done = stored && H5Dread_chunk(d->id, H5P_DEFAULT, offset, &skipped, stored) >= 0 &&
                      !skipped && inflate(d, stored, size, out, bytes);
    free(stored);
    return done;
}

void hslab_chunks_drop(void *dataset)
{
    for (struct kept *k = kept; k < kept + KEPT; k++)
        if (k->dataset == dataset) {
            free(k->values);
            *k = (struct kept){0};
        }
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
        k = &kept[oldest++ % KEPT];
        free(k->values);
        *k = (struct kept){dataset, SIZE_MAX, malloc(bytes)};
    }
    if (k->first != start)
        k->first = k->values && decode(dataset, start, k->values, bytes) ? start : SIZE_MAX;
    if (k->first == start)
        memcpy(out, k->values + (first - start) * row, n * row);
    return k->first == start;
}
