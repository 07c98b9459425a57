/*
 * A hash table of many keys, and their tallies, miss the cache on every row. After a sort, the rows
 * of a group lie together. They are cut into pieces, and a piece has the groups that start in it.
 * A thread tallies one piece at a time, in tallies that are small enough to stay in its cache.
 */
#include "table/reduce/sorted.h"

#include "par/threads.h"
#include "table/sort/ordering.h"
#include "table/sort/waves.h"

#define PIECE_ROWS ((size_t)4096)
#define SORT_BYTES 40   /* for each row: its bucket, its place, and what the radix sort takes */
#define COLUMN_COPIES 3 /* of one key or column as it is sorted, besides the one that is kept */

/* It lasts as long as its result. */
struct sorted {
    struct hslab_table result;
    const struct hslab_world *world;
    size_t threads;
    struct hslab_grouping *empty; /* it never gets rows, and only supplies the columns */

    /* This rank's rows, in order. Threads can share the table, whose reader only points. */
    struct hslab_table *rows;
    void **values; /* for each of its columns that is tallied */
    const uint64_t *keys;
    size_t words;

    size_t pieces;
    size_t *starts; /* each piece's first row in the result, and then the end */
};

/* What one thread tallies pieces with. */
struct worker {
    const struct sorted *sorted;
    struct hslab_grouping *grouping;
    struct hslab_scan scan;
    uint32_t groups[PIECE_ROWS];
};

size_t hslab_sorted_group_bytes(const struct hslab_grouping *grouping, size_t rows, size_t threads)
{
    const struct hslab_tallies *tallies = &grouping->tallies;
    const size_t key_bytes = grouping->key.words * sizeof(uint64_t);
    const size_t kept_bytes = key_bytes + tallies->count * sizeof(uint64_t);
    const size_t row_bytes = kept_bytes + COLUMN_COPIES * key_bytes + SORT_BYTES;

    const struct hslab_table *result = &grouping->result;
    const size_t group_bytes = hslab_tallies_most_bytes(tallies) + key_bytes +
                               hslab_row_bytes(result->columns, result->column_count);
    const size_t thread_bytes = PIECE_ROWS * group_bytes + HSLAB_WAVE_BYTES;
    return hslab_saturating_sum(hslab_saturating_product(rows, row_bytes), threads * thread_bytes);
}

static inline bool starts_group(const struct sorted *sorted, size_t row)
{
    if (row == 0)
        return true;
    const uint64_t *key = sorted->keys + row * sorted->words;
    const uint64_t *before = key - sorted->words;
    uint64_t differences = key[0] ^ before[0];
    for (size_t w = 1; w < sorted->words; w++)
        differences |= key[w] ^ before[w];
    return differences != 0;
}

/* Tallying. */

/* The rows of the groups that start in a piece, of which there has to be one. */
static struct hslab_range rows_of_groups(const struct sorted *sorted, size_t piece)
{
    const size_t total = sorted->rows->rows;
    struct hslab_range rows = {.begin = piece * PIECE_ROWS};
    rows.end = hslab_min(rows.begin + PIECE_ROWS, total);
    while (!starts_group(sorted, rows.begin))
        rows.begin++;
    while (rows.end < total && !starts_group(sorted, rows.end))
        rows.end++;
    return rows;
}

/* Set worker->groups for n rows from first on, and add the keys of new groups to its grouping. */
static void number_groups(struct worker *worker, size_t first, size_t n)
{
    const struct sorted *sorted = worker->sorted;
    const size_t words = sorted->words;
    struct hslab_keyset *distinct = &worker->grouping->distinct;
    size_t count = distinct->count;
    for (size_t i = 0; i < n; i++) {
        /* Every row writes its group's key, which spares a branch that is hard to predict. */
        count += starts_group(sorted, first + i) ? 1 : 0;
        worker->groups[i] = (uint32_t)(count - 1);
        for (size_t w = 0; w < words; w++)
            distinct->keys[(count - 1) * words + w] = sorted->keys[(first + i) * words + w];
    }
    distinct->count = count;
}

/* The context is the workers of all the threads. */
static enum hslab_status make_piece(void *context, size_t piece, size_t thread, char *const *out,
                                    struct hslab_error *err)
{
    struct worker *worker = (struct worker *)context + thread;
    struct hslab_grouping *grouping = worker->grouping;
    hslab_tallies_clear(&grouping->tallies, grouping->distinct.count);
    grouping->distinct.count = 0;

