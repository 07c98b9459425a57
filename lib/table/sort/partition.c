/*
 * The ranks together scatter the table's rows into buckets; see scatter.h. A batch is divided among
 * only so many buckets, or the pieces that are read back would be tiny. If that leaves buckets too
 * large for memory, each rank scatters its own buckets again, into smaller ones in a new file.
 */
#include "table/sort/partition.h"

#include "kernel/move.h"
#include "par/sort.h"
#include "par/threads.h"
#include "table/sort/scatter.h"

#define GOOD_PIECE_BYTES (32 * HSLAB_KIB)  /* what a batch should have for each bucket */
#define MOST_BATCH_BYTES (256 * HSLAB_MIB) /* of records */
#define ROW_OVERHEAD 128 /* bytes that working on a bucket takes for each row, besides records */

/* However little memory there is, a batch or a bucket has this many rows or this many bytes. */
#define FEWEST_ROWS ((size_t)256)
#define FEWEST_BYTES (64 * HSLAB_KIB)

#define LEAST_FAN_OUT ((size_t)16)
#define GOOD_SAMPLES 16    /* for each bucket; with fewer, the buckets differ much in size */
#define SAMPLE_COPIES 4    /* as it is collected, gathered and sorted */
#define SAMPLE_OVERHEAD 48 /* bytes that sorting takes for each sample */

/* Point *records at the records of n rows, reading them unless they are in memory already. */
static enum hslab_status load_records(struct hslab_partition *partition, size_t first, size_t n,
                                      const char **records, struct hslab_error *err)
{
    const size_t record_bytes = partition->record_bytes;
    struct hslab_buffer *buffer = &partition->records;
    struct hslab_range *loaded = &partition->loaded;

    const bool in_memory = buffer->data && first >= loaded->begin && first + n <= loaded->end;
    if (!in_memory) {
        *loaded = (struct hslab_range){0}; /* in case the read fails */
        if (hslab_reserve(partition->table.pool, buffer, n * record_bytes, err) ||
            hslab_runs_read(partition->runs, first, n, buffer->data, err))
            return HSLAB_FAILED;
        *loaded = (struct hslab_range){.begin = first, .end = first + n};
    }

    *records = (const char *)buffer->data + (first - loaded->begin) * record_bytes;
    return HSLAB_OK;
}

void hslab_record_keys(const struct hslab_partition *partition, const char *records, size_t n,
                       uint64_t *words)
{
    for (size_t w = 0; w < partition->words; w++)
        hslab_copy_strided(words + w * n, sizeof *words, records + w * sizeof *words,
                           partition->record_bytes, n, sizeof *words);
}

void hslab_record_column(const struct hslab_partition *partition, const char *records, size_t n,
                         size_t c, void *values)
{
    const size_t bytes = hslab_column_bytes(&partition->table.columns[c]);
    hslab_copy_strided(values, bytes, records + partition->offsets[c], partition->record_bytes, n,
                       bytes);
}

static enum hslab_status read_partition(struct hslab_table *table, size_t index, size_t first,
                                        size_t n, void *buffer, const void **values,
                                        struct hslab_error *err)
{
    (void)values;
    struct hslab_partition *partition = table->reader;
    const char *records;
    if (load_records(partition, first, n, &records, err))
        return HSLAB_FAILED;
    hslab_record_column(partition, records, n, index, buffer);
    return HSLAB_OK;
}

enum hslab_status hslab_partition_keys(struct hslab_partition *partition, size_t first, size_t n,
                                       uint64_t *words, struct hslab_error *err)
{
    const char *records;
    if (load_records(partition, first, n, &records, err))
        return HSLAB_FAILED;
    hslab_record_keys(partition, records, n, words);
    return HSLAB_OK;
}

