/*
 * Undoing the filters that HDF5 applies to chunks. Deflate, shuffle, Fletcher's checksum, LZF,
 * Blosc and Zstandard are undone here. Szip, n-bit and scale-offset are left to HDF5.
 */
#pragma once

#include "io/hdf5/h5.h"

#define HSLAB_MOST_FILTERS 6

/* The filters of a dataset, in the order in which its writer applied them. */
struct hslab_filters {
    bool need_hdf5; /* hslab_filters_undo() cannot undo them, and the list is not complete */
    size_t count;
    struct hslab_filter {
        H5Z_filter_t id;
        unsigned parameter; /* its first, which for shuffle is the size of an element */
    } items[HSLAB_MOST_FILTERS];

    const char *unknown; /* the name and number of a filter that nothing can undo, or NULL */
};

/* List the filters in a dataset's creation properties, and teach HDF5 those that it lacks. */
HSLAB_NODISCARD enum hslab_status hslab_filters_list(struct hslab_pool *pool,
                                                     struct hslab_filters *filters, hid_t creation,
                                                     struct hslab_error *err);

/* A chunk as it is in the file. */
struct hslab_encoded_chunk {
    const char *data;
    size_t size;
    uint32_t skipped; /* bit i is set if the writer did not apply filter i to this chunk */
};

/*
 * Decode a chunk into out, which has size bytes, and give the number of bytes that it turned out to
 * have. That is 0 if the chunk is damaged or unusual; HDF5 should then read it, and will say what
 * is wrong. This fails only if memory runs out. spare is NULL, or a buffer that has its pool, and
 * saves allocating memory for each chunk.
 */
HSLAB_NODISCARD enum hslab_status hslab_filters_undo(const struct hslab_filters *filters,
                                                     struct hslab_encoded_chunk chunk, char *out,
                                                     size_t size, struct hslab_buffer *spare,
                                                     size_t *decoded, struct hslab_error *err);
