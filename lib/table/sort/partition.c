#include "table/sort/partition.h"

#include "kernel/move.h"
#include "kernel/radix.h"
#include "par/sort.h"
#include "par/splitters.h"

#define USUAL_WRITE (32 * HSLAB_KIB) /* what a batch should have for each bucket */
#define MOST_BATCH (256 * HSLAB_MIB)
#define FEWEST_ROWS ((size_t)256)
#define ROW_OVERHEAD 128 /* bytes that working on a bucket takes for each row, besides records */

enum pass { SAMPLING, COUNTING, DEALING };

struct dealer {
    struct hslab_partition *p;
    struct hslab_ordering *ordering;
    struct hslab_splitters splitters;
    struct hslab_keys keys;
    struct hslab_range mine;
    size_t batch, step; /* rows that are written together, and that are packed together */
    uint64_t *words;
    const uint64_t **columns;
    uint32_t *buckets;
    size_t *places, *next; /* by bucket: rows in the file, and in the batch */
    char *packed, *dealt;
    struct hslab_rows rows;
};

static enum hslab_status load(struct hslab_partition *p, size_t first, size_t n,
                              const char **records, struct hslab_error *err)
{
    if (first < p->loaded.begin || first + n > p->loaded.end || !p->records.data) {
        p->loaded = (struct hslab_range){0};
        if (hslab_reserve(p->table.pool, &p->records, n * p->width, err) ||
            hslab_spill_read(&p->spill, first * p->width, p->records.data, n * p->width, err))
            return HSLAB_FAILED;
        p->loaded = (struct hslab_range){first, first + n};
    }
    *records = (const char *)p->records.data + (first - p->loaded.begin) * p->width;
    return HSLAB_OK;
}

static enum hslab_status read_records(struct hslab_table *table, size_t index, size_t first,
                                      size_t n, void *buffer, const void **values,
                                      struct hslab_error *err)
{
    (void)values;
    struct hslab_partition *p = table->reader;
    const size_t bytes = hslab_column_bytes(&table->columns[index]);
    const char *records;
    if (load(p, first, n, &records, err))
        return HSLAB_FAILED;
    hslab_copy_strided(buffer, bytes, records + p->offsets[index], p->width, n, bytes);
    return HSLAB_OK;
}

enum hslab_status hslab_partition_keys(struct hslab_partition *partition, size_t first, size_t n,
                                       uint64_t *words, struct hslab_error *err)
{
    const char *records;
    if (load(partition, first, n, &records, err))
        return HSLAB_FAILED;
    for (size_t w = 0; w < partition->words; w++)
        hslab_copy_strided(words + w * n, sizeof *words, records + w * sizeof *words,
                           partition->width, n, sizeof *words);
    return HSLAB_OK;
}

