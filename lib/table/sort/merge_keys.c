#include "table/sort/merge_keys.h"

#include "kernel/move.h"

/* List the distinct keys that the sort has brought to this rank. */
static void take_sorted_keys(struct hslab_merged_keys *merged, size_t words)
{
    struct hslab_sort *sort = merged->sort;
    const size_t bytes = words * sizeof(uint64_t);
    size_t distinct = 0;
    size_t arrival = 0;
    for (size_t bucket = sort->buckets.local.begin; bucket < sort->buckets.local.end; bucket++) {
        const struct hslab_sorted sorted = hslab_sort_take(sort, bucket);
        for (size_t i = 0; i < sorted.count; i++) {
            const uint64_t *key = (const uint64_t *)sorted.data + i * words;
            if (distinct == 0 || memcmp(key, merged->keys + (distinct - 1) * words, bytes) != 0) {
                memcpy(merged->keys + distinct * words, key, bytes);
                distinct++;
            }
            merged->targets[arrival++] = (uint32_t)(distinct - 1);
        }
    }
    merged->count = distinct;
}

enum hslab_status hslab_merge_keys(struct hslab_pool *pool, struct hslab_merged_keys *merged,
                                   const struct hslab_world *world, const struct hslab_keyset *set,
                                   struct hslab_error *err)
{
    const uint64_t *keys = set->keys;
    const size_t words = set->words;
    const size_t n = set->count;

    /* The set has each key's words together, but the sort needs an array for each word. */
    uint64_t *by_word;
    if (hslab_agree(world, HSLAB_BULK(pool, by_word, n * words, err), err))
        return HSLAB_FAILED;
    if (n > 0) {
        for (size_t w = 0; w < words; w++)
            hslab_copy_strided(by_word + w * n, sizeof *keys, keys + w, words * sizeof *keys, n,
                               sizeof *keys);
    }

    if (hslab_sort_words(pool, &merged->sort, world, by_word, words, n, HSLAB_TIES_TOGETHER, err))
        return HSLAB_FAILED;
    if (hslab_sort_carry(merged->sort, keys, words * sizeof *keys, err))
        return HSLAB_FAILED;

    const size_t arrivals = merged->sort->arrivals;
    const enum hslab_status status = HSLAB_BULK(pool, merged->targets, arrivals, err) ||
                                     HSLAB_BULK(set->pool, merged->keys, arrivals * words, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    take_sorted_keys(merged, words);
    return HSLAB_OK;
}
