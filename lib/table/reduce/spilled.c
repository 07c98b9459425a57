/*
 * The rows are partitioned by key, and each rank groups its buckets one at a time. With bins, the
 * key is the number of a row's combination of bins. Then only the bins that have rows are tallied,
 * and each rank also puts out the empty bins between its own and up to the next rank's.
 */
#include "table/reduce/spilled.h"

#include "table/binning/order.h"
#include "table/sort/partition.h"

#define PIECE_BYTES (2 * HSLAB_MIB) /* of a column, that are put into a sink at a time */

/* It lasts as long as its result. */
struct spilled {
    struct hslab_table result;
    struct hslab_grouping *empty; /* it never gets rows, and only supplies the columns */
    struct hslab_partition partition;
    size_t next_row; /* of the result, that this rank gives next */
    size_t end_row;  /* with bins: where this rank's rows of the result end */
};

/* Put some rows of a table into a sink, as its rows from spilled->next_row on. */
static enum hslab_status put_rows(struct spilled *spilled, struct hslab_sink sink,
                                  struct hslab_table *table, struct hslab_range range,
                                  struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        const size_t step = hslab_ceil_div(PIECE_BYTES, hslab_max(hslab_column_bytes(column), 1));
        for (size_t first = range.begin; first < range.end; first += step) {
            const size_t n = hslab_min(range.end - first, step);
            const size_t place = spilled->next_row + (first - range.begin);
            if (hslab_table_read(table, column, first, n, &rows, err) ||
                sink.put(sink.context, c, place, n, rows.values, err))
                return HSLAB_FAILED;
        }
    }
    spilled->next_row += range.end - range.begin;
    return HSLAB_OK;
}

/* Put the groups of a bucket into a sink. With bins, the empty ones before them go too. */
static enum hslab_status group_bucket(struct spilled *spilled, size_t bucket,
                                      struct hslab_sink sink, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_partition *partition = &spilled->partition;
    const struct hslab_range rows = hslab_partition_rows(partition, bucket);
    if (rows.begin == rows.end)
        return HSLAB_OK;
    struct hslab_grouping *grouping;
    if (hslab_grouping_start(&local, &grouping, &partition->table, &spilled->empty->plan, err))
        return HSLAB_FAILED;
    grouping->sparse = spilled->empty->sparse;

    /* The keys are numbered beforehand, so that the groups are in order of key. */
    if (hslab_partition_distinct(&local, &grouping->distinct, partition, bucket, true, err))
        return HSLAB_FAILED;
    const size_t count = grouping->distinct.count;
    if (hslab_tallies_reserve(&grouping->tallies, count + 1, err) ||
        hslab_grouping_add(grouping, &partition->table, rows, err))
        return HSLAB_FAILED;

    struct hslab_range shown = {.end = count};
    if (grouping->sparse) {
        shown.begin = spilled->next_row;
        shown.end = hslab_min(grouping->distinct.keys[count - 1] + 1, spilled->end_row);
    } else {
        grouping->result.rows = count;
    }
    return put_rows(spilled, sink, &grouping->result, shown, err);
}

static enum hslab_status group_own_buckets(struct spilled *spilled, struct hslab_sink sink,
                                           struct hslab_error *err)
{
    const struct hslab_blocks *buckets = &spilled->partition.buckets;
    const struct hslab_range mine = buckets->local;
    for (size_t bucket = mine.begin; bucket < mine.end; bucket++) {
        if (group_bucket(spilled, bucket, sink, err))
            return HSLAB_FAILED;
        hslab_report_progress(buckets->world, "grouping", bucket - mine.begin,
                              mine.end - mine.begin);
    }
    if (!spilled->empty->sparse)
        return HSLAB_OK;

    const struct hslab_range rest = {.begin = spilled->next_row, .end = spilled->end_row};
    return put_rows(spilled, sink, &spilled->empty->result, rest, err);
}

/* The result's stream(). Collective. */
static enum hslab_status stream_groups(struct hslab_table *result, struct hslab_sink sink,
                                       struct hslab_error *err)
{
    struct spilled *spilled = result->reader;
    return hslab_agree(spilled->partition.buckets.world, group_own_buckets(spilled, sink, err),
                       err);
}

