/*
 * An HDF5 dataset as it is stored: an array of elements of the file's own type, which may be
 * records. This folder fetches elements, and is private to lib/io; a struct hslab_dataset turns
 * them into values. open.c chooses one of four readers for each dataset:
 *
 *   1. Contiguous elements are copied from the file's mapping.
 *   2. Chunks are decoded by chunks.c.
 *   3. A virtual dataset is put together from its sources by virtual_read.c.
 *   4. The rest, such as compact datasets and strings of variable length, is read by HDF5.
 */
#pragma once

#include "io/stored/strided.h"

/* What to fetch from a dataset. The result is an array in C order, with the slab's shape. */
struct hslab_fetch {
    struct hslab_hyperslab slab; /* inside the dataset, and not empty */
    size_t offset, size;         /* the bytes to take from each element */

    /*
     * If this is not 0, HDF5 converts each element to this type, which has size bytes, under the
     * transfer properties. That is the only way to fetch elements that point into their file.
     */
    hid_t type, transfer;

    size_t threads; /* as a struct hslab_dataset has it */
};

struct hslab_stored;
typedef enum hslab_status hslab_stored_reader(struct hslab_stored *stored,
                                              const struct hslab_fetch *fetch, void *out,
                                              struct hslab_error *err);

struct hslab_stored {
    struct hslab_file *file; /* where the path starts; a link may lead on to another file */
    const char *path;

    bool usable; /* it has a shape, of at most HSLAB_MAX_RANK axes; if not, it cannot be read */
    bool scalar; /* it has no axes, and is treated as having one of length 1 */
    size_t rank, shape[HSLAB_MAX_RANK];
    size_t chunk[HSLAB_MAX_RANK]; /* the shape of a chunk, or zeros */

    size_t element_size;
    bool variable; /* an element has parts of variable length, so a fetch must give a type */
    bool is_virtual;

    const char *mapped; /* the elements in a file's mapping, if they lie together there */
    hslab_stored_reader *read;
    void *reader; /* the state of read() */

    hid_t id;           /* valid only after hslab_stored_reopen() */
    size_t cache_bytes; /* for HDF5's own cache of chunks */
};

/* Make stored->id valid. It stays so until another file or dataset is opened; see handles.h. */
HSLAB_NODISCARD enum hslab_status hslab_stored_reopen(struct hslab_stored *stored,
                                                      struct hslab_error *err);

/* Fetch elements with the dataset's reader. */
HSLAB_NODISCARD hslab_stored_reader hslab_stored_read;

/* The readers that need no state. */
HSLAB_NODISCARD hslab_stored_reader hslab_read_from_mapping;
HSLAB_NODISCARD hslab_stored_reader hslab_read_with_hdf5;

/*
 * Have HDF5 read a slab of whole elements into the low corner of an array of the given shape. It
 * may leave alone those that were never written.
 */
HSLAB_NODISCARD enum hslab_status hslab_read_into_corner(struct hslab_stored *stored,
                                                         const struct hslab_fetch *fetch,
                                                         const size_t *shape, void *out,
                                                         struct hslab_error *err);
