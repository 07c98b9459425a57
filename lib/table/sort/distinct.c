/* The distinct keys in the buckets of a partition, for tools that group rows. */
#include "table/sort/partition.h"

#include "kernel/move.h"
#include "kernel/radix.h"
#include "par/collective.h"

/* Number a set's keys anew, in ascending order. */
static enum hslab_status renumber_in_order(struct hslab_keyset *set, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t n = set->count;
    const size_t words = set->words;

    struct hslab_radix *radix;
    uint32_t *order;
    if (hslab_radix_create(&local, &radix, n, err) || HSLAB_BULK(&local, order, n, err))
        return HSLAB_FAILED;
    uint64_t *unsorted, *sorted;
    if (HSLAB_BULK(&local, unsorted, n * words, err) || HSLAB_BULK(&local, sorted, n * words, err))
        return HSLAB_FAILED;

    /* The set has each key's words together, but sorting needs an array for each word. */
    for (size_t w = 0; w < words; w++)
        hslab_copy_strided(unsorted + w * n, sizeof(uint64_t), set->keys + w,
                           words * sizeof(uint64_t), n, sizeof(uint64_t));
    hslab_radix_order(radix, order, unsorted, words, n);
    for (size_t w = 0; w < words; w++)
        hslab_gather(sorted + w * n, unsorted + w * n, order, n, sizeof(uint64_t));

    /* Start the set again. The numbers that it gives are not needed, and overwrite order. */
    *set = (struct hslab_keyset){.pool = set->pool, .words = words};
    return hslab_keyset_number(set, order, sorted, n, err);
}

enum hslab_status hslab_partition_distinct(struct hslab_pool *pool, struct hslab_keyset *set,
                                           struct hslab_partition *partition, size_t bucket,
                                           bool ordered, struct hslab_error *err)
{
    *set = (struct hslab_keyset){.pool = pool, .words = partition->words};
    const size_t step = hslab_partition_batch_rows(partition);
    uint64_t *keys;
    if (HSLAB_BULK(pool, keys, step * set->words, err))
        return HSLAB_FAILED;

    const struct hslab_range rows = hslab_partition_rows(partition, bucket);
    for (size_t first = rows.begin; first < rows.end; first += step) {
        const size_t n = hslab_min(rows.end - first, step);
        uint32_t numbers[HSLAB_BATCH];
        if (hslab_partition_keys(partition, first, n, keys, err) ||
            hslab_keyset_number(set, numbers, keys, n, err))
            return HSLAB_FAILED;
    }

    if (!ordered || set->count == 0)
        return HSLAB_OK;
    return renumber_in_order(set, err);
}

/* Add the number of distinct keys in each of this rank's buckets to *count. */
static enum hslab_status count_own_keys(struct hslab_partition *partition, size_t *count,
                                        struct hslab_error *err)
{
    const struct hslab_range mine = partition->buckets.local;
    for (size_t bucket = mine.begin; bucket < mine.end; bucket++) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        struct hslab_keyset set;
        if (hslab_partition_distinct(&local, &set, partition, bucket, false, err))
            return HSLAB_FAILED;
        *count += set.count;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_partition_count(struct hslab_partition *partition, size_t *total,
                                        size_t *before, struct hslab_error *err)
{
    const struct hslab_world *world = partition->buckets.world;
    size_t count = 0;
    if (hslab_agree(world, count_own_keys(partition, &count, err), err))
        return HSLAB_FAILED;

    *before = hslab_rank_range(world, count, total).begin;
    return HSLAB_OK;
}
