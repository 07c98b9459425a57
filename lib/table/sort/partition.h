/*
 * A table too large for memory, dealt into a scratch file as buckets that are in order of key and
 * each fit. Within a bucket, rows keep their order. The keys are read three times: for a sample,
 * to count each bucket's rows, and to write every row straight to its place.
 */
#pragma once

#include "par/blocks.h"
#include "pipe/spill.h"
#include "table/sort/keyset.h"
#include "table/sort/ordering.h"

struct hslab_partition {
    struct hslab_blocks buckets;
    size_t *starts; /* each bucket's first row, then the total */
    size_t words;

    /* The rows, bucket after bucket, with the chosen columns. Read them a batch at a time. */
    struct hslab_table table;

    /* Private: a record is a row's key and then its columns. */
    struct hslab_spill spill;
    size_t width, *offsets;
    struct hslab_buffer records;
    struct hslab_range loaded;
};

/* *partition must not move afterwards. The table has no filter. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_partition_create(
    struct hslab_pool *pool, struct hslab_partition *partition, const struct hslab_world *world,
    struct hslab_ordering *ordering, enum hslab_ties ties, size_t memory, struct hslab_error *err);

static inline struct hslab_range hslab_partition_rows(const struct hslab_partition *partition,
                                                      size_t bucket)
{
    return (struct hslab_range){partition->starts[bucket], partition->starts[bucket + 1]};
}

/* The keys of n rows, laid out as hslab_ordering_make() does. */
HSLAB_NODISCARD enum hslab_status hslab_partition_keys(struct hslab_partition *partition,
                                                       size_t first, size_t n, uint64_t *words,
                                                       struct hslab_error *err);

/*
 * Put a bucket's distinct keys into a new set in pool. If ordered, their numbers ascend with them.
 */
HSLAB_NODISCARD enum hslab_status hslab_partition_distinct(struct hslab_pool *pool,
                                                           struct hslab_keyset *set,
                                                           struct hslab_partition *partition,
                                                           size_t bucket, bool ordered,
                                                           struct hslab_error *err);

/* Count the distinct keys on all ranks, and on those before this one. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_partition_count(struct hslab_partition *partition,
                                                        size_t *total, size_t *before,
                                                        struct hslab_error *err);