/* Set up partition->table with the input's chosen columns, and give each its place in a record. */
static enum hslab_status lay_out_records(struct hslab_pool *pool, struct hslab_partition *partition,
                                         const struct hslab_table *input, struct hslab_error *err)
{
    partition->table = (struct hslab_table){.pool = pool,
                                            .name = input->name,
                                            .rows = input->rows,
                                            .divided = true,
                                            .read = read_partition,
                                            .reader = partition};
    if (HSLAB_NEW(pool, partition->offsets, input->chosen_count, err))
        return HSLAB_FAILED;

    partition->record_bytes = partition->words * sizeof(uint64_t);
    for (size_t c = 0; c < input->chosen_count; c++) {
        partition->offsets[c] = partition->record_bytes;
        partition->record_bytes += hslab_column_bytes(&input->chosen[c]);
        if (hslab_table_add(&partition->table, hslab_column_plain(&input->chosen[c]), err))
            return HSLAB_FAILED;
    }
    return hslab_table_choose(&partition->table, NULL, err);
}

/* The source of the first scattering: the rows of an ordering's table. */
struct packer {
    const struct hslab_partition *partition;
    struct hslab_ordering *ordering;
    struct hslab_rows *columns; /* the values that were fetched last, for each chosen column */
    size_t first;               /* the row at which they start */
};

static enum hslab_status make_input_keys(void *context, size_t first, size_t n, uint64_t *words,
                                         struct hslab_error *err)
{
    struct packer *packer = context;
    return hslab_ordering_make_keys(packer->ordering, first, n, words, err);
}

