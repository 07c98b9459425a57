/*
 * Values with parts of variable length: strings, and HDF5's ragged sequences. In memory they hold
 * pointers, as HDF5 has them, and what those point at is in a heap. Whoever reads such values goes
 * batch by batch, and empties the heap in between:
 *
 *     for (size_t first = 0, n = 0; first < rows; first += n) {
 *         n = hslab_min(hslab_heap_next_batch(heap, n), rows - first);
 *         ... read n rows, and use them
 *     }
 */
#pragma once

#include "io/dataset.h"
#include "par/collective.h"

struct hslab_heap {
    struct hslab_pool *pool; /* a subpool that holds nothing else */
    size_t bytes;            /* that are in it */
};

/* Empty the heap, which last_rows have filled, and give the rows that a batch should now have. */
size_t hslab_heap_next_batch(struct hslab_heap *heap, size_t last_rows);

/* Read n elements of an open list as a type, with what they point at in the heap. False on failure.
 */
bool hslab_heap_read(struct hslab_heap *heap, hid_t dataset, hid_t type, size_t first, size_t n,
                     void *values);

/*
 * The same for some rows of a described dataset, even one that is marked as unreadable. If they
 * hold references, *home is set to an object of their file, which is valid until another is opened;
 * else home is NULL.
 */
HSLAB_NODISCARD enum hslab_status hslab_heap_fetch(struct hslab_heap *heap,
                                                   const struct hslab_dataset *dataset, hid_t type,
                                                   struct hslab_range rows, void *values,
                                                   hid_t *home, struct hslab_error *err);

/* A type as bytes in pool, for H5Tdecode2(). */
HSLAB_NODISCARD enum hslab_status hslab_h5_encode_type(struct hslab_pool *pool,
                                                       struct hslab_span *encoded, hid_t type,
                                                       struct hslab_error *err);

/* Whether a type has strings or sequences of variable length, at any depth. */
bool hslab_h5_has_pointers(hid_t type);

/*
 * Called for count consecutive values of a type that is neither a record nor an array. For a
 * sequence it is called before the visit goes into it. Returning false ends the visit.
 */
typedef bool hslab_leaf_visitor(void *context, hid_t type, char *values, size_t count);

/* Visit all that some values in memory consist of. Returns false if the visitor has. */
bool hslab_h5_visit_leaves(hid_t type, void *values, size_t count, hslab_leaf_visitor *visit,
                           void *context);

/* A hash of the content of some values, wherever their pointers lead. seed may be another hash. */
uint64_t hslab_h5_hash_values(uint64_t seed, hid_t type, const void *values, size_t count);