/* Describe the result, choose the input's columns, and start the ordering of its rows. */
static enum hslab_status start_spilled(struct hslab_pool *pool, struct spilled **started,
                                       struct hslab_ordering *ordering, struct hslab_table *table,
                                       const struct hslab_grouping_plan *plan,
                                       struct hslab_error *err)
{
    struct spilled *spilled;
    if (HSLAB_NEW(pool, spilled, 1, err) ||
        hslab_grouping_start(pool, &spilled->empty, table, plan, err))
        return HSLAB_FAILED;
    spilled->empty->sparse = plan->binning != NULL;
    spilled->result = spilled->empty->result;
    spilled->result.read = NULL;
    spilled->result.stream = stream_groups;
    spilled->result.reader = spilled;
    *started = spilled;

    if (hslab_grouping_choose_inputs(spilled->empty, table, err))
        return HSLAB_FAILED;
    const struct hslab_group_order order = {
        .by = plan->by,
        .binning = plan->binning,
        .carried = table->chosen,
        .carried_count = table->chosen_count,
    };
    return hslab_order_by_group(pool, ordering, table, &order, err);
}

/* Find the lowest bin of this rank's rows, and count those that are in none. */
static enum hslab_status survey_bins(struct spilled *spilled, size_t *lowest, size_t *outside,
                                     struct hslab_error *err)
{
    struct hslab_partition *partition = &spilled->partition;
    const struct hslab_range mine = partition->table.own;
    const size_t step = hslab_partition_batch_rows(partition);
    const size_t no_bin = spilled->result.rows;
    for (size_t first = mine.begin; first < mine.end; first += step) {
        const size_t n = hslab_min(mine.end - first, step);
        uint64_t bins[HSLAB_BATCH];
        if (hslab_partition_keys(partition, first, n, bins, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < n; i++) {
            *lowest = hslab_min(*lowest, bins[i]);
            *outside += bins[i] == no_bin ? 1 : 0;
        }
    }
    return HSLAB_OK;
}

/*
 * Give each rank the bins from its own lowest to that of the next rank that has rows. Collective.
 */
static enum hslab_status share_bins(struct spilled *spilled, size_t *outside,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = spilled->partition.buckets.world;
    size_t lowest = spilled->result.rows;
    size_t *starts = NULL;
    const enum hslab_status status =
        HSLAB_NEW(&local, starts, world->size, err) || survey_bins(spilled, &lowest, outside, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    starts[world->rank] = lowest;
    hslab_all_reduce(world, starts, world->size, HSLAB_SUM);
    hslab_all_reduce(world, outside, 1, HSLAB_SUM);

    spilled->end_row = spilled->result.rows;
    for (size_t rank = world->rank + 1; rank < world->size; rank++)
        spilled->end_row = hslab_min(spilled->end_row, starts[rank]);
    spilled->next_row = world->rank == 0 ? 0 : hslab_min(lowest, spilled->end_row);
    return HSLAB_OK;
}

enum hslab_status hslab_group_through_scratch(struct hslab_pool *pool,
                                              struct hslab_grouped *grouped,
                                              const struct hslab_world *world,
                                              struct hslab_table *table,
                                              const struct hslab_grouping_plan *plan, size_t memory,
                                              struct hslab_error *err)
{
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;
    struct spilled *spilled = NULL;
    struct hslab_ordering ordering;
    if (hslab_agree(world, start_spilled(pool, &spilled, &ordering, table, plan, err), err))
        return HSLAB_FAILED;

    /* Every row of a bucket may be a group, whose key is copied as the keys are put in order. */
    const size_t key_bytes = ordering.words * sizeof(uint64_t);
    const size_t room = hslab_tallies_most_bytes(&spilled->empty->tallies) + 2 * key_bytes;
    if (hslab_partition_with_room(pool, &spilled->partition, world, &ordering, HSLAB_TIES_TOGETHER,
                                  memory, room, err))
        return HSLAB_FAILED;

    *grouped = (struct hslab_grouped){.table = &spilled->result};
    if (plan->binning)
        return share_bins(spilled, &grouped->outside, err);
    return hslab_partition_count(&spilled->partition, &spilled->result.rows, &spilled->next_row,
                                 err);
}
