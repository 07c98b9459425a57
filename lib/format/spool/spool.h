/*
 * A spool holds the rows of events that a running program has made, until they can be put in order.
 *
 * A rank that makes rows is a generator. It collects those of each product in memory, and passes
 * them on as a packet: to its own log, which is a scratch file, or to a writer, which is a rank
 * that only puts packets in its log. At the end, load.h makes events of all the logs.
 */
#pragma once

#include "events/events.h"
#include "par/feed/feed.h"
#include "pipe/spill.h"

/* How much of a product there is. */
struct hslab_spool_counts {
    size_t rows;
    size_t runs; /* of rows with one key; the end of a packet ends a run */
    size_t key_changes;
};

/* It is followed by an extent for each run, and then by the rows of each column in turn. */
struct hslab_packet_header {
    size_t generator, product;
    struct hslab_range rows, runs; /* among all that the generator has made of the product */
};

struct hslab_spooled_product {
    /* Set these, and zero the rest. */
    const char *name;
    const struct hslab_column *columns;
    size_t column_count;
    const size_t *key_parts; /* by column: the part of the key that it holds, or HSLAB_KEY_PARTS */
    size_t writer;           /* the one that this rank feeds with it, if there are any */

    struct hslab_spool_counts made; /* by this rank */
    struct hslab_event_key last_key;

    /* What has not been passed on. Each column has room for capacity rows. */
    size_t capacity;
    size_t rows, runs;
    struct hslab_extent *extents;
    char *values;
};

struct hslab_spool {
    /* Set these, and zero the rest. */
    struct hslab_pool *pool;
    const struct hslab_world *world;
    struct hslab_spooled_product *products;
    size_t product_count;
    size_t writers; /* how many of the last ranks are writers */

    struct hslab_feed *feed; /* NULL if there are no writers */
    size_t longest_packet;
    char *packet; /* room for one */

    struct hslab_pool *log_pool;
    struct hslab_spill log; /* a generator that feeds writers has none */
    size_t log_bytes;
};

static inline bool hslab_spool_is_writer(const struct hslab_spool *spool)
{
    return spool->world->rank >= spool->world->size - spool->writers;
}

/* memory is for the rows that have not been passed on. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_spool_start(struct hslab_spool *spool, size_t memory,
                                                    struct hslab_error *err);

/* Add rows to product p. values has a pointer for each column; those of the key are not used. */
HSLAB_NODISCARD enum hslab_status hslab_spool_add(struct hslab_spool *spool, size_t p,
                                                  const struct hslab_event_key *key, size_t rows,
                                                  const void *const *values,
                                                  struct hslab_error *err);

/*
 * Get all the rows into the logs. A writer stays here until every generator has come. status is
 * that of this rank's work so far. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_spool_finish(struct hslab_spool *spool,
                                                     enum hslab_status status,
                                                     struct hslab_error *err);
