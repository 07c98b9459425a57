/*
 * Each rank tallies its share of the rows. Bins are the same on every rank, so they are then merged
 * by a reduction. Distinct keys are merged by a sort, which brings each key's tallies to one rank.
 *
 * If the keys outgrow the cache, that work is thrown away and the rows are sorted instead, provided
 * that they fit in memory; see sorted.h. If the groups outgrow any rank's memory, the rows go
 * through a spill file; see spilled.h. Medians and quantiles are added afterwards.
 */
#include "table/reduce/group.h"

#include "table/hold.h"
#include "table/ordered/group_quantiles.h"
#include "table/read/team.h"
#include "table/reduce/sorted.h"
#include "table/reduce/spilled.h"
#include "table/reduce/threaded.h"
#include "table/sort/merge_keys.h"

/* About the bytes that a word of a key takes as it is numbered, sorted, sent and merged. */
#define BYTES_PER_KEY_WORD 200

/* Tallies may take this part of the memory, since they are copied as they grow and are merged. */
#define TALLY_COPIES 3

#define CACHED_KEYS ((size_t)1 << 16) /* with more, sorting the rows is faster */
#define THREAD_BYTES (16 * HSLAB_MIB) /* of the memory, that it takes to start another thread */
#define ROWS_PER_BIN 8 /* that a thread needs, to repay setting up and merging its own bins */

#define EDGE_SHARE 8 /* the edges of bins may take one part in this many of the memory */

/* Merge the ranks' groups by key, and leave each rank with a range of the result. Collective. */
static enum hslab_status merge_by_key(struct hslab_grouping *grouping,
                                      const struct hslab_world *world, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_merged_keys merged;
    if (hslab_merge_keys(&local, &merged, world, &grouping->distinct, err))
        return HSLAB_FAILED;

    grouping->distinct.keys = merged.keys;
    grouping->result.divided = true;
    grouping->result.own = hslab_rank_range(world, merged.count, &grouping->result.rows);
    return hslab_tallies_regroup(&grouping->tallies, merged.sort, merged.targets, merged.count,
                                 err);
}

static struct hslab_grouping_limits limits_for(const struct hslab_grouping *grouping,
                                               size_t threads, size_t memory)
{
    const size_t key_bytes = BYTES_PER_KEY_WORD * hslab_max(grouping->key.words, 1);
    return (struct hslab_grouping_limits){
        .threads = threads,
        .tally_bytes = memory / TALLY_COPIES,
        .keys = memory / key_bytes / threads,
    };
}

