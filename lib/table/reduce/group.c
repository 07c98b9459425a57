/*
 * Each rank tallies its share of the rows. Bins are the same on every rank, so they are then merged
 * by a reduction. Distinct keys are merged by a sort, which brings each key's tallies to one rank.
 *
 * If the groups outgrow any rank's memory, that work is thrown away, and the rows go through a
 * spill file instead; see spilled.h.
 */
#include "table/reduce/group.h"

#include "kernel/move.h"
#include "table/hold.h"
#include "table/reduce/spilled.h"

/* About the bytes that a word of a key takes as it is numbered, sorted, sent and merged. */
#define BYTES_PER_KEY_WORD 200

/* Tallies may take this part of the memory, since they are copied as they grow and are merged. */
#define TALLY_COPIES 3

#define EDGE_SHARE 8 /* the edges of bins may take one part in this many of the memory */

/*
 * Replace the grouping's keys by the distinct ones that the sort has brought to this rank, in
 * order, of which there are *count. (*targets)[i] is which of them the i-th arrival has.
 */
static enum hslab_status take_sorted_keys(struct hslab_grouping *grouping, struct hslab_sort *sort,
                                          uint32_t **targets, size_t *count,
                                          struct hslab_error *err)
{
    const size_t words = grouping->key.words;
    const size_t bytes = words * sizeof(uint64_t);
    uint64_t *keys;
    if (HSLAB_BULK(grouping->pool, *targets, sort->arrivals, err) ||
        HSLAB_BULK(grouping->pool, keys, sort->arrivals * words, err))
        return HSLAB_FAILED;

    size_t distinct = 0;
    size_t arrival = 0;
    for (size_t bucket = sort->buckets.local.begin; bucket < sort->buckets.local.end; bucket++) {
        const struct hslab_sorted sorted = hslab_sort_take(sort, bucket);
        for (size_t i = 0; i < sorted.count; i++) {
            const uint64_t *key = (const uint64_t *)sorted.data + i * words;
            if (distinct == 0 || memcmp(key, keys + (distinct - 1) * words, bytes) != 0) {
                memcpy(keys + distinct * words, key, bytes);
                distinct++;
            }
            (*targets)[arrival++] = (uint32_t)(distinct - 1);
        }
    }
    grouping->distinct.keys = keys;
    *count = distinct;
    return HSLAB_OK;
}

