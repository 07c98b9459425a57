/*
 * A partition lets a table that is too large for memory be sorted or grouped. Its rows are copied
 * to a spill file in buckets. No key in a bucket is above any in the next, and a bucket is meant
 * to fit in memory, so each rank can then work on its own buckets one at a time. Within a bucket,
 * rows keep the order that they had in the table.
 */
#pragma once

#include "table/sort/keyset.h"
#include "table/sort/ordering.h"
#include "table/sort/runs.h"

struct hslab_partition {
    struct hslab_blocks buckets; /* buckets.local are this rank's */
    size_t words;                /* in each key */

    /*
     * The rows, bucket after bucket, with the input's chosen columns. A rank can read only its own
     * buckets. The rows of the latest read stay in memory, so read all the columns of one range
     * before moving on.
     */
    struct hslab_table table;

    /* Private to this folder. The file has a record for each row: its key, and then its columns. */
    struct hslab_runs *runs;
    size_t record_bytes;
    size_t *offsets;             /* of each column in a record */
    struct hslab_buffer records; /* those of the latest read */
    struct hslab_range loaded;   /* the rows that they are */
};

/* Making and reading a partition: partition.c. */

/*
 * Partition an ordering's table, which has no filter, using about memory bytes on each rank. ties
 * says whether equal keys have to share a bucket. The buckets leave room bytes for each of their
 * rows, beyond what sorting them takes. *partition must not move afterwards, and its file is
 * deleted when pool is released. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_partition_with_room(struct hslab_pool *pool,
                                                            struct hslab_partition *partition,
                                                            const struct hslab_world *world,
                                                            struct hslab_ordering *ordering,
                                                            enum hslab_ties ties, size_t memory,
                                                            size_t room, struct hslab_error *err);

/* The same with no such room. Collective. */
HSLAB_NODISCARD static inline enum hslab_status hslab_partition_create(
    struct hslab_pool *pool, struct hslab_partition *partition, const struct hslab_world *world,
    struct hslab_ordering *ordering, enum hslab_ties ties, size_t memory, struct hslab_error *err)
{
    return hslab_partition_with_room(pool, partition, world, ordering, ties, memory, 0, err);
}

/* The rows of partition->table that are in one of this rank's buckets. There may be none. */
static inline struct hslab_range hslab_partition_rows(const struct hslab_partition *partition,
                                                      size_t bucket)
{
    return hslab_runs_rows(partition->runs, bucket);
}

/* How many rows to read at a time from a bucket that is gone through in batches. */
static inline size_t hslab_partition_batch_rows(const struct hslab_partition *partition)
{
    return hslab_batch_rows(partition->record_bytes);
}

/* Read the keys of n rows. Word w of row first + i goes to words[w * n + i]. */
HSLAB_NODISCARD enum hslab_status hslab_partition_keys(struct hslab_partition *partition,
                                                       size_t first, size_t n, uint64_t *words,
                                                       struct hslab_error *err);

/* For records that the caller has read with hslab_runs_read(): copy out their keys, or column c. */
void hslab_record_keys(const struct hslab_partition *partition, const char *records, size_t n,
                       uint64_t *words);
void hslab_record_column(const struct hslab_partition *partition, const char *records, size_t n,
                         size_t c, void *values);

/* The distinct keys of a partition that was made with HSLAB_TIES_TOGETHER: distinct.c. */

/*
 * Put a bucket's distinct keys into a new set in pool. If ordered is true, they are numbered in
 * ascending order, and otherwise in the order of their first rows.
 */
HSLAB_NODISCARD enum hslab_status hslab_partition_distinct(struct hslab_pool *pool,
                                                           struct hslab_keyset *set,
                                                           struct hslab_partition *partition,
                                                           size_t bucket, bool ordered,
                                                           struct hslab_error *err);

/* Count the distinct keys on all ranks, and on the ranks before this one. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_partition_count(struct hslab_partition *partition,
                                                        size_t *total, size_t *before,
                                                        struct hslab_error *err);
