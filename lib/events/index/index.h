/*
 * Events in order of key, as every layout stores them. The index is in a scratch file that any rank
 * can read, so memory does not grow with the number of events.
 */
#pragma once

#include "events/events.h"
#include "pipe/spill.h"

/* Extents that lie together in the scratch, where their rows count from stored_row. */
struct hslab_segment {
    size_t extent, row; /* its first */
    size_t at, stored_row;
};

/* A wanted product. */
struct hslab_indexed {
    struct hslab_event_index *index;
    struct hslab_product *product;
    struct hslab_table rows;    /* in order of key, and otherwise as they came */
    struct hslab_table extents; /* one column, with an extent for each key that has rows */
    bool of_events;             /* whether any is an event's */

    /*
     * Private. Segments end with one that has the totals. If the rows had to be sorted, there is
     * one segment, and stretches list those that follow one another in the product too.
     */
    struct hslab_segment *segments;
    size_t segment_count, stretches_at, stretch_count;
};

struct hslab_event_index {
    struct hslab_pool *pool;
    struct hslab_events *events;
    struct hslab_table keys; /* one column */
    size_t bare;             /* events with no rows */
    struct hslab_indexed *products;
    size_t count;
    struct hslab_spill spill;
    size_t keys_at;
};

/*
 * The events are the distinct keys of all the products, and those that the sources list. One that
 * two sources have is an error. *index must not move afterwards. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_index_events(struct hslab_pool *pool,
                                                     struct hslab_event_index *index,
                                                     const struct hslab_world *world,
                                                     struct hslab_events *events, size_t memory,
                                                     struct hslab_error *err);

/* For that: give the tables their columns, once they have their lengths. */
HSLAB_NODISCARD enum hslab_status hslab_index_views(struct hslab_event_index *index,
                                                    struct hslab_error *err);

struct hslab_stretch {
    size_t row, source_row;
};

/* Goes through a product's extents. Zero it but for of. */
struct hslab_extent_cursor {
    const struct hslab_indexed *of;
    size_t next;
    struct hslab_range loaded;
    struct hslab_extent batch[1024];
};

/* Move it to the extent with a row. */
HSLAB_NODISCARD enum hslab_status hslab_extent_seek(struct hslab_extent_cursor *cursor, size_t row,
                                                    struct hslab_error *err);

/* Give the next, of which there must be one. */
HSLAB_NODISCARD enum hslab_status hslab_extent_next(struct hslab_extent_cursor *cursor,
                                                    struct hslab_extent *extent,
                                                    struct hslab_error *err);

/* Finds events' places among them all. Zero it but for index. */
struct hslab_event_cursor {
    const struct hslab_event_index *index;
    size_t next;
    struct hslab_range loaded;
    struct hslab_event_key batch[1024];
};

/* Keys must come in order, and be in the index. One that is no event's has the place -1. */
HSLAB_NODISCARD enum hslab_status hslab_event_place(struct hslab_event_cursor *cursor,
                                                    const struct hslab_event_key *key,
                                                    int64_t *place, struct hslab_error *err);