/* Merge the ranks' groups by key, and leave each rank with a range of the result. Collective. */
static enum hslab_status merge_by_key(struct hslab_grouping *grouping,
                                      const struct hslab_world *world, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const uint64_t *keys = grouping->distinct.keys;
    const size_t words = grouping->key.words;
    const size_t n = grouping->distinct.count;

    /* The set has each key's words together, but the sort needs an array for each word. */
    uint64_t *by_word;
    enum hslab_status status = HSLAB_BULK(&local, by_word, n * words, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (n > 0) {
        for (size_t w = 0; w < words; w++)
            hslab_copy_strided(by_word + w * n, sizeof *keys, keys + w, words * sizeof *keys, n,
                               sizeof *keys);
    }

    struct hslab_sort *sort;
    if (hslab_sort_words(&local, &sort, world, by_word, words, n, HSLAB_TIES_TOGETHER, err))
        return HSLAB_FAILED;
    if (hslab_sort_carry(sort, keys, words * sizeof *keys, err))
        return HSLAB_FAILED;
    uint32_t *targets = NULL;
    size_t count = 0;
    status = take_sorted_keys(grouping, sort, &targets, &count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    grouping->result.divided = true;
    grouping->result.own = hslab_rank_range(world, count, &grouping->result.rows);
    return hslab_tallies_regroup(&grouping->tallies, sort, targets, count, err);
}

/* Tally this rank's share of the rows. Stop early, or fail, if they need too much memory. */
static enum hslab_status tally_share(struct hslab_grouping *grouping,
                                     const struct hslab_world *world, struct hslab_table *table,
                                     size_t memory, struct hslab_error *err)
{
    const struct hslab_binning *binning = grouping->plan.binning;
    struct hslab_allowance *allowance = grouping->tallies.allowance;
    allowance->bytes_left = memory / TALLY_COPIES;
    if (binning && hslab_tallies_reserve(&grouping->tallies, binning->count + 1, err))
        return HSLAB_FAILED;

    const size_t most_keys = memory / (BYTES_PER_KEY_WORD * grouping->key.words);
    const struct hslab_range mine = hslab_table_share(world, table);
    if (hslab_grouping_add(grouping, world, table, mine, most_keys, err))
        return HSLAB_FAILED;
    allowance->exceeded = grouping->distinct.count > most_keys;
    return HSLAB_OK;
}

/* Agree on the status of a step, in which running out of memory is no failure. Collective. */
static enum hslab_status agree_on_fit(const struct hslab_world *world,
                                      const struct hslab_grouping *grouping,
                                      enum hslab_status status, bool *fits, struct hslab_error *err)
{
    const bool exceeded = grouping->tallies.allowance->exceeded;
    if (hslab_agree(world, exceeded ? HSLAB_OK : status, err))
        return HSLAB_FAILED;
    size_t exceeding_ranks = exceeded ? 1 : 0;
    hslab_all_reduce(world, &exceeding_ranks, 1, HSLAB_SUM);
    *fits = exceeding_ranks == 0;
    return HSLAB_OK;
}

/* Tally the rows, ready to be merged, and set *fits to whether every rank could. Collective. */
static enum hslab_status tally_in_memory(struct hslab_grouping *grouping,
                                         const struct hslab_world *world, struct hslab_table *table,
                                         size_t memory, bool *fits, struct hslab_error *err)
{
    enum hslab_status status = tally_share(grouping, world, table, memory, err);
    if (agree_on_fit(world, grouping, status, fits, err))
        return HSLAB_FAILED;
    if (!*fits)
        return HSLAB_OK;

    status = hslab_tallies_align(&grouping->tallies, world, err);
    if (agree_on_fit(world, grouping, status, fits, err))
        return HSLAB_FAILED;
    grouping->tallies.allowance->bytes_left = SIZE_MAX;
    return HSLAB_OK;
}

/* Make the plan, in pool, and start a grouping in a subpool of its own. */
static enum hslab_status start_attempt(struct hslab_pool *pool, struct hslab_grouping **grouping,
                                       const struct hslab_table *table,
                                       const struct hslab_group_params *params, size_t memory,
                                       struct hslab_error *err)
{
    struct hslab_binning *binning = NULL;
    if (params->bins) {
        struct hslab_key key;
        if (hslab_table_key(table, params->by, false, &key, err) ||
            HSLAB_NEW(pool, binning, 1, err) ||
            hslab_binning_parse(pool, binning, params->bins, table, &key, memory / EDGE_SHARE, err))
            return HSLAB_FAILED;
    }

    struct hslab_pool *attempt = hslab_subpool(pool, err);
    if (!attempt)
        return HSLAB_FAILED;
    const struct hslab_grouping_plan plan = {
        .by = params->by, .binning = binning, .aggregates = params->aggregates};
    return hslab_grouping_start(attempt, grouping, table, &plan, err);
}

enum hslab_status hslab_table_group(struct hslab_pool *pool, struct hslab_grouped *grouped,
                                    const struct hslab_world *world, struct hslab_table *table,
                                    const struct hslab_group_params *params, size_t memory,
                                    struct hslab_error *err)
{
    if (hslab_table_hold(world, table, err))
        return HSLAB_FAILED;
    struct hslab_grouping *grouping = NULL;
    if (hslab_agree(world, start_attempt(pool, &grouping, table, params, memory, err), err))
        return HSLAB_FAILED;
    const struct hslab_grouping_plan plan = grouping->plan;

    bool fits;
    if (tally_in_memory(grouping, world, table, memory, &fits, err))
        return HSLAB_FAILED;
    if (!fits) {
        hslab_pool_release(grouping->pool);
        return hslab_group_through_scratch(pool, grouped, world, table, &plan, memory, err);
    }

    *grouped = (struct hslab_grouped){.table = &grouping->result};
    if (!plan.binning)
        return merge_by_key(grouping, world, err);
    if (hslab_tallies_reduce(&grouping->tallies, world, err))
        return HSLAB_FAILED;
    grouped->outside = hslab_tallies_rows(&grouping->tallies, plan.binning->count);
    return HSLAB_OK;
}