static enum hslab_status fetch_input(void *context, size_t first, size_t n, struct hslab_error *err)
{
    struct packer *packer = context;
    struct hslab_table *input = packer->ordering->table;
    packer->first = first;
    for (size_t c = 0; c < input->chosen_count; c++)
        if (hslab_table_read(input, &input->chosen[c], first, n, &packer->columns[c], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static const char *pack_input_records(const void *context, size_t first, size_t n,
                                      const uint64_t *words, size_t stride, char *room)
{
    const struct packer *packer = context;
    const struct hslab_partition *partition = packer->partition;
    const size_t record_bytes = partition->record_bytes;
    for (size_t w = 0; w < partition->words; w++)
        hslab_copy_strided(room + w * sizeof *words, record_bytes, words + w * stride,
                           sizeof *words, n, sizeof *words);

    for (size_t c = 0; c < partition->table.column_count; c++) {
        const size_t bytes = hslab_column_bytes(&partition->table.columns[c]);
        const char *values = packer->columns[c].values;
        hslab_copy_strided(room + partition->offsets[c], record_bytes,
                           values + (first - packer->first) * bytes, bytes, n, bytes);
    }
    return room;
}

static enum hslab_status start_packer(struct hslab_pool *pool, struct packer *packer,
                                      struct hslab_error *err)
{
    const size_t count = packer->ordering->table->chosen_count;
    if (HSLAB_NEW(pool, packer->columns, count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < count; c++)
        packer->columns[c].pool = pool;
    return HSLAB_OK;
}

/* The source of later scatterings is the partition itself. */

static enum hslab_status read_own_keys(void *context, size_t first, size_t n, uint64_t *words,
                                       struct hslab_error *err)
{
    return hslab_partition_keys(context, first, n, words, err);
}

/* Reading the keys has loaded the records. */
static const char *find_own_records(const void *context, size_t first, size_t n,
                                    const uint64_t *words, size_t stride, char *room)
{
    (void)n;
    (void)words;
    (void)stride;
    (void)room;
    const struct hslab_partition *partition = context;
    const char *records = partition->records.data;
    return records + (first - partition->loaded.begin) * partition->record_bytes;
}

/* The sizes that follow from the memory. They are the same on every rank. */
struct plan {
    struct hslab_scatter_sizes sizes;
    size_t bucket_rows; /* to aim for; there is memory for twice as many */
    size_t fan_out;     /* the most buckets that a batch should be divided among */
};

static struct plan make_plan(const struct hslab_partition *partition, enum hslab_ties ties,
                             size_t memory, size_t room)
{
    const size_t record_bytes = partition->record_bytes;
    const size_t fewest_rows = hslab_min(hslab_ceil_div(FEWEST_BYTES, record_bytes), FEWEST_ROWS);
    struct plan plan = {.sizes = {.words = partition->words, .ties = ties}};

    /*
     * A batch exists three times: as input, as keys and as records, and so do a bucket's rows. The
     * batch before it may still be on its way to the file.
     */
    const size_t batch_bytes = hslab_min(memory / 4, MOST_BATCH_BYTES);
    plan.sizes.batch_rows = hslab_max(batch_bytes / record_bytes, fewest_rows);
    const size_t row_bytes = 3 * record_bytes + ROW_OVERHEAD + room;
    plan.bucket_rows = hslab_max(memory / 2 / row_bytes, fewest_rows);

    /* Every rank holds all the samples, which matters if keys are long. */
    const size_t key_bytes = (partition->words + 1) * sizeof(uint64_t);
    const size_t samples = memory / 2 / (SAMPLE_COPIES * key_bytes + SAMPLE_OVERHEAD);
    plan.sizes.most_samples = hslab_max(samples, 1);

    plan.fan_out = hslab_min(batch_bytes / GOOD_PIECE_BYTES, samples / GOOD_SAMPLES);
    plan.fan_out = hslab_max(plan.fan_out, LEAST_FAN_OUT);
    return plan;
}

/* Into how many buckets to scatter some rows, so that each fits in memory if that can be done. */
static size_t count_buckets(const struct plan *plan, size_t rows)
{
    /* Buckets that fit in the cache sort fastest. */
    const size_t needed = rows / plan->bucket_rows + 1;
    const size_t fastest = hslab_min(rows / HSLAB_BUCKET_ROWS, HSLAB_MOST_BUCKETS);
    return hslab_min(hslab_max(needed, fastest), plan->fan_out);
}

/* Make empty runs for the partition's rows, with some buckets on this rank. Collective. */
static enum hslab_status create_runs(const struct hslab_partition *partition,
                                     struct hslab_runs **runs, const struct hslab_world *world,
                                     size_t own_buckets, struct hslab_error *err)
{
    if (hslab_runs_create(partition->table.pool, runs, world, partition->table.rows,
                          partition->record_bytes, err))
        return HSLAB_FAILED;
    return hslab_blocks_create((*runs)->pool, &(*runs)->buckets, world, own_buckets, err);
}

/* Make runs that have been written the partition's, in place of any before them. Collective. */
static enum hslab_status adopt_runs(struct hslab_partition *partition, struct hslab_runs *runs,
                                    struct hslab_error *err)
{
    if (hslab_runs_seal(runs, err))
        return HSLAB_FAILED;
    if (partition->runs)
        hslab_runs_discard(partition->runs);

    partition->runs = runs;
    partition->buckets = runs->buckets;
    partition->loaded = (struct hslab_range){0};
    partition->table.own.begin = runs->bucket_starts[0];
    partition->table.own.end = runs->bucket_starts[hslab_blocks_held(&runs->buckets)];
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status scatter_input(struct hslab_partition *partition,
                                       const struct hslab_world *world,
                                       struct hslab_ordering *ordering, const struct plan *plan,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t rows = partition->table.rows;
    const size_t own_buckets = hslab_ceil_div(count_buckets(plan, rows), world->size);
    struct hslab_runs *runs;
    if (create_runs(partition, &runs, world, own_buckets, err))
        return HSLAB_FAILED;

    struct packer packer = {.partition = partition, .ordering = ordering};
    if (hslab_agree(world, start_packer(&local, &packer, err), err))
        return HSLAB_FAILED;
    ordering->threads = hslab_thread_count(world);
    const struct hslab_scatter scatter = {
        .world = world,
        .source = {.keys = make_input_keys,
                   .fetch = fetch_input,
                   .records = pack_input_records,
                   .context = &packer},
        .sizes = plan->sizes,
        .rows = {.end = rows},
        .mine = hslab_table_share(world, ordering->table),
        .buckets = {.end = runs->buckets.count},
    };
    if (hslab_scatter_rows(&scatter, runs, err))
        return HSLAB_FAILED;
    return adopt_runs(partition, runs, err);
}

/* Into how many buckets one of this rank's buckets is to be divided. */
static size_t count_parts(const struct hslab_partition *partition, const struct plan *plan,
                          size_t bucket)
{
    const struct hslab_range range = hslab_partition_rows(partition, bucket);
    const size_t rows = range.end - range.begin;
    return rows <= 2 * plan->bucket_rows ? 1 : count_buckets(plan, rows);
}

/* Scatter each of this rank's buckets into its parts, which are the next buckets of new runs. */
static enum hslab_status scatter_buckets(struct hslab_partition *partition, const struct plan *plan,
                                         struct hslab_runs *runs, struct hslab_error *err)
{
    const struct hslab_range mine = partition->buckets.local;
    struct hslab_scatter scatter = {
        .world = &HSLAB_ALONE,
        .source = {.keys = read_own_keys, .records = find_own_records, .context = partition},
        .sizes = plan->sizes,
        .buckets = {.end = runs->buckets.local.begin},
    };
    for (size_t b = mine.begin; b < mine.end; b++) {
        scatter.rows = hslab_partition_rows(partition, b);
        scatter.mine = scatter.rows;
        scatter.buckets.begin = scatter.buckets.end;
        scatter.buckets.end += count_parts(partition, plan, b);
        if (hslab_scatter_rows(&scatter, runs, err))
            return HSLAB_FAILED;
        hslab_report_progress(partition->buckets.world, "dividing", b - mine.begin,
                              mine.end - mine.begin);
    }
    return HSLAB_OK;
}

/* Divide the buckets that are too large, and set *divided to whether there were any. Collective. */
static enum hslab_status divide_buckets(struct hslab_partition *partition, const struct plan *plan,
                                        bool *divided, struct hslab_error *err)
{
    const struct hslab_world *world = partition->buckets.world;
    const struct hslab_range mine = partition->buckets.local;
    size_t parts = 0;
    for (size_t b = mine.begin; b < mine.end; b++)
        parts += count_parts(partition, plan, b);

    size_t all_parts = parts;
    hslab_all_reduce(world, &all_parts, 1, HSLAB_SUM);
    *divided = all_parts > partition->buckets.count;
    if (!*divided)
        return HSLAB_OK;

    struct hslab_runs *runs;
    if (create_runs(partition, &runs, world, parts, err))
        return HSLAB_FAILED;
    if (hslab_agree(world, scatter_buckets(partition, plan, runs, err), err))
        return HSLAB_FAILED;
    return adopt_runs(partition, runs, err);
}

enum hslab_status hslab_partition_with_room(struct hslab_pool *pool,
                                            struct hslab_partition *partition,
                                            const struct hslab_world *world,
                                            struct hslab_ordering *ordering, enum hslab_ties ties,
                                            size_t memory, size_t room, struct hslab_error *err)
{
    *partition = (struct hslab_partition){.words = ordering->words};
    if (hslab_agree(world, lay_out_records(pool, partition, ordering->table, err), err))
        return HSLAB_FAILED;

    /* All ranks have to choose the same sizes, so they go by the least memory that any has. */
    hslab_all_reduce(world, &memory, 1, HSLAB_MIN);
    const struct plan plan = make_plan(partition, ties, memory, room);
    if (scatter_input(partition, world, ordering, &plan, err))
        return HSLAB_FAILED;

    /*
     * If ties stay together, the bucket of a common key never becomes small. So the dividing stops
     * when it would have been enough for distinct keys.
     */
    const size_t needed = partition->table.rows / plan.bucket_rows + 1;
    size_t reached = partition->buckets.count;
    bool divided = true;
    while (divided && (ties == HSLAB_TIES_SPREAD || reached < needed)) {
        if (divide_buckets(partition, &plan, &divided, err))
            return HSLAB_FAILED;
        reached = hslab_saturating_product(reached, plan.fan_out);
    }
    return HSLAB_OK;
}
