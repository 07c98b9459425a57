/*
 * A table that fits in the ranks' memory is sorted by par/sort.h: the order is found once from the
 * keys, and the columns follow one at a time. A larger table is first divided into buckets in a
 * spill file (partition.h), and then each rank sorts its own buckets one at a time.
 */
#include "table/sort/sort.h"

#include "kernel/move.h"
#include "kernel/radix.h"
#include "par/sort.h"
#include "par/threads.h"
#include "table/scan.h"
#include "table/sort/partition.h"
#include "table/sort/waves.h"

#define WAVE_SHARE 8       /* the threads' waves may take one part in this many of the memory */
#define BUCKETS_IN_WAVES 6 /* for each thread; with fewer, the threads do not finish together */
#define RADIX_BYTES 40     /* for each row of a bucket that is being sorted */

/* The state of a sorted table. */
struct sorter {
    const struct hslab_world *world;
    struct hslab_ordering ordering;
    size_t memory;
};

/* Whether every rank has the memory to sort its share. Collective. */
static bool fits_in_memory(const struct sorter *sorter)
{
    const struct hslab_world *world = sorter->world;
    const struct hslab_table *table = sorter->ordering.table;

    /* Keys and columns travel one at a time, so the widest decides. Long keys are kept twice. */
    size_t widest = sorter->ordering.words * sizeof(uint64_t);
    if (sorter->ordering.words > 1)
        widest *= 2;
    for (size_t c = 0; c < table->chosen_count; c++)
        widest = hslab_max(widest, hslab_column_bytes(&table->chosen[c]));

    /* A column exists as read, as sent and as received, and each row has a bucket and a place. */
    const size_t copies = world->size > 1 ? 3 : 2;
    const size_t row_bytes = copies * widest + 2 * sizeof(uint32_t);

    const struct hslab_range mine = hslab_table_share(world, table);
    const size_t rows = hslab_max(mine.end - mine.begin, table->rows / world->size);

    /* Sorting a bucket takes two more copies of it, which counts if the rows are few and wide. */
    const size_t bucket_bytes = 2 * hslab_min(rows, 2 * HSLAB_BUCKET_ROWS) * widest;
    const size_t bytes =
        hslab_saturating_sum(hslab_saturating_product(rows, row_bytes), bucket_bytes);
    size_t fits = bytes <= sorter->memory;
    hslab_all_reduce(world, &fits, 1, HSLAB_MIN);
    return fits != 0;
}

static enum hslab_status copy_bucket(void *context, size_t piece, size_t thread, char *const *out,
                                     struct hslab_error *err)
{
    return hslab_sort_copy(context, piece, thread, out[0], err);
}

/* Give the sink this rank's part of chosen column c, which the sort has just carried. */
static enum hslab_status put_column(const struct sorter *sorter, struct hslab_sort *sort, size_t c,
                                    struct hslab_sink sink, struct hslab_error *err)
{
    const size_t affordable = hslab_max(sorter->memory / WAVE_SHARE / HSLAB_WAVE_BYTES, 1);
    const struct hslab_waves waves = {
        .world = sorter->world,
        .threads = hslab_min(sort->threads, affordable),
        .pieces = hslab_blocks_held(&sort->buckets),
        .starts = sort->places,
        .columns = &sorter->ordering.table->chosen[c],
        .column_count = 1,
        .first_column = c,
        .make = copy_bucket,
        .context = sort,
    };
    return hslab_waves_put(&waves, sink, err);
}