    struct hslab_scan *scan = &worker->scan;
    scan->left = rows_of_groups(worker->sorted, piece);
    while (scan->left.begin < scan->left.end) {
        const size_t first = scan->left.begin;
        if (hslab_scan_next(scan, err))
            return HSLAB_FAILED;
        number_groups(worker, first, scan->count);
        if (hslab_tallies_add(&grouping->tallies, scan, worker->groups, err))
            return HSLAB_FAILED;
    }

    for (size_t c = 0; c < grouping->result.column_count; c++)
        if (hslab_grouping_read(grouping, c, 0, grouping->distinct.count, out[c], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status start_worker(struct hslab_pool *pool, struct worker *worker,
                                      const struct sorted *sorted, struct hslab_error *err)
{
    worker->sorted = sorted;
    worker->scan.table = sorted->rows;
    worker->scan.most_rows = PIECE_ROWS;
    struct hslab_pool *own = hslab_subpool(pool, err);
    if (!own ||
        hslab_grouping_start(own, &worker->grouping, sorted->rows, &sorted->empty->plan, err))
        return HSLAB_FAILED;
    return HSLAB_BULK(own, worker->grouping->distinct.keys, PIECE_ROWS * sorted->words, err) ||
           hslab_tallies_reserve(&worker->grouping->tallies, PIECE_ROWS, err);
}

static enum hslab_status put_own_groups(const struct sorted *sorted, struct hslab_sink sink,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct worker *workers;
    if (HSLAB_NEW(&local, workers, sorted->threads, err))
        return HSLAB_FAILED;
    for (size_t thread = 0; thread < sorted->threads; thread++)
        if (start_worker(&local, &workers[thread], sorted, err))
            return HSLAB_FAILED;

    const struct hslab_waves waves = {
        .world = sorted->world,
        .threads = sorted->threads,
        .pieces = sorted->pieces,
        .starts = sorted->starts,
        .columns = sorted->empty->result.columns,
        .column_count = sorted->empty->result.column_count,
        .make = make_piece,
        .context = workers,
    };
    return hslab_waves_put(&waves, sink, err);
}

/* The result's stream(). Collective. */
static enum hslab_status stream_groups(struct hslab_table *result, struct hslab_sink sink,
                                       struct hslab_error *err)
{
    const struct sorted *sorted = result->reader;
    const enum hslab_status status = put_own_groups(sorted, sink, err);
    hslab_pool_release(sorted->rows->pool);
    return hslab_agree(sorted->world, status, err);
}

/* Sorting. */

static enum hslab_status read_sorted(struct hslab_table *table, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)n;
    (void)buffer;
    (void)err;
    const struct sorted *sorted = table->reader;
    const char *column = sorted->values[index];
    *values = column + first * hslab_column_bytes(&table->columns[index]);
    return HSLAB_OK;
}

/* Describe the result and the sorted rows, and choose the input's columns. */
static enum hslab_status start_sorted(struct hslab_pool *pool, struct sorted **started,
                                      struct hslab_table *table,
                                      const struct hslab_grouping_plan *plan,
                                      struct hslab_error *err)
{
    struct sorted *sorted;
    if (HSLAB_NEW(pool, sorted, 1, err) ||
        hslab_grouping_start(pool, &sorted->empty, table, plan, err) ||
        hslab_grouping_choose_inputs(sorted->empty, table, err))
        return HSLAB_FAILED;
    *started = sorted;
    sorted->words = sorted->empty->key.words;
    sorted->result = sorted->empty->result;
    sorted->result.read = NULL;
    sorted->result.stream = stream_groups;
    sorted->result.reader = sorted;

    struct hslab_pool *own = hslab_subpool(pool, err);
    if (!own || HSLAB_NEW(own, sorted->values, table->chosen_count, err) ||
        hslab_table_new(own, &sorted->rows, table->name, 0, table->chosen, table->chosen_count,
                        err))
        return HSLAB_FAILED;
    sorted->rows->read = read_sorted;
    sorted->rows->reader = sorted;
    return HSLAB_OK;
}

static bool is_tallied(const struct hslab_tallies *tallies, const char *name)
{
    for (size_t t = 1; t < tallies->count; t++)
        if (strcmp(tallies->items[t].column.name, name) == 0)
            return true;
    return tallies->weight.name && strcmp(tallies->weight.name, name) == 0;
}

/* Keep this rank's part of what a sort has just carried. Collective. */
static enum hslab_status keep_carried(const struct sorted *sorted, struct hslab_sort *sort,
                                      void **kept, struct hslab_error *err)
{
    *kept = hslab_sort_take_all(sorted->rows->pool, sort, err);
    return hslab_agree(sorted->world, HSLAB_CHECK_POINTER(*kept), err);
}

/* Collective. */
static enum hslab_status sort_rows(struct sorted *sorted, struct hslab_table *table,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = sorted->world;
    struct hslab_ordering ordering;
    const struct hslab_key *key = &sorted->empty->key;
    enum hslab_status status =
        hslab_ordering_start_with(&ordering, table, key->columns, key->count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    struct hslab_sort *sort;
    void *keys;
    if (hslab_ordering_sort(&local, &sort, world, &ordering, HSLAB_TIES_TOGETHER, err))
        return HSLAB_FAILED;
    if (keep_carried(sorted, sort, &keys, err))
        return HSLAB_FAILED;
    sorted->keys = keys;
    sorted->rows->rows = sort->arrivals;

    const struct hslab_range mine = hslab_table_share(world, table);
    struct hslab_rows rows = {.pool = &local};
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        hslab_report_progress(world, "sorting", c + 1, table->chosen_count + 1);
        if (!is_tallied(&sorted->empty->tallies, column->name))
            continue;
        status = hslab_table_read(table, column, mine.begin, mine.end - mine.begin, &rows, err);
        if (hslab_agree(world, status, err))
            return HSLAB_FAILED;
        if (hslab_sort_carry(sort, rows.values, hslab_column_bytes(column), err))
            return HSLAB_FAILED;
        if (keep_carried(sorted, sort, &sorted->values[c], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* A task: count the groups that start in a piece. */
static enum hslab_status count_groups(void *context, size_t piece, size_t thread,
                                      struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct sorted *sorted = context;
    const size_t end = hslab_min((piece + 1) * PIECE_ROWS, sorted->rows->rows);
    size_t count = 0;
    for (size_t row = piece * PIECE_ROWS; row < end; row++)
        count += starts_group(sorted, row) ? 1 : 0;
    sorted->starts[piece + 1] = count;
    return HSLAB_OK;
}

/* Find where each piece's groups go in the result. Collective. */
static enum hslab_status place_pieces(struct sorted *sorted, struct hslab_error *err)
{
    sorted->pieces = hslab_ceil_div(sorted->rows->rows, PIECE_ROWS);
    const enum hslab_status status =
        HSLAB_NEW(sorted->rows->pool, sorted->starts, sorted->pieces + 1, err) ||
        hslab_parallel_for(sorted->threads, sorted->pieces, count_groups, sorted, err);
    if (hslab_agree(sorted->world, status, err))
        return HSLAB_FAILED;

    size_t groups = 0;
    for (size_t piece = 0; piece < sorted->pieces; piece++)
        groups += sorted->starts[piece + 1];
    sorted->starts[0] = hslab_rank_range(sorted->world, groups, &sorted->result.rows).begin;
    for (size_t piece = 0; piece < sorted->pieces; piece++)
        sorted->starts[piece + 1] += sorted->starts[piece];
    return HSLAB_OK;
}

enum hslab_status hslab_group_by_sorting(struct hslab_pool *pool, struct hslab_grouped *grouped,
                                         const struct hslab_world *world, struct hslab_table *table,
                                         const struct hslab_grouping_plan *plan, size_t threads,
                                         struct hslab_error *err)
{
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;
    struct sorted *sorted = NULL;
    if (hslab_agree(world, start_sorted(pool, &sorted, table, plan, err), err))
        return HSLAB_FAILED;
    sorted->world = world;
    sorted->threads = threads;

    *grouped = (struct hslab_grouped){.table = &sorted->result};
    if (sort_rows(sorted, table, err))
        return HSLAB_FAILED;
    return place_pieces(sorted, err);
}
