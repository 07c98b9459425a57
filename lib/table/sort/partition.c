/*
 * Each rank goes through its share of the table three times, in batches:
 *
 *   1. It samples the keys, from which the ranks choose the boundaries between buckets.
 *   2. It counts its rows for each bucket, which tells it where in the file they belong.
 *   3. It packs each batch into records, groups them by bucket, and writes each group to its place.
 */
#include "table/sort/partition.h"

#include "kernel/move.h"
#include "par/sort.h"
#include "par/splitters.h"

#define GOOD_WRITE_BYTES (32 * HSLAB_KIB)  /* what a batch should have for each bucket */
#define MOST_BATCH_BYTES (256 * HSLAB_MIB) /* of records */
#define PACKED_BYTES (256 * HSLAB_KIB)     /* of records that are packed at a time, in the cache */
#define FEWEST_ROWS ((size_t)256) /* in a batch or a bucket, however little memory there is */
#define ROW_OVERHEAD 128 /* bytes that working on a bucket takes for each row, besides records */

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
            hslab_spill_read(&partition->spill, first * record_bytes, buffer->data,
                             n * record_bytes, err))
            return HSLAB_FAILED;
        *loaded = (struct hslab_range){.begin = first, .end = first + n};
    }

    *records = (const char *)buffer->data + (first - loaded->begin) * record_bytes;
    return HSLAB_OK;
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

    const size_t bytes = hslab_column_bytes(&table->columns[index]);
    hslab_copy_strided(buffer, bytes, records + partition->offsets[index], partition->record_bytes,
                       n, bytes);
    return HSLAB_OK;
}

enum hslab_status hslab_partition_keys(struct hslab_partition *partition, size_t first, size_t n,
                                       uint64_t *words, struct hslab_error *err)
{
    const char *records;
    if (load_records(partition, first, n, &records, err))
        return HSLAB_FAILED;

    for (size_t w = 0; w < partition->words; w++)
        hslab_copy_strided(words + w * n, sizeof *words, records + w * sizeof *words,
                           partition->record_bytes, n, sizeof *words);
    return HSLAB_OK;
}

