#include "io/hdf5/chunk.h"

#include <libdeflate.h>
#include <stdlib.h>

#include "io/hdf5/decode.h"
#include "kernel/kernel.h"

#define LARGEST_CHUNK (4 * HSLAB_MIB)
#define MOST_LOCATED_CHUNKS 32
#define CACHE_ENTRIES 512
#define CACHE_BYTES (32 * HSLAB_MIB)
#define NO_CHUNK SIZE_MAX

/* The chunk that a dataset last read only in part, and of which the next read will want more. */
struct cache_entry {
    const struct hslab_dataset *dataset; /* NULL if the entry is free */
    size_t first_row;                    /* of the chunk in values, or NO_CHUNK */
    size_t bytes;
    char *values;
};

/*
 * The cache is process-wide so that its limit on memory holds for all datasets together; a wide
 * table has one for each column. A dataset's entry goes with the dataset's pool, and the
 * decompressor with the last dataset, so nothing is left between jobs.
 */
static struct {
    struct cache_entry entries[CACHE_ENTRIES]; /* a ring, in order of creation */
    size_t newest;
    size_t bytes;    /* of all entries */
    size_t datasets; /* how many are open that use this file's way of reading */
    struct libdeflate_decompressor *decompressor; /* made on first use */
} cache;

static void evict(struct cache_entry *entry)
{
    cache.bytes -= entry->bytes;
    free(entry->values);
    *entry = (struct cache_entry){0};
}

/* The dataset's entry, or NULL. */
static struct cache_entry *find_entry(const struct hslab_dataset *dataset)
{
    for (size_t i = 0; i < CACHE_ENTRIES; i++)
        if (cache.entries[i].dataset == dataset)
            return &cache.entries[i];
    return NULL;
}

/* Make an entry, evicting the oldest ones to make room. Its values are NULL if memory runs out. */
static struct cache_entry *add_entry(const struct hslab_dataset *dataset, size_t bytes)
{
    cache.newest = (cache.newest + 1) % CACHE_ENTRIES;
    struct cache_entry *entry = &cache.entries[cache.newest];
    evict(entry);
    for (size_t i = 1; cache.bytes + bytes > CACHE_BYTES; i++)
        evict(&cache.entries[(cache.newest + i) % CACHE_ENTRIES]);

    *entry = (struct cache_entry){.dataset = dataset, .first_row = NO_CHUNK, .bytes = bytes};
    entry->values = malloc(bytes);
    cache.bytes += bytes;
    return entry;
}

static void forget_dataset(void *dataset)
{
    struct cache_entry *entry = find_entry(dataset);
    if (entry)
        evict(entry);
    cache.datasets--;
    if (cache.datasets == 0 && cache.decompressor) {
        libdeflate_free_decompressor(cache.decompressor);
        cache.decompressor = NULL;
    }
}

static size_t decoded_chunk_bytes(const struct hslab_dataset *dataset)
{
    return hslab_saturating_product(dataset->chunk[0], hslab_dataset_row_bytes(dataset));
}

/*
 * Note where the chunks lie in the file, so that reading them need not open the file and the
 * dataset again. This is only for a few chunks, since HDF5 finds each by going through them all.
 */
static enum hslab_status locate_chunks(struct hslab_pool *pool, struct hslab_dataset *dataset,
                                       struct hslab_error *err)
{
    const size_t count = hslab_ceil_div(dataset->shape[0], dataset->chunk[0]);
    if (count == 0 || count > MOST_LOCATED_CHUNKS || !hslab_dataset_is_local(dataset))
        return HSLAB_OK;
    if (!hslab_file_starts_with(dataset->file, HSLAB_HDF5_SIGNATURE))
        return HSLAB_OK; /* some versions of HDF5 leave a user block out of the addresses */

    if (HSLAB_NEW(pool, dataset->chunk_bytes, count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++) {
        const hsize_t corner[HSLAB_MAX_RANK] = {i * dataset->chunk[0]};
        unsigned skipped_filters;
        haddr_t address;
        hsize_t size;
        if (H5Dget_chunk_info_by_coord(dataset->id, corner, &skipped_filters, &address, &size) < 0)
            continue;
        if (skipped_filters == 0 && hslab_saturating_sum(address, size) <= dataset->file->size)
            dataset->chunk_bytes[i] = (struct hslab_range){.begin = address, .end = address + size};
    }
    return HSLAB_OK;
}

static H5Z_filter_t filter_at(hid_t creation, unsigned index)
{
    return H5Pget_filter2(creation, index, NULL, NULL, NULL, 0, NULL, NULL);
}

static enum hslab_chunk_encoding find_encoding(const struct hslab_dataset *dataset, hid_t creation)
{
    const size_t bytes = decoded_chunk_bytes(dataset);
    if (bytes == 0 || bytes > LARGEST_CHUNK)
        return HSLAB_CHUNKS_UNSUPPORTED;
    for (size_t axis = 1; axis < dataset->rank; axis++)
        if (dataset->chunk[axis] != dataset->shape[axis])
            return HSLAB_CHUNKS_UNSUPPORTED;

