/*
 * Each rank tallies its share of the rows. Bins are the same on every rank, so they are then merged
 * by a reduction. Distinct keys are merged by a sort, which brings each key's tallies to one rank.
 *
 * If any rank finds more keys than its memory holds, that work is thrown away. The rows are instead
 * partitioned by key into buckets in a scratch file, and grouped one bucket at a time.
 */
#include "table/reduce/group.h"

#include "kernel/move.h"
#include "table/hold.h"
#include "table/sort/partition.h"

/* About the bytes that a word of a key, or a sum, takes as it is tallied, grown, sent and merged.
 */
#define BYTES_PER_PART 160
#define PARTS_PER_AGGREGATE 2

#define PIECE_BYTES (2 * HSLAB_MIB) /* of a column, that are put into a sink at a time */

/* A grouping that goes through a scratch file. It lasts as long as its result. */
struct spilled_grouping {
    struct hslab_table result;
    struct hslab_group_params params;
    struct hslab_partition partition;
    size_t first_row; /* of the result, that this rank's first bucket gives */
};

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

/*
 * Tally this rank's share of the rows, in pool. If any rank has too many keys for its memory, set
 * *tallied to NULL and release what was taken. Collective.
 */
static enum hslab_status tally_in_memory(struct hslab_pool *pool, struct hslab_grouping **tallied,
                                         const struct hslab_world *world, struct hslab_table *table,
                                         const struct hslab_group_params *params, size_t memory,
                                         struct hslab_error *err)
{
    struct hslab_pool *attempt = hslab_subpool(pool, err);
    struct hslab_grouping *grouping = NULL;
    enum hslab_status status = HSLAB_FAILED;
    if (attempt)
        status = hslab_grouping_start(attempt, &grouping, table, params, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    const size_t parts = grouping->key.words + PARTS_PER_AGGREGATE * params->aggregates.count;
    const size_t most_keys = memory / (BYTES_PER_PART * parts);
    status =
        hslab_grouping_add(grouping, world, table, hslab_table_share(world, table), most_keys, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    size_t overflowing_ranks = grouping->distinct.count > most_keys ? 1 : 0;
    hslab_all_reduce(world, &overflowing_ranks, 1, HSLAB_SUM);
    if (overflowing_ranks > 0) {
        hslab_pool_release(attempt);
        grouping = NULL;
    }
    *tallied = grouping;
    return HSLAB_OK;
}

/* Put all the rows of a table into a sink, as its rows from first_row on. */
static enum hslab_status put_table(struct hslab_sink sink, size_t first_row,
                                   struct hslab_table *table, struct hslab_error *err)
{
    struct hslab_rows rows = {.pool = table->pool};
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        const size_t step = hslab_ceil_div(PIECE_BYTES, hslab_max(hslab_column_bytes(column), 1));
        for (size_t first = 0; first < table->rows; first += step) {
            const size_t n = hslab_min(table->rows - first, step);
            if (hslab_table_read(table, column, first, n, &rows, err) ||
                sink.put(sink.context, c, first_row + first, n, rows.values, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* Put a bucket's groups into a sink from *next_row on, and move *next_row past them. */
static enum hslab_status group_bucket(struct spilled_grouping *spilled, size_t bucket,
                                      struct hslab_sink sink, size_t *next_row,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_partition *partition = &spilled->partition;
    struct hslab_grouping *grouping;
    if (hslab_grouping_start(&local, &grouping, &partition->table, &spilled->params, err))
        return HSLAB_FAILED;

    /* The keys are numbered beforehand, so that the groups are in order of key. */
    if (hslab_partition_distinct(&local, &grouping->distinct, partition, bucket, true, err))
        return HSLAB_FAILED;
    const size_t count = grouping->distinct.count;
    grouping->result.rows = count;

    const struct hslab_range rows = hslab_partition_rows(partition, bucket);
    if (hslab_tallies_reserve(&grouping->tallies, count, err) ||
        hslab_grouping_add(grouping, &HSLAB_ALONE, &partition->table, rows, SIZE_MAX, err) ||
        put_table(sink, *next_row, &grouping->result, err))
        return HSLAB_FAILED;
    *next_row += count;
    return HSLAB_OK;
}

/* The stream() of a spilled grouping's result. Collective. */
static enum hslab_status stream_groups(struct hslab_table *result, struct hslab_sink sink,
                                       struct hslab_error *err)
{
    struct spilled_grouping *spilled = result->reader;
    const struct hslab_world *world = spilled->partition.buckets.world;
    const struct hslab_range mine = spilled->partition.buckets.local;
    size_t next_row = spilled->first_row;
    enum hslab_status status = HSLAB_OK;
    for (size_t bucket = mine.begin; status == HSLAB_OK && bucket < mine.end; bucket++) {
        status = group_bucket(spilled, bucket, sink, &next_row, err);
        hslab_report_progress(world, "grouping", bucket - mine.begin, mine.end - mine.begin);
    }
    return hslab_agree(world, status, err);
}

/* Choose just the columns that a grouping reads, so that no others go to the scratch file. */
static enum hslab_status choose_used_columns(struct hslab_table *table,
                                             const struct hslab_grouping *grouping,
                                             struct hslab_error *err)
{
    const struct hslab_tallies *tallies = &grouping->tallies;
    table->chosen_count = 0;
    for (size_t k = 0; k < grouping->key.count; k++) {
        if (hslab_table_include(table, &grouping->key.columns[k], err))
            return HSLAB_FAILED;
    }
    for (size_t t = 1; t < tallies->count; t++) {
        if (hslab_table_include(table, &tallies->items[t].column, err))
            return HSLAB_FAILED;
    }
    if (!tallies->weight.name)
        return HSLAB_OK;
    return hslab_table_include(table, &tallies->weight, err);
}

/* Describe the result, but for its number of rows, and choose the input's columns. */
static enum hslab_status start_spilled(struct hslab_pool *pool, struct spilled_grouping **started,
                                       struct hslab_table *table,
                                       const struct hslab_group_params *params,
                                       struct hslab_error *err)
{
    struct spilled_grouping *spilled;
    struct hslab_grouping *empty; /* it never gets rows, and only supplies the columns */
    if (HSLAB_NEW(pool, spilled, 1, err) || hslab_grouping_start(pool, &empty, table, params, err))
        return HSLAB_FAILED;
    spilled->params = *params;
    spilled->result = empty->result;
    spilled->result.read = NULL;
    spilled->result.stream = stream_groups;
    spilled->result.reader = spilled;
    *started = spilled;
    return choose_used_columns(table, empty, err);
}

/* Partition the rows, and give a table that groups them as it is streamed. Collective. */
static enum hslab_status group_through_scratch(struct hslab_pool *pool, struct hslab_table **result,
                                               const struct hslab_world *world,
                                               struct hslab_table *table,
                                               const struct hslab_group_params *params,
                                               size_t memory, struct hslab_error *err)
{
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;
    struct spilled_grouping *spilled = NULL;
    struct hslab_ordering ordering;
    const enum hslab_status status = start_spilled(pool, &spilled, table, params, err) ||
                                     hslab_ordering_start(&ordering, table, params->by, false, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    /* The buckets are made smaller, to leave room for their tallies. */
    const size_t row_memory = memory / params->aggregates.count / PARTS_PER_AGGREGATE;
    if (hslab_partition_create(pool, &spilled->partition, world, &ordering, HSLAB_TIES_TOGETHER,
                               row_memory, err))
        return HSLAB_FAILED;
    *result = &spilled->result;
    return hslab_partition_count(&spilled->partition, &spilled->result.rows, &spilled->first_row,
                                 err);
}

enum hslab_status hslab_table_group(struct hslab_pool *pool, struct hslab_table **result,
                                    const struct hslab_world *world, struct hslab_table *table,
                                    const struct hslab_group_params *params, size_t memory,
                                    size_t *outside, struct hslab_error *err)
{
    *outside = 0;
    if (hslab_table_hold(world, table, err))
        return HSLAB_FAILED;
    struct hslab_grouping *grouping;
    if (tally_in_memory(pool, &grouping, world, table, params, memory, err))
        return HSLAB_FAILED;
    if (!grouping)
        return group_through_scratch(pool, result, world, table, params, memory, err);

    *result = &grouping->result;
    if (!grouping->bins)
        return merge_by_key(grouping, world, err);
    if (hslab_tallies_reduce(&grouping->tallies, world, err))
        return HSLAB_FAILED;
    *outside = hslab_tallies_rows(&grouping->tallies, grouping->result.rows);
    return HSLAB_OK;
}