static size_t count_threads(const struct hslab_world *world, const struct hslab_table *table,
                            const struct hslab_binning *binning, size_t memory)
{
    const struct hslab_range mine = hslab_table_share(world, table);
    const size_t rows = mine.end - mine.begin;
    size_t threads = hslab_min(hslab_team_size(world, rows), memory / THREAD_BYTES);
    if (binning)
        threads = hslab_min(threads, rows / ROWS_PER_BIN / (binning->count + 1));
    return hslab_max(threads, 1);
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
                                         struct hslab_grouping_limits limits, bool *fits,
                                         struct hslab_error *err)
{
    enum hslab_status status = hslab_grouping_add_share(grouping, world, table, limits, err);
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

/* Start a grouping in a subpool of its own. */
static enum hslab_status start_attempt(struct hslab_pool *pool, struct hslab_grouping **grouping,
                                       const struct hslab_table *table,
                                       const struct hslab_grouping_plan *plan,
                                       struct hslab_error *err)
{
    struct hslab_pool *attempt = hslab_subpool(pool, err);
    if (!attempt)
        return HSLAB_FAILED;
    return hslab_grouping_start(attempt, grouping, table, plan, err);
}

/* The same on all ranks. A key may be so common that one rank gets all the rows. Collective. */
static bool can_sort(const struct hslab_world *world, const struct hslab_table *table,
                     const struct hslab_grouping *grouping, size_t threads, size_t memory)
{
    size_t fits = !grouping->plan.binning &&
                  hslab_sorted_group_bytes(grouping, table->rows, threads) <= memory;
    hslab_all_reduce(world, &fits, 1, HSLAB_MIN);
    return fits != 0;
}

/* Divide the number of threads, and return whether any rank had more than one. Collective. */
static bool take_fewer_threads(const struct hslab_world *world, size_t *threads)
{
    size_t most = *threads;
    hslab_all_reduce(world, &most, 1, HSLAB_MAX);
    *threads = hslab_ceil_div(*threads, 4);
    return most > 1;
}

/* Collective. */
static enum hslab_status tally_groups(struct hslab_pool *pool, struct hslab_grouped *grouped,
                                      const struct hslab_world *world, struct hslab_table *table,
                                      const struct hslab_grouping_plan *plan, size_t memory,
                                      struct hslab_error *err)
{
    struct hslab_grouping *grouping = NULL;
    size_t threads = count_threads(world, table, plan->binning, memory);
    for (;;) {
        if (hslab_agree(world, start_attempt(pool, &grouping, table, plan, err), err))
            return HSLAB_FAILED;
        const bool sortable = can_sort(world, table, grouping, threads, memory);
        struct hslab_grouping_limits limits = limits_for(grouping, threads, memory);
        if (sortable)
            limits.keys = hslab_min(limits.keys, CACHED_KEYS);
        bool fits;
        if (tally_in_memory(grouping, world, table, limits, &fits, err))
            return HSLAB_FAILED;
        if (fits)
            break;

        /* Each thread has its own copy of the groups, so fewer threads may have the memory. */
        hslab_pool_release(grouping->pool);
        if (sortable)
            return hslab_group_by_sorting(pool, grouped, world, table, plan, threads, err);
        if (!take_fewer_threads(world, &threads))
            return hslab_group_through_scratch(pool, grouped, world, table, plan, memory, err);
    }

    *grouped = (struct hslab_grouped){.table = &grouping->result};
    if (!plan->binning)
        return merge_by_key(grouping, world, err);
    if (hslab_tallies_reduce(&grouping->tallies, world, err))
        return HSLAB_FAILED;
    grouped->outside = hslab_tallies_rows(&grouping->tallies, plan->binning->count);
    return HSLAB_OK;
}

static bool has_quantiles(const struct hslab_aggregates *aggregates)
{
    for (size_t a = 0; a < aggregates->count; a++)
        if (hslab_is_quantile(aggregates->items[a].statistic))
            return true;
    return false;
}

/* Replace a list of aggregates by a copy that ends in a count with no name. */
static enum hslab_status append_count(struct hslab_pool *pool, struct hslab_aggregates *aggregates,
                                      struct hslab_error *err)
{
    struct hslab_aggregate *items;
    if (HSLAB_NEW(pool, items, aggregates->count + 1, err))
        return HSLAB_FAILED;
    memcpy(items, aggregates->items, aggregates->count * sizeof *items);
    items[aggregates->count++] = (struct hslab_aggregate){.name = "", .statistic = HSLAB_COUNT};
    aggregates->items = items;
    return HSLAB_OK;
}

enum hslab_status hslab_table_group(struct hslab_pool *pool, struct hslab_grouped *grouped,
                                    const struct hslab_world *world, struct hslab_table *table,
                                    const struct hslab_group_params *params, size_t memory,
                                    struct hslab_error *err)
{
    if (hslab_table_hold(world, table, err))
        return HSLAB_FAILED;
    struct hslab_grouping_plan plan = {.by = params->by, .aggregates = params->aggregates};
    if (hslab_binning_create(pool, &plan.binning, world, table, params->by, params->bins,
                             memory / EDGE_SHARE, err))
        return HSLAB_FAILED;
    if (!has_quantiles(&plan.aggregates))
        return tally_groups(pool, grouped, world, table, &plan, memory, err);

    if (hslab_agree(world, append_count(pool, &plan.aggregates, err), err))
        return HSLAB_FAILED;
    if (tally_groups(pool, grouped, world, table, &plan, memory / 2, err))
        return HSLAB_FAILED;
    return hslab_group_quantiles(pool, &grouped->table, world, table, &plan, memory / 2, err);
}
