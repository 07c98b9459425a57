/*
 * A table that fits in the ranks' memory is sorted by par/sort.h: the order is found once from the
 * keys, and the columns follow one at a time. A larger table is first divided into buckets in a
 * spill file (partition.h), and then each rank sorts its own buckets one at a time.
 */
#include "table/sort/sort.h"

#include "kernel/move.h"
#include "kernel/radix.h"
#include "par/sort.h"
#include "table/scan.h"
#include "table/sort/partition.h"
#include "table/sort/waves.h"

#define WAVE_SHARE 8 /* the threads' waves may take one part in this many of the memory */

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

/* Sort each of this rank's buckets, and give it to the sink. */
static enum hslab_status sort_buckets(struct hslab_partition *partition, struct hslab_sink sink,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_table *table = &partition->table;
    const struct hslab_range mine = partition->buckets.local;
    const size_t most_rows = largest_bucket(partition);

    struct hslab_radix *radix;
    uint64_t *keys;
    uint32_t *order;
    if (hslab_radix_create(&local, &radix, most_rows, err) ||
        HSLAB_BULK(&local, keys, most_rows * partition->words, err) ||
        HSLAB_BULK(&local, order, most_rows, err))
        return HSLAB_FAILED;

    struct hslab_rows rows = {.pool = &local};
    struct hslab_buffer sorted = {0};
    for (size_t b = mine.begin; b < mine.end; b++) {
        const struct hslab_range bucket = hslab_partition_rows(partition, b);
        const size_t n = bucket.end - bucket.begin;
        if (hslab_partition_keys(partition, bucket.begin, n, keys, err))
            return HSLAB_FAILED;
        hslab_radix_order(radix, order, keys, partition->words, n);

        for (size_t c = 0; c < table->column_count; c++) {
            const size_t bytes = hslab_column_bytes(&table->columns[c]);
            if (hslab_table_read(table, &table->columns[c], bucket.begin, n, &rows, err) ||
                hslab_reserve(&local, &sorted, most_rows * bytes, err))
                return HSLAB_FAILED;
            hslab_gather(sorted.data, rows.values, order, n, bytes);
            if (sink.put(sink.context, c, bucket.begin, n, sorted.data, err))
                return HSLAB_FAILED;
        }
        hslab_report_progress(partition->buckets.world, "sorting", b - mine.begin,
                              mine.end - mine.begin);
    }
    return HSLAB_OK;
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
    return hslab_agree(sorter->world, sort_buckets(&partition, sink, err), err);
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