    const int filters = H5Pget_nfilters(creation);
    if (filters == 0)
        return HSLAB_CHUNKS_UNFILTERED;
    if (filters == 1 && filter_at(creation, 0) == H5Z_FILTER_DEFLATE)
        return HSLAB_CHUNKS_DEFLATED;
    if (filters == 2 && filter_at(creation, 0) == H5Z_FILTER_SHUFFLE &&
        filter_at(creation, 1) == H5Z_FILTER_DEFLATE)
        return HSLAB_CHUNKS_SHUFFLED_AND_DEFLATED;
    return HSLAB_CHUNKS_UNSUPPORTED;
}

enum hslab_status hslab_chunks_examine(struct hslab_pool *pool, struct hslab_dataset *dataset,
                                       hid_t creation, struct hslab_error *err)
{
    dataset->chunk_encoding = find_encoding(dataset, creation);
    if (dataset->chunk_encoding == HSLAB_CHUNKS_UNSUPPORTED)
        return HSLAB_OK;
    cache.datasets++;
    return hslab_defer(pool, forget_dataset, dataset, err) || locate_chunks(pool, dataset, err);
}

/* Returns false unless the stored bytes inflate to exactly the given size. */
static bool inflate(const char *stored, size_t stored_bytes, char *out, size_t bytes)
{
    if (!cache.decompressor)
        cache.decompressor = libdeflate_alloc_decompressor();
    if (!cache.decompressor)
        return false;
    return libdeflate_zlib_decompress(cache.decompressor, stored, stored_bytes, out, bytes, NULL) ==
           LIBDEFLATE_SUCCESS;
}

/* Decode a chunk that is deflated, and perhaps shuffled. Returns false on failure. */
static bool undo_filters(const struct hslab_dataset *dataset, const char *stored,
                         size_t stored_bytes, char *out)
{
    const size_t bytes = decoded_chunk_bytes(dataset);
    const size_t value_size = dataset->type.size;
    if (dataset->chunk_encoding == HSLAB_CHUNKS_DEFLATED || value_size == 1)
        return inflate(stored, stored_bytes, out, bytes);

    char *shuffled = malloc(bytes);
    if (!shuffled)
        return false;
    const bool inflated = inflate(stored, stored_bytes, shuffled, bytes);
    if (inflated)
        hslab_kernels->unshuffle(out, shuffled, bytes / value_size, value_size);
    free(shuffled);
    return inflated;
}

/* Read a chunk as it is stored. Returns false on failure, or if its writer skipped a filter. */
static bool read_stored(hid_t dataset, const hsize_t *corner, void *out, size_t size)
{
    uint32_t skipped_filters = 0;
#if H5_VERSION_GE(2, 0, 0)
    const herr_t outcome =
        H5Dread_chunk2(dataset, H5P_DEFAULT, corner, &skipped_filters, out, &size);
#else
    (void)size;
    const herr_t outcome = H5Dread_chunk(dataset, H5P_DEFAULT, corner, &skipped_filters, out);
#endif
    return outcome >= 0 && skipped_filters == 0;
}

/* Have HDF5 fetch the stored bytes of a chunk, and decode them. Returns false on failure. */
static bool fetch_and_decode(struct hslab_dataset *dataset, size_t first_row, char *out)
{
    struct hslab_error ignored;
    if (hslab_dataset_reopen(dataset, &ignored))
        return false;
    const hsize_t corner[HSLAB_MAX_RANK] = {first_row};
    hsize_t size = 0;
    if (H5Dget_chunk_storage_size(dataset->id, corner, &size) < 0)
        return false;
    if (size == 0 || size > 2 * LARGEST_CHUNK)
        return false;

    if (dataset->chunk_encoding == HSLAB_CHUNKS_UNFILTERED) {
        if (size != decoded_chunk_bytes(dataset))
            return false;
        return read_stored(dataset->id, corner, out, size);
    }
    char *stored = malloc(size);
    if (!stored)
        return false;
    const bool decoded =
        read_stored(dataset->id, corner, stored, size) && undo_filters(dataset, stored, size, out);
    free(stored);
    return decoded;
}

/* Decode the whole chunk that starts at a row. Returns false on failure. */
static bool decode_chunk(struct hslab_dataset *dataset, size_t first_row, char *out)
{
    struct hslab_range location = {0};
    if (dataset->chunk_bytes)
        location = dataset->chunk_bytes[first_row / dataset->chunk[0]];
    if (location.end == 0)
        return fetch_and_decode(dataset, first_row, out);

    const char *stored = dataset->file->data + location.begin;
    const size_t stored_bytes = location.end - location.begin;
    if (dataset->chunk_encoding != HSLAB_CHUNKS_UNFILTERED)
        return undo_filters(dataset, stored, stored_bytes, out);
    if (stored_bytes != decoded_chunk_bytes(dataset))
        return false;
    memcpy(out, stored, stored_bytes);
    return true;
}

bool hslab_chunks_read(struct hslab_dataset *dataset, size_t first, size_t n, void *out)
{
    if (n == dataset->chunk[0])
        return decode_chunk(dataset, first, out);

    struct cache_entry *entry = find_entry(dataset);
    if (!entry)
        entry = add_entry(dataset, decoded_chunk_bytes(dataset));
    if (!entry->values)
        return false;

    const size_t first_row = first - first % dataset->chunk[0];
    if (entry->first_row != first_row) {
        entry->first_row = NO_CHUNK;
        if (!decode_chunk(dataset, first_row, entry->values))
            return false;
        entry->first_row = first_row;
    }
    const size_t row_bytes = hslab_dataset_row_bytes(dataset);
    memcpy(out, entry->values + (first - first_row) * row_bytes, n * row_bytes);
    return true;
}