/* Set up partition->table with the input's chosen columns, and give each its place in a record. */
static enum hslab_status lay_out_records(struct hslab_pool *pool, struct hslab_partition *partition,
                                         const struct hslab_table *input, struct hslab_error *err)
{
    partition->table = (struct hslab_table){.pool = pool,
                                            .name = input->name,
                                            .rows = input->rows,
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

/* The state of the three passes. */
struct builder {
    struct hslab_partition *partition;
    struct hslab_ordering *ordering;
    struct hslab_splitters splitters; /* the boundaries between buckets */
    size_t batch_rows;                /* the most rows in a batch */
    size_t packed_rows;               /* the most that are packed at a time */

    /* For each bucket: this rank's count of rows, and later the row of the file for its next one.
     */
    size_t *places;

    /* The current batch. */
    struct hslab_keys keys;
    uint64_t *words;              /* its keys, as hslab_ordering_make_keys() lays them out */
    const uint64_t **word_arrays; /* where each word's array starts; the same as keys.words */
    uint32_t *buckets;            /* each row's bucket */
    char *packed;                 /* the records of some of its rows */
    char *grouped;                /* the records of all its rows, bucket after bucket */
    size_t *next;                 /* for each bucket: where its next record goes in grouped */
    struct hslab_rows rows;
};

/* A batch exists three times: as input, as keys and as records. */
static size_t choose_batch_rows(size_t rows, size_t record_bytes, size_t memory)
{
    const size_t fitting = hslab_min(memory / 3, MOST_BATCH_BYTES) / record_bytes;
    return hslab_min(hslab_max(fitting, FEWEST_ROWS), rows + 1);
}

/* Enough buckets that each fits in memory, and more while that makes sorting them faster. */
static size_t choose_bucket_count(size_t rows, size_t record_bytes, size_t batch_rows,
                                  size_t memory)
{
    /* A bucket can turn out twice as large as planned, and its rows exist up to three times. */
    const size_t row_bytes = 3 * record_bytes + ROW_OVERHEAD;
    const size_t most_rows = hslab_max(memory / 2 / row_bytes, FEWEST_ROWS);
    const size_t needed = rows / most_rows + 1;

    /* Buckets that fit in the cache sort fastest, but many buckets make for small writes. */
    size_t fastest = hslab_min(rows / HSLAB_BUCKET_ROWS, HSLAB_MOST_BUCKETS);
    fastest = hslab_min(fastest, batch_rows * record_bytes / GOOD_WRITE_BYTES);
    return hslab_max(needed, fastest);
}

/* Allocate partition->starts in the partition's pool, and the builder's arrays in local. */
static enum hslab_status allocate_arrays(struct hslab_pool *local, struct builder *builder,
                                         struct hslab_error *err)
{
    struct hslab_partition *partition = builder->partition;
    const size_t rows = builder->batch_rows;
    const size_t buckets = partition->buckets.count;

    if (HSLAB_BULK(local, builder->words, rows * partition->words, err) ||
        HSLAB_NEW(local, builder->word_arrays, partition->words, err) ||
        HSLAB_BULK(local, builder->buckets, rows, err))
        return HSLAB_FAILED;
    builder->keys.words = builder->word_arrays;

    if (HSLAB_BULK(local, builder->packed, builder->packed_rows * partition->record_bytes, err) ||
        HSLAB_BULK(local, builder->grouped, rows * partition->record_bytes, err))
        return HSLAB_FAILED;

    return HSLAB_NEW(local, builder->places, buckets, err) ||
           HSLAB_NEW(local, builder->next, buckets + 1, err) ||
           HSLAB_NEW(partition->table.pool, partition->starts, buckets + 1, err);
}

/* What a pass does with a batch, whose keys are in builder->keys. */
typedef enum hslab_status batch_handler(struct builder *builder, struct hslab_error *err);

static enum hslab_status sample_batch(struct builder *builder, struct hslab_error *err)
{
    return hslab_splitters_sample(&builder->splitters, &builder->keys, err);
}

static enum hslab_status count_batch(struct builder *builder, struct hslab_error *err)
{
    (void)err;
    const size_t n = builder->keys.n;
    hslab_splitters_classify(&builder->splitters, &builder->keys, builder->buckets);
    for (size_t i = 0; i < n; i++)
        builder->places[builder->buckets[i]]++;
    return HSLAB_OK;
}

/* Fill builder->packed with the records of n rows, from the given offset in the batch. */
static enum hslab_status pack_records(struct builder *builder, size_t offset, size_t n,
                                      struct hslab_error *err)
{
    const struct hslab_partition *partition = builder->partition;
    const size_t record_bytes = partition->record_bytes;
    for (size_t w = 0; w < partition->words; w++)
        hslab_copy_strided(builder->packed + w * sizeof(uint64_t), record_bytes,
                           builder->word_arrays[w] + offset, sizeof(uint64_t), n, sizeof(uint64_t));

    struct hslab_table *input = builder->ordering->table;
    const size_t first = builder->keys.first_row + offset;
    for (size_t c = 0; c < input->chosen_count; c++) {
        const size_t bytes = hslab_column_bytes(&input->chosen[c]);
        if (hslab_table_read(input, &input->chosen[c], first, n, &builder->rows, err))
            return HSLAB_FAILED;
        hslab_copy_strided(builder->packed + partition->offsets[c], record_bytes,
                           builder->rows.values, bytes, n, bytes);
    }
    return HSLAB_OK;
}

/* Fill builder->grouped by a counting sort. Afterwards next[b] is the end of bucket b's records. */
static enum hslab_status group_records(struct builder *builder, struct hslab_error *err)
{
    const struct hslab_partition *partition = builder->partition;
    const size_t bucket_count = partition->buckets.count;
    const size_t n = builder->keys.n;
    size_t *next = builder->next;

    memset(next, 0, (bucket_count + 1) * sizeof *next);
    for (size_t i = 0; i < n; i++)
        next[builder->buckets[i] + 1]++;
    for (size_t b = 0; b < bucket_count; b++)
        next[b + 1] += next[b];

    for (size_t done = 0; done < n; done += builder->packed_rows) {
        const size_t count = hslab_min(n - done, builder->packed_rows);
        if (pack_records(builder, done, count, err))
            return HSLAB_FAILED;
        hslab_deal(builder->grouped, builder->packed, builder->buckets + done, next, count,
                   partition->record_bytes);
    }
    return HSLAB_OK;
}

static enum hslab_status write_batch(struct builder *builder, struct hslab_error *err)
{
    const struct hslab_partition *partition = builder->partition;
    const size_t record_bytes = partition->record_bytes;
    hslab_splitters_classify(&builder->splitters, &builder->keys, builder->buckets);
    if (group_records(builder, err))
        return HSLAB_FAILED;

    size_t begin = 0;
    for (size_t b = 0; b < partition->buckets.count; b++) {
        const size_t count = builder->next[b] - begin;
        if (hslab_shared_write(partition->spill.file, builder->places[b] * record_bytes,
                               builder->grouped + begin * record_bytes, count * record_bytes, err))
            return HSLAB_FAILED;
        builder->places[b] += count;
        begin += count;
    }
    return HSLAB_OK;
}

/* Make rows [first, first + n) the current batch. */
static enum hslab_status make_keys(struct builder *builder, size_t first, size_t n,
                                   struct hslab_error *err)
{
    builder->keys.first_row = first;
    builder->keys.n = n;
    for (size_t w = 0; w < builder->partition->words; w++)
        builder->word_arrays[w] = builder->words + w * n;
    return hslab_ordering_make_keys(builder->ordering, first, n, builder->words, err);
}

/* Call handle for each batch of this rank's rows. activity is for reports of progress. Collective.
 */
static enum hslab_status run_pass(struct builder *builder, const char *activity,
                                  batch_handler *handle, struct hslab_error *err)
{
    const struct hslab_world *world = builder->partition->buckets.world;
    const struct hslab_range mine = hslab_table_share(world, builder->ordering->table);

    enum hslab_status status = HSLAB_OK;
    for (size_t first = mine.begin; first < mine.end; first += builder->batch_rows) {
        const size_t n = hslab_min(mine.end - first, builder->batch_rows);
        status = make_keys(builder, first, n, err) || handle(builder, err);
        if (status)
            break;
        hslab_files_drop_pages();
        hslab_report_progress(world, activity, first - mine.begin, mine.end - mine.begin);
    }
    return hslab_agree(world, status, err);
}

/*
 * From every rank's counts, find where each bucket starts, and where this rank's rows go in it:
 * after those of the lower ranks. Collective.
 */
static void place_buckets(struct builder *builder)
{
    const struct hslab_blocks *buckets = &builder->partition->buckets;
    size_t *starts = builder->partition->starts;

    memcpy(starts + 1, builder->places, buckets->count * sizeof *starts);
    hslab_all_reduce(buckets->world, starts + 1, buckets->count, HSLAB_SUM);
    hslab_exclusive_scan(buckets->world, builder->places, buckets->count);
    for (size_t b = 0; b < buckets->count; b++) {
        builder->places[b] += starts[b];
        starts[b + 1] += starts[b];
    }
}

/* Fill the scratch file of a partition that has its layout and buckets. Collective. */
static enum hslab_status fill_file(struct hslab_partition *partition,
                                   struct hslab_ordering *ordering, enum hslab_ties ties,
                                   size_t batch_rows, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = partition->buckets.world;
    struct builder builder = {
        .partition = partition,
        .ordering = ordering,
        .splitters = {.pool = &local,
                      .rows = partition->table.rows,
                      .buckets = partition->buckets.count,
                      .word_count = partition->words},
        .batch_rows = batch_rows,
        .packed_rows = hslab_min(hslab_ceil_div(PACKED_BYTES, partition->record_bytes), batch_rows),
        .keys = {.word_count = partition->words, .ties = ties},
        .rows.pool = &local,
    };
    if (hslab_agree(world, allocate_arrays(&local, &builder, err), err))
        return HSLAB_FAILED;

    if (run_pass(&builder, "sampling", sample_batch, err))
        return HSLAB_FAILED;
    if (hslab_splitters_choose(&builder.splitters, world, err))
        return HSLAB_FAILED;

    if (run_pass(&builder, "counting", count_batch, err))
        return HSLAB_FAILED;
    place_buckets(&builder);

    if (run_pass(&builder, "spilling", write_batch, err))
        return HSLAB_FAILED;
    return hslab_spill_seal(&partition->spill, err);
}

enum hslab_status hslab_partition_create(struct hslab_pool *pool, struct hslab_partition *partition,
                                         const struct hslab_world *world,
                                         struct hslab_ordering *ordering, enum hslab_ties ties,
                                         size_t memory, struct hslab_error *err)
{
    *partition = (struct hslab_partition){.words = ordering->words};
    if (hslab_agree(world, lay_out_records(pool, partition, ordering->table, err), err))
        return HSLAB_FAILED;

    /* All ranks have to choose the same sizes, so they go by the least memory that any has. */
    hslab_all_reduce(world, &memory, 1, HSLAB_MIN);
    const size_t rows = ordering->table->rows;
    const size_t record_bytes = partition->record_bytes;
    const size_t batch_rows = choose_batch_rows(rows, record_bytes, memory);
    const size_t buckets = choose_bucket_count(rows, record_bytes, batch_rows, memory);

    const size_t buckets_per_rank = hslab_ceil_div(buckets, world->size);
    if (hslab_blocks_create(pool, &partition->buckets, world, buckets_per_rank, err))
        return HSLAB_FAILED;
    const size_t file_bytes = hslab_saturating_product(rows, record_bytes);
    if (hslab_spill_create(pool, &partition->spill, world, file_bytes, err))
        return HSLAB_FAILED;
    return fill_file(partition, ordering, ties, batch_rows, err);
}
