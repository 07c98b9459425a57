/*
 * The inside of a routing, which routing.c and par/devices/routing.c share.
 *
 * A counting sort puts the rows in order of destination block. That also groups them by rank, so
 * each rank sends each other rank one span. Answers come back in the same layout, and running the
 * counters again restores the original order, so no row has to carry its origin.
 *
 * The sorted rows of this rank are its "departures", and the rows that other ranks send here are
 * its "arrivals". Rows for this rank's own blocks stay among the departures.
 */
#pragma once

#include "par/blocks.h"

/* The rows that one rank sends to one local block. */
struct hslab_routing_piece {
    size_t rank;
    bool own;     /* whether that rank is this one, so that the rows are among the departures */
    size_t first; /* the place of the first row among the departures or the arrivals */
    size_t count;
};

/* Memory for one kind of row, in the layout of the plan. */
struct hslab_row_buffers {
    struct hslab_buffer departures, arrivals;
    size_t width; /* bytes in a row */
};

struct hslab_routing {
    const struct hslab_blocks *blocks;
    struct hslab_pool *pool;      /* holds the buffers */
    struct hslab_pool *plan_pool; /* holds the pieces, and is released for each new plan */

    /* The plan. Rows that are not sent have the destination blocks->count, and so sort last. */
    const uint32_t *destinations; /* by row */
    size_t rows;
    size_t *departure_starts; /* by destination, then the total: its first row in the departures */
    size_t *arrival_starts;   /* by rank, then the total: its first row in the arrivals */
    struct hslab_routing_piece *pieces; /* in order of local block, and then of sending rank */
    size_t *first_piece;                /* by local block, then the total */

    /* Many rows are cut into lanes, each of which one thread counts and sorts. */
    size_t lanes;
    size_t *lane_starts; /* by lane and destination: its first row in the departures */
    size_t *lane_next;   /* the same, as counters */

    /* The transfer in progress. */
    size_t *next;                            /* by destination: the counters of the counting sort */
    struct hslab_span *departing, *arriving; /* by rank: its part of each buffer */
    struct hslab_row_buffers sent, answers;
};

/* The indices of the pieces that come to a local block. */
static inline struct hslab_range hslab_routing_pieces_of(const struct hslab_routing *routing,
                                                         size_t block)
{
    const size_t index = block - routing->blocks->local.begin;
    return (struct hslab_range){
        .begin = routing->first_piece[index],
        .end = routing->first_piece[index + 1],
    };
}
