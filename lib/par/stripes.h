/*
 * Large writes of an array whose pieces the ranks hold in turn, as they do the rings of a map. The
 * array is cut into stripes of about a megabyte. Each piece is sent to the rank of its stripe,
 * which joins it to its neighbours and writes them together.
 */
#pragma once

#include "par/pack.h"

/* Writes items [first, first + n) of the array. */
typedef enum hslab_status hslab_stripe_writer(void *context, size_t first, size_t n,
                                              const void *items, struct hslab_error *err);

struct hslab_stripes {
    /* Set these, and zero the rest. */
    struct hslab_pool *pool;
    const struct hslab_world *world;
    size_t item_bytes;
    hslab_stripe_writer *write;
    void *context;

    /* Private. */
    struct hslab_pool *memory;     /* of what has been added since the last flush */
    struct hslab_packer *outgoing; /* by rank, or NULL if nothing has been */
};

/* How many items make a stripe for each rank. To bound memory, flush after about so many. */
size_t hslab_stripes_round(const struct hslab_stripes *stripes);

/* Add a piece that overlaps no other. A rank that is alone writes it at once. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_stripes_add(struct hslab_stripes *stripes, size_t first,
                                                    size_t n, const void *items,
                                                    struct hslab_error *err);

/* Agree on the status of adding, and write what all the ranks have added. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_stripes_flush(struct hslab_stripes *stripes,
                                                      enum hslab_status status,
                                                      struct hslab_error *err);