static enum hslab_status lay_out(struct hslab_pool *pool, struct hslab_partition *p,
                                 const struct hslab_table *source, struct hslab_error *err)
{
    p->table =
        (struct hslab_table){pool, source->name, source->rows, .read = read_records, .reader = p};
    p->width = p->words * sizeof(uint64_t);
    if (HSLAB_NEW(pool, p->offsets, source->chosen_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < source->chosen_count; c++) {
        p->offsets[c] = p->width;
        p->width += hslab_column_bytes(&source->chosen[c]);
        if (hslab_table_add(&p->table, hslab_column_plain(&source->chosen[c]), err))
            return HSLAB_FAILED;
    }
    return hslab_table_choose(&p->table, NULL, err);
}

static enum hslab_status allocate(struct hslab_pool *pool, struct dealer *d,
                                  struct hslab_error *err)
{
    const struct hslab_partition *p = d->p;
    return HSLAB_BULK(pool, d->words, d->batch * p->words, err) ||
           HSLAB_NEW(pool, d->columns, p->words, err) ||
           HSLAB_BULK(pool, d->buckets, d->batch, err) ||
           HSLAB_BULK(pool, d->packed, d->step * p->width, err) ||
           HSLAB_BULK(pool, d->dealt, d->batch * p->width, err) ||
           HSLAB_NEW(pool, d->places, p->buckets.count, err) ||
           HSLAB_NEW(pool, d->next, p->buckets.count + 1, err);
}

static enum hslab_status pack(struct dealer *d, size_t offset, size_t n, struct hslab_error *err)
{
    const struct hslab_partition *p = d->p;
    struct hslab_table *source = d->ordering->table;
    for (size_t w = 0; w < p->words; w++)
        hslab_copy_strided(d->packed + w * sizeof(uint64_t), p->width, d->columns[w] + offset,
                           sizeof(uint64_t), n, sizeof(uint64_t));
    for (size_t c = 0; c < source->chosen_count; c++) {
        const size_t bytes = hslab_column_bytes(&source->chosen[c]);
        if (hslab_table_read(source, &source->chosen[c], d->keys.first_row + offset, n, &d->rows,
                             err))
            return HSLAB_FAILED;
        hslab_copy_strided(d->packed + p->offsets[c], p->width, d->rows.values, bytes, n, bytes);
    }
    return HSLAB_OK;
}

static enum hslab_status deal_batch(struct dealer *d, struct hslab_error *err)
{
    const struct hslab_partition *p = d->p;
    const size_t count = p->buckets.count, n = d->keys.n;
    memset(d->next, 0, (count + 1) * sizeof *d->next);
    for (size_t i = 0; i < n; i++)
        d->next[d->buckets[i] + 1]++;
    for (size_t b = 0; b < count; b++)
        d->next[b + 1] += d->next[b];
    for (size_t done = 0; done < n; done += d->step) {
        if (pack(d, done, hslab_min(n - done, d->step), err))
            return HSLAB_FAILED;
        hslab_deal(d->dealt, d->packed, d->buckets + done, d->next, hslab_min(n - done, d->step),
                   p->width);
    }
    for (size_t b = 0, begin = 0; b < count; begin = d->next[b++]) {
        if (hslab_shared_write(p->spill.file, d->places[b] * p->width, d->dealt + begin * p->width,
                               (d->next[b] - begin) * p->width, err))
            return HSLAB_FAILED;
        d->places[b] += d->next[b] - begin;
    }
    return HSLAB_OK;
}

static enum hslab_status go_through(struct dealer *d, enum pass pass, struct hslab_error *err)
{
    static const char *const activities[] = {"sampling", "counting", "spilling"};
    for (size_t first = d->mine.begin; first < d->mine.end; first += d->batch) {
        const size_t n = d->keys.n = hslab_min(d->mine.end - first, d->batch);
        d->keys.first_row = first;
        for (size_t w = 0; w < d->p->words; w++)
            d->columns[w] = d->words + w * n;
        if (hslab_ordering_make(d->ordering, first, n, d->words, err) ||
            (pass == SAMPLING && hslab_splitters_sample(&d->splitters, &d->keys, err)))
            return HSLAB_FAILED;
        if (pass != SAMPLING)
            hslab_splitters_classify(&d->splitters, &d->keys, d->buckets);
        for (size_t i = 0; pass == COUNTING && i < n; i++)
            d->places[d->buckets[i]]++;
        if (pass == DEALING && deal_batch(d, err))
            return HSLAB_FAILED;
        hslab_files_drop_pages();
        hslab_report_progress(d->p->buckets.world, activities[pass], first - d->mine.begin,
                              d->mine.end - d->mine.begin);
    }
    return HSLAB_OK;
}

/* Turn this rank's counts into its places. Collective. */
static void place_buckets(struct dealer *d)
{
    const struct hslab_partition *p = d->p;
    const size_t count = p->buckets.count;
    memcpy(p->starts + 1, d->places, count * sizeof *p->starts);
    hslab_all_reduce(p->buckets.world, p->starts + 1, count, HSLAB_SUM);
    hslab_exclusive_scan(p->buckets.world, d->places, count);
    for (size_t b = 0; b < count; b++) {
        d->places[b] += p->starts[b];
        p->starts[b + 1] += p->starts[b];
    }
}

enum hslab_status hslab_partition_create(struct hslab_pool *pool, struct hslab_partition *partition,
                                         const struct hslab_world *world,
                                         struct hslab_ordering *ordering, enum hslab_ties ties,
                                         size_t memory, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_partition *p = partition;
    const size_t rows = ordering->table->rows;
    *p = (struct hslab_partition){.words = ordering->words};
    if (hslab_agree(world, lay_out(pool, p, ordering->table, err), err))
        return HSLAB_FAILED;
    hslab_all_reduce(world, &memory, 1, HSLAB_MIN);
    /* A batch is there as input, keys and records; a bucket may be twice its share. */
    const size_t batch =
        hslab_min(hslab_max(hslab_min(memory / 3, MOST_BATCH) / p->width, FEWEST_ROWS), rows + 1);
    const size_t largest = hslab_max(memory / 2 / (3 * p->width + ROW_OVERHEAD), FEWEST_ROWS);
    const size_t fastest = hslab_min(
        hslab_min(rows / HSLAB_BUCKET_ROWS, batch * p->width / USUAL_WRITE), HSLAB_MOST_BUCKETS);
    const size_t each = hslab_ceil_div(hslab_max(rows / largest + 1, fastest), world->size);
    struct dealer d = {p,
                       ordering,
                       {&local, rows, each * world->size, p->words},
                       {.word_count = p->words, .ties = ties},
                       hslab_table_share(world, ordering->table),
                       batch,
                       hslab_min(hslab_ceil_div(256 * HSLAB_KIB, p->width), batch),
                       .rows.pool = &local};
    if (hslab_blocks_create(pool, &p->buckets, world, each, err) ||
        hslab_spill_create(pool, &p->spill, world, hslab_saturating_product(rows, p->width), err) ||
        hslab_agree(world,
                    allocate(&local, &d, err) ||
                        HSLAB_NEW(pool, p->starts, p->buckets.count + 1, err),
                    err))
        return HSLAB_FAILED;
    d.keys.words = d.columns;
    if (hslab_agree(world, go_through(&d, SAMPLING, err), err) ||
        hslab_splitters_choose(&d.splitters, world, err) ||
        hslab_agree(world, go_through(&d, COUNTING, err), err))
        return HSLAB_FAILED;
    place_buckets(&d);
    return hslab_agree(world, go_through(&d, DEALING, err), err) ||
           hslab_spill_seal(&p->spill, err);
}

/* Number a set's keys anew, in ascending order. */
static enum hslab_status put_in_order(struct hslab_keyset *set, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t n = set->count, words = set->words;
    struct hslab_radix *radix;
    uint64_t *columns, *sorted;
    uint32_t *order;
    if (hslab_radix_create(&local, &radix, n, err) || HSLAB_BULK(&local, columns, n * words, err) ||
        HSLAB_BULK(&local, sorted, n * words, err) || HSLAB_BULK(&local, order, n, err))
        return HSLAB_FAILED;
    for (size_t w = 0; w < words; w++)
        hslab_copy_strided(columns + w * n, sizeof *columns, set->keys + w, words * sizeof *columns,
                           n, sizeof *columns);
    hslab_radix_order(radix, order, columns, words, n);
    for (size_t w = 0; w < words; w++)
        hslab_gather(sorted + w * n, columns + w * n, order, n, sizeof *sorted);
    *set = (struct hslab_keyset){set->pool, words};
    return hslab_keyset_number(set, order, sorted, n, err);
}

enum hslab_status hslab_partition_distinct(struct hslab_pool *pool, struct hslab_keyset *set,
                                           struct hslab_partition *partition, size_t bucket,
                                           bool ordered, struct hslab_error *err)
{
    const struct hslab_range rows = hslab_partition_rows(partition, bucket);
    uint32_t numbers[HSLAB_BATCH];
    uint64_t *words;
    *set = (struct hslab_keyset){pool, partition->words};
    if (HSLAB_BULK(pool, words, HSLAB_BATCH * set->words, err))
        return HSLAB_FAILED;
    for (size_t first = rows.begin; first < rows.end; first += HSLAB_BATCH) {
        const size_t n = hslab_min(rows.end - first, HSLAB_BATCH);
        if (hslab_partition_keys(partition, first, n, words, err) ||
            hslab_keyset_number(set, numbers, words, n, err))
            return HSLAB_FAILED;
    }
    return ordered && set->count && put_in_order(set, err);
}

enum hslab_status hslab_partition_count(struct hslab_partition *partition, size_t *total,
                                        size_t *before, struct hslab_error *err)
{
    const struct hslab_blocks *buckets = &partition->buckets;
    enum hslab_status status = HSLAB_OK;
    *total = 0;
    for (size_t b = buckets->local.begin; !status && b < buckets->local.end; b++) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        struct hslab_keyset set;
        status = hslab_partition_distinct(&local, &set, partition, b, false, err);
        *total += set.count;
    }
    *before = hslab_rank_range(buckets->world, *total, total).begin;
    return hslab_agree(buckets->world, status, err);
}
