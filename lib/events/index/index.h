/*
 * The index shows events in order of key, which is how every layout stores them. It copies no rows.
 * It lists the key of every event and, for each product, the rows of every key and where those rows
 * are in the sources. The lists are in a scratch file that any rank can read, so memory does not
 * grow with the number of events.
 *
 * build.h makes an index. This file has its structure, and the ways to look things up in it. A
 * "sorted row" is a row's number in order of key, and a "source row" is its number in the product's
 * own table.
 */
#pragma once

#include "events/index/kinship.h"
#include "pipe/spill.h"

/* Consecutive extents of a product that also lie together in the scratch file. */
struct hslab_extent_segment {
    size_t first_extent;
    size_t first_row;  /* the sorted row at which its first extent starts */
    size_t stored_row; /* the number that the scratch file has for that row */
    size_t offset;     /* in the scratch file, in bytes */
};

/* The start of some sorted rows that are consecutive source rows. They end where the next starts.
 */
struct hslab_stretch {
    size_t row;
    size_t source_row;
};

/* A wanted product, in order of key. */
struct hslab_indexed_product {
    struct hslab_event_index *index;
    struct hslab_product *product;
    struct hslab_table rows;    /* sorted by key; rows with equal keys keep their order */
    struct hslab_table extents; /* one column, with a struct hslab_extent for each key with rows */
    bool has_event_rows;        /* as opposed to only rows of subruns, runs and the file */
    bool has_repeats;           /* some rows are left out, as copies of another source's */

    /*
     * The rest is private to this folder. After the segments comes one more, which has the totals.
     *
     * If the product's parts were already in order, each is a segment, whose stored rows are source
     * rows, and there are no stretches. Otherwise the product has one segment, and a list of
     * stretches in the scratch file.
     */
    struct hslab_extent_segment *segments;
    size_t segment_count;
    size_t stretches_offset;
    size_t stretch_count;

    /* The stretches in order of source row, once a pointer has needed them; see moves.h. */
    struct hslab_move *moves;
    size_t move_count;

    /* For each part, the number of the first that has the same rows; or NULL. See repeats.h. */
    size_t *originals;
};

struct hslab_event_index {
    struct hslab_pool *pool;
    struct hslab_events *events;
    struct hslab_table keys; /* one column, with a struct hslab_event_key for each event */
    size_t empty_events;     /* how many events have no rows in any wanted product */
    struct hslab_indexed_product *products;
    size_t product_count;
    struct hslab_kinship kinship;
    struct hslab_attributes attributes; /* of the root; see attributes.h */

    /* Private to this folder. */
    struct hslab_spill spill;
    size_t keys_offset;
};

/* The number of the product with a name, or index->product_count if there is none. */
size_t hslab_index_find_product(const struct hslab_event_index *index, const char *name);

/* Read the keys of events [first, first + n). */
HSLAB_NODISCARD enum hslab_status hslab_index_read_keys(const struct hslab_event_index *index,
                                                        size_t first, size_t n,
                                                        struct hslab_event_key *keys,
                                                        struct hslab_error *err);

/* Read a product's extents [first, first + n), whose rows are sorted rows. */
HSLAB_NODISCARD enum hslab_status hslab_index_read_extents(
    const struct hslab_indexed_product *indexed, size_t first, size_t n,
    struct hslab_extent *extents, struct hslab_error *err);

#define HSLAB_INDEX_BATCH 1024 /* keys, extents or stretches that are read at a time */

/*
 * Read up to HSLAB_INDEX_BATCH stretches, from the one that contains a sorted row. They are
 * followed by one more item, whose row is where the last of them ends.
 */
HSLAB_NODISCARD enum hslab_status hslab_index_read_stretches(
    const struct hslab_indexed_product *indexed, size_t row,
    struct hslab_stretch stretches[HSLAB_INDEX_BATCH + 1], struct hslab_error *err);

/* For a product whose parts were in order: the end of the part that has a sorted row. */
size_t hslab_index_segment_end(const struct hslab_indexed_product *indexed, size_t row);

/* Called for n sorted rows that are consecutive source rows. */
typedef enum hslab_status hslab_stretch_visitor(void *context, struct hslab_stretch stretch,
                                                size_t n, struct hslab_error *err);

/* Visit sorted rows [first, first + n), in as few stretches as they make. */
HSLAB_NODISCARD enum hslab_status hslab_visit_stretches(const struct hslab_indexed_product *indexed,
                                                        size_t first, size_t n,
                                                        hslab_stretch_visitor *visit, void *context,
                                                        struct hslab_error *err);

/* The same, with each stretch cut into pieces that lie in one part. */
typedef enum hslab_status hslab_part_visitor(void *context, const struct hslab_part *part,
                                             struct hslab_stretch piece, size_t n,
                                             struct hslab_error *err);
HSLAB_NODISCARD enum hslab_status hslab_visit_part_rows(const struct hslab_indexed_product *indexed,
                                                        size_t first, size_t n,
                                                        hslab_part_visitor *visit, void *context,
                                                        struct hslab_error *err);

/* Goes through a product's extents. To start at the first, set indexed and zero the rest. */
struct hslab_extent_cursor {
    const struct hslab_indexed_product *indexed;
    size_t next;
    struct hslab_range loaded; /* the extents that are in batch */
    struct hslab_extent batch[HSLAB_INDEX_BATCH];
};

/* Move the cursor so that the next extent is the one that contains a sorted row. */
HSLAB_NODISCARD enum hslab_status hslab_extent_seek(struct hslab_extent_cursor *cursor, size_t row,
                                                    struct hslab_error *err);

/* Give the next extent, which must exist. */
HSLAB_NODISCARD enum hslab_status hslab_extent_next(struct hslab_extent_cursor *cursor,
                                                    struct hslab_extent *extent,
                                                    struct hslab_error *err);

/* Finds the numbers of events, given their keys in order. To start, set index and zero the rest. */
struct hslab_event_cursor {
    const struct hslab_event_index *index;
    size_t next;
    struct hslab_range loaded; /* the events whose keys are in batch */
    struct hslab_event_key batch[HSLAB_INDEX_BATCH];
};

/* The number that stands for the key of a subrun, a run or the file. */
#define HSLAB_NOT_AN_EVENT (-1)

/*
 * Give an event's place among all the events, from 0. The key must be in the index, and must not be
 * lower than the one that the cursor was last given.
 */
HSLAB_NODISCARD enum hslab_status hslab_event_number(struct hslab_event_cursor *cursor,
                                                     const struct hslab_event_key *key,
                                                     int64_t *number, struct hslab_error *err);
