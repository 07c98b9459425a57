/*
 * Fetching any rows of a table, while each rank reads only its own share. The numbers of the rows
 * are routed to the ranks that have them, and the values come back one column at a time.
 */
#pragma once

#include "par/blocks.h"
#include "particle/near/pick.h"

struct hslab_fetcher {
    /* Private. */
    struct hslab_pool *pool;
    size_t threads;
    struct hslab_picker *pickers; /* by column */
    struct hslab_blocks ranks;
    struct hslab_blocks shares; /* in which a block is a row */
    struct hslab_routing *routing;
    struct hslab_buffer destinations, arrivals, answers;
    const size_t *wanted; /* the rows that this rank is to read */
    size_t wanted_count;
};

/* *fetcher must not move afterwards. memory is for copies of what is not mapped. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_fetcher_start(
    struct hslab_pool *pool, struct hslab_fetcher *fetcher, const struct hslab_world *world,
    struct hslab_table *table, const struct hslab_column *columns, size_t count, size_t memory,
    struct hslab_error *err);

/* Say which rows this rank wants. The list has to last until the next call. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_fetcher_ask(struct hslab_fetcher *fetcher,
                                                    const size_t *rows, size_t n,
                                                    struct hslab_error *err);

/* Fill out with those rows of column c. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_fetch(struct hslab_fetcher *fetcher, size_t c, void *out,
                                              struct hslab_error *err);