/* Collective. */
static enum hslab_status sort_in_memory(struct sorter *sorter, struct hslab_sink sink,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = sorter->world;
    struct hslab_table *table = sorter->ordering.table;
    const struct hslab_range mine = hslab_table_share(world, table);

    struct hslab_sort *sort;
    if (hslab_ordering_sort(&local, &sort, world, &sorter->ordering, HSLAB_TIES_SPREAD, err))
        return HSLAB_FAILED;

    struct hslab_rows rows = {.pool = &local};
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        hslab_report_progress(world, "sorting", c + 1, table->chosen_count + 1);

        const enum hslab_status status =
            hslab_table_read(table, column, mine.begin, mine.end - mine.begin, &rows, err);
        if (hslab_agree(world, status, err))
            return HSLAB_FAILED;
        if (hslab_sort_carry(sort, rows.values, hslab_column_bytes(column), err))
            return HSLAB_FAILED;
        if (hslab_agree(world, put_column(sorter, sort, c, sink, err), err))
            return HSLAB_FAILED;
        hslab_files_drop_pages();
    }
    return HSLAB_OK;
}

/* The number of rows in the largest of this rank's buckets. */
static size_t largest_bucket(const struct hslab_partition *partition)
{
    size_t largest = 0;
    for (size_t b = partition->buckets.local.begin; b < partition->buckets.local.end; b++) {
        const struct hslab_range rows = hslab_partition_rows(partition, b);
        largest = hslab_max(largest, rows.end - rows.begin);
    }
    return largest;
}

/* One thread's working memory, for any bucket of a partition. */
struct workspace {
    const struct hslab_partition *partition;
    struct hslab_radix *radix;
    char *records;
    uint64_t *keys;
    uint32_t *order;
    char *column; /* one column of the records */
};

static size_t widest_column(const struct hslab_table *table)
{
    size_t widest = 0;
    for (size_t c = 0; c < table->column_count; c++)
        widest = hslab_max(widest, hslab_column_bytes(&table->columns[c]));
    return widest;
}

static enum hslab_status start_workspace(struct hslab_pool *pool, struct workspace *space,
                                         const struct hslab_partition *partition, size_t rows,
                                         struct hslab_error *err)
{
    space->partition = partition;
    if (hslab_radix_create(pool, &space->radix, rows, err) ||
        HSLAB_BULK(pool, space->keys, rows * partition->words, err) ||
        HSLAB_BULK(pool, space->order, rows, err))
        return HSLAB_FAILED;
    return HSLAB_BULK(pool, space->records, rows * partition->record_bytes, err) ||
           HSLAB_BULK(pool, space->column, rows * widest_column(&partition->table), err);
}

/* Read one of this rank's buckets, and write its columns in order. context is the workspaces. */
static enum hslab_status sort_bucket(void *context, size_t piece, size_t thread, char *const *out,
                                     struct hslab_error *err)
{
    const struct workspace *spaces = context;
    const struct workspace *space = &spaces[thread];
    const struct hslab_partition *partition = space->partition;
    const struct hslab_range rows =
        hslab_partition_rows(partition, partition->buckets.local.begin + piece);
    const size_t n = rows.end - rows.begin;
    if (hslab_runs_read(partition->runs, rows.begin, n, space->records, err))
        return HSLAB_FAILED;

    hslab_record_keys(partition, space->records, n, space->keys);
    hslab_radix_order(space->radix, space->order, space->keys, partition->words, n);
    for (size_t c = 0; c < partition->table.column_count; c++) {
        hslab_record_column(partition, space->records, n, c, space->column);
        hslab_gather(out[c], space->column, space->order, n,
                     hslab_column_bytes(&partition->table.columns[c]));
    }
    return HSLAB_OK;
}

/* Sort each of this rank's buckets, and give it to the sink. */
static enum hslab_status sort_buckets(const struct sorter *sorter,
                                      const struct hslab_partition *partition,
                                      struct hslab_sink sink, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t held = hslab_blocks_held(&partition->buckets);
    const size_t most_rows = largest_bucket(partition);

    /* A thread has its workspace, and its part of the waves. */
    const size_t bucket_bytes = most_rows * partition->record_bytes;
    const size_t wave_bytes = hslab_max(BUCKETS_IN_WAVES * bucket_bytes, HSLAB_WAVE_BYTES);
    const size_t thread_bytes = wave_bytes + 2 * bucket_bytes + most_rows * RADIX_BYTES;
    size_t threads = hslab_min(hslab_thread_count(sorter->world), held);
    threads = hslab_max(hslab_min(threads, sorter->memory / thread_bytes), 1);

    struct workspace *spaces;
    if (HSLAB_NEW(&local, spaces, threads, err))
        return HSLAB_FAILED;
    for (size_t thread = 0; thread < threads; thread++)
        if (start_workspace(&local, &spaces[thread], partition, most_rows, err))
            return HSLAB_FAILED;

    const struct hslab_waves waves = {
        .world = sorter->world,
        .threads = threads,
        .thread_bytes = wave_bytes,
        .activity = "sorting",
        .pieces = held,
        .starts = partition->runs->bucket_starts,
        .columns = partition->table.columns,
        .column_count = partition->table.column_count,
        .make = sort_bucket,
        .context = spaces,
    };
    return hslab_waves_put(&waves, sink, err);
}

/* Collective. */
static enum hslab_status sort_through_scratch(struct sorter *sorter, struct hslab_sink sink,
                                              struct hslab_error *err)
{
    struct hslab_partition partition;
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (hslab_partition_create(&local, &partition, sorter->world, &sorter->ordering,
                               HSLAB_TIES_SPREAD, sorter->memory, err))
        return HSLAB_FAILED;
    return hslab_agree(sorter->world, sort_buckets(sorter, &partition, sink, err), err);
}

/* Collective. */
static enum hslab_status stream_sorted(struct hslab_table *result, struct hslab_sink sink,
                                       struct hslab_error *err)
{
    struct sorter *sorter = result->reader;
    if (fits_in_memory(sorter))
        return sort_in_memory(sorter, sink, err);
    return sort_through_scratch(sorter, sink, err);
}

static enum hslab_status start_result(struct hslab_pool *pool, struct hslab_table **result,
                                      const struct sorter *sorter, struct hslab_error *err)
{
    const struct hslab_table *input = sorter->ordering.table;
    struct sorter *copy;
    if (HSLAB_NEW(pool, copy, 1, err) || hslab_table_new(pool, result, input->name, input->rows,
                                                         input->chosen, input->chosen_count, err))
        return HSLAB_FAILED;

    *copy = *sorter;
    hslab_table_inherit(*result, input);
    (*result)->stream = stream_sorted;
    (*result)->reader = copy;
    return HSLAB_OK;
}

enum hslab_status hslab_table_sort_by(struct hslab_pool *pool, struct hslab_table **result,
                                      const struct hslab_world *world,
                                      const struct hslab_ordering *ordering, size_t memory,
                                      struct hslab_error *err)
{
    const struct sorter sorter = {.world = world, .ordering = *ordering, .memory = memory};
    return hslab_agree(world, start_result(pool, result, &sorter, err), err);
}

enum hslab_status hslab_table_sort(struct hslab_pool *pool, struct hslab_table **result,
                                   const struct hslab_world *world, struct hslab_table *table,
                                   const struct hslab_sort_params *params, size_t memory,
                                   struct hslab_error *err)
{
    const bool has_curve = params->curve != HSLAB_NO_CURVE;
    if (!params->keys && !has_curve)
        return hslab_misuse(err, "--key or --curve is required");
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;

    struct hslab_ordering ordering;
    const bool may_descend = true;
    enum hslab_status status =
        hslab_ordering_start(&ordering, table, params->keys, may_descend, err);
    if (status == HSLAB_OK && params->row_numbers)
        status = hslab_table_number_rows(table, params->prefix, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    if (has_curve &&
        hslab_ordering_add_curve(&ordering, world, params->curve, params->position, err))
        return HSLAB_FAILED;
    return hslab_table_sort_by(pool, result, world, &ordering, memory, err);
}
