#include "events/index/build.h"

#include "events/index/attributes.h"
#include "events/index/flaws.h"
#include "events/index/renumber.h"
#include "events/index/repeats.h"
#include "events/index/survey.h"
#include "events/index/tables.h"
#include "kernel/radix.h"
#include "par/collective.h"
#include "table/sort/partition.h"

/* A signed integer's sort key is the integer with this bit flipped. */
#define SIGN_BIT ((uint64_t)1 << 63)

/* It is all 64-bit words, so that an array of it can be summed over the ranks. */
struct product_counts {
    size_t extents;
    size_t stretches;
    size_t rows;
    size_t repeats; /* runs that are dropped */
};

/* The first is needed only if the ranges of some sources overlap. */
enum pass { FINDING_SHARED_EVENTS, COUNTING, WRITING };

struct builder {
    struct hslab_event_index *index;
    struct hslab_partition partition;
    enum pass pass;

    /*
     * What the buckets so far have added. Counting starts these at 0. Writing starts them
     * at the totals of the lower ranks, so that they say where the next item goes.
     */
    struct product_counts *counts; /* for each product of the index */
    size_t events;
    size_t events_with_rows;
};

/* The runs and mentions in one bucket, which has all that there are of its keys. */
struct bucket {
    size_t count;
    const struct hslab_row_run *runs;
    uint64_t *words; /* their sort keys: part k of run i is at [k * count + i] */

    uint32_t *by_key;             /* indices into runs, in order of key */
    struct hslab_event_key *keys; /* keys[i] is the key of runs[by_key[i]] */
    uint32_t *by_product;         /* indices into by_key and keys, in order of product, then key */

    /* Room for the runs of one key in one product, and for which of those are dropped. */
    struct hslab_row_run *rivals;
    bool *dropped;

    /* Room for what the bucket adds to the index. */
    struct hslab_event_key *events;
    struct hslab_extent *extents;
    struct hslab_stretch *stretches;
};

/* Survey the sources, and partition the runs that the survey leaves. Collective. */
static enum hslab_status partition_runs(struct hslab_pool *pool, struct builder *builder,
                                        size_t memory, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = builder->index->spill.world;
    struct hslab_unsorted_runs *unsorted;
    enum hslab_status status = HSLAB_NEW(&local, unsorted, 1, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (hslab_survey_sources(&local, unsorted, builder->index, memory, err))
        return HSLAB_FAILED;

    struct hslab_ordering ordering;
    status = hslab_ordering_start(&ordering, &unsorted->table, "run,subrun,event", false, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    return hslab_partition_create(pool, &builder->partition, world, &ordering, HSLAB_TIES_TOGETHER,
                                  memory, err);
}

/* Write n items of an array that starts at an offset in the scratch file, from item first on. */
static enum hslab_status write_items(const struct builder *builder, size_t offset, size_t first,
                                     const void *items, size_t n, size_t item_bytes,
                                     struct hslab_error *err)
{
    return hslab_shared_write(builder->index->spill.file, offset + first * item_bytes, items,
                              n * item_bytes, err);
}

/* Turn the sort keys back into the keys of events, in order. */
static void decode_keys(struct bucket *bucket)
{
    const size_t count = bucket->count;
    for (size_t i = 0; i < count; i++) {
        const uint64_t *words = &bucket->words[bucket->by_key[i]];
        for (size_t k = 0; k < HSLAB_KEY_PARTS; k++)
            bucket->keys[i].parts[k] = (int64_t)(words[k * count] ^ SIGN_BIT);
    }
}

/* Record each two sources that have the same event in the bucket. */
static enum hslab_status find_shared_events(struct hslab_kinship *kinship,
                                            const struct bucket *bucket, struct hslab_error *err)
{
    size_t first = 0; /* of those with the current key */
    for (size_t i = 1; i < bucket->count; i++) {
        const struct hslab_event_key *key = &bucket->keys[i];
        if (hslab_event_key_compare(key, &bucket->keys[first]) != 0)
            first = i;
        const size_t source = bucket->runs[bucket->by_key[i]].source;
        if (!hslab_key_has_event(key) || source == bucket->runs[bucket->by_key[i - 1]].source)
            continue;
        for (size_t earlier = first; earlier < i; earlier++) {
            const size_t other = bucket->runs[bucket->by_key[earlier]].source;
            if (other != source && hslab_kinship_share_event(kinship, other, source, key, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* Add the bucket's distinct events to the index. */
static enum hslab_status add_events(struct builder *builder, const struct bucket *bucket,
                                    struct hslab_error *err)
{
    const struct hslab_event_index *index = builder->index;
    const uint32_t only_listed = hslab_mention_code(index, HSLAB_EVENT_IS_LISTED);
    size_t found = 0;
    bool has_rows = false; /* whether the latest event has any */

    for (size_t i = 0; i < bucket->count; i++) {
        const struct hslab_row_run *run = &bucket->runs[bucket->by_key[i]];
        const struct hslab_event_key *key = &bucket->keys[i];
        if (hslab_key_level(key) < HSLAB_KEY_PARTS)
            continue;

        if (found == 0 || hslab_event_key_compare(key, &bucket->events[found - 1]) != 0) {
            bucket->events[found++] = *key;
            has_rows = false;
        }
        if (!has_rows && run->product != only_listed) {
            has_rows = true;
            builder->events_with_rows++;
        }
    }

    const size_t first = builder->events;
    builder->events += found;
    if (builder->pass != WRITING)
        return HSLAB_OK;
    return write_items(builder, index->keys_offset, first, bucket->events, found,
                       sizeof *bucket->events, err);
}

/* The run at place i in order of product. */
static const struct hslab_row_run *run_by_product(const struct bucket *bucket, size_t i)
{
    return &bucket->runs[bucket->by_key[bucket->by_product[i]]];
}

/*
 * Find where the runs with the key and the product of the one at place first end. If they come from
 * several sources, mark those that only repeat others.
 */
static enum hslab_status judge_key(struct builder *builder, const struct bucket *bucket,
                                   size_t first, size_t *end, struct hslab_error *err)
{
    const struct hslab_row_run *run = run_by_product(bucket, first);
    const struct hslab_event_key *key = &bucket->keys[bucket->by_product[first]];
    size_t i = first;
    for (; i < bucket->count && run_by_product(bucket, i)->product == run->product; i++) {
        if (hslab_event_key_compare(key, &bucket->keys[bucket->by_product[i]]) != 0)
            break;
        bucket->rivals[i - first] = *run_by_product(bucket, i);
        bucket->dropped[i] = false;
    }
    *end = i;
    if (run_by_product(bucket, i - 1)->source == run->source)
        return HSLAB_OK;
    return hslab_drop_repeats(&builder->index->products[run->product], key, bucket->rivals,
                              i - first, builder->pass == WRITING, &bucket->dropped[first], err);
}

/*
 * Add the extents and stretches of product p to the index. Its runs start at place *next in order
 * of product, and *next is moved past them.
 */
static enum hslab_status add_product_runs(struct builder *builder, const struct bucket *bucket,
                                          size_t p, size_t *next, struct hslab_error *err)
{
    struct product_counts *counts = &builder->counts[p];
    size_t extents = 0;
    size_t stretches = 0;
    size_t row = counts->rows; /* the next sorted row */
    size_t previous_end = SIZE_MAX;

    size_t key_end = *next;
    size_t i;
    for (i = *next; i < bucket->count; i++) {
        const struct hslab_row_run *run = run_by_product(bucket, i);
        if (run->product != p)
            break;
        const struct hslab_event_key *key = &bucket->keys[bucket->by_product[i]];
        if (i == key_end && judge_key(builder, bucket, i, &key_end, err))
            return HSLAB_FAILED;
        if (bucket->dropped[i]) {
            counts->repeats++;
            continue;
        }

        if (run->rows.begin != previous_end)
            bucket->stretches[stretches++] =
                (struct hslab_stretch){.row = row, .source_row = run->rows.begin};
        previous_end = run->rows.end;

        if (extents == 0 || hslab_event_key_compare(key, &bucket->extents[extents - 1].key) != 0)
            bucket->extents[extents++] = (struct hslab_extent){.key = *key, .rows.begin = row};
        row += run->rows.end - run->rows.begin;
        bucket->extents[extents - 1].rows.end = row;
    }
    *next = i;

    if (builder->pass == WRITING) {
        const struct hslab_indexed_product *indexed = &builder->index->products[p];
        if (write_items(builder, indexed->segments[0].offset, counts->extents, bucket->extents,
                        extents, sizeof *bucket->extents, err) ||
            write_items(builder, indexed->stretches_offset, counts->stretches, bucket->stretches,
                        stretches, sizeof *bucket->stretches, err))
            return HSLAB_FAILED;
    }
    counts->extents += extents;
    counts->stretches += stretches;
    counts->rows = row;
    return HSLAB_OK;
}

/* Read the runs and sort keys in some rows of the partition, and allocate the other arrays. */
static enum hslab_status load_bucket(struct hslab_pool *pool, struct bucket *bucket,
                                     struct hslab_partition *partition, struct hslab_range rows,
                                     struct hslab_error *err)
{
    const size_t n = rows.end - rows.begin;
    bucket->count = n;
    if (HSLAB_BULK(pool, bucket->words, HSLAB_KEY_PARTS * n, err) ||
        HSLAB_BULK(pool, bucket->by_key, n, err) || HSLAB_BULK(pool, bucket->by_product, n, err))
        return HSLAB_FAILED;
    if (HSLAB_BULK(pool, bucket->keys, n, err) || HSLAB_BULK(pool, bucket->events, n, err))
        return HSLAB_FAILED;
    if (HSLAB_BULK(pool, bucket->extents, n, err) || HSLAB_BULK(pool, bucket->stretches, n, err))
        return HSLAB_FAILED;

    if (HSLAB_BULK(pool, bucket->rivals, n, err) || HSLAB_BULK(pool, bucket->dropped, n, err))
        return HSLAB_FAILED;

    struct hslab_table *table = &partition->table;
    struct hslab_rows runs = {.pool = pool};
    if (hslab_partition_keys(partition, rows.begin, n, bucket->words, err) ||
        hslab_table_read(table, &table->columns[0], rows.begin, n, &runs, err))
        return HSLAB_FAILED;
    bucket->runs = runs.values;
    return HSLAB_OK;
}

static enum hslab_status add_bucket(struct builder *builder, struct hslab_range rows,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_radix *radix;
    struct bucket bucket;
    if (hslab_radix_create(&local, &radix, rows.end - rows.begin, err) ||
        load_bucket(&local, &bucket, &builder->partition, rows, err))
        return HSLAB_FAILED;

    hslab_radix_order(radix, bucket.by_key, bucket.words, HSLAB_KEY_PARTS, bucket.count);
    decode_keys(&bucket);
    if (builder->pass == FINDING_SHARED_EVENTS)
        return find_shared_events(&builder->index->kinship, &bucket, err);
    if (add_events(builder, &bucket, err))
        return HSLAB_FAILED;

    /* The sort is stable, so each product's runs stay in order of key. */
    for (size_t i = 0; i < bucket.count; i++)
        bucket.words[i] = bucket.runs[bucket.by_key[i]].product;
    hslab_radix_order(radix, bucket.by_product, bucket.words, 1, bucket.count);

    size_t next = 0;
    while (next < bucket.count) {
        const size_t p = run_by_product(&bucket, next)->product;
        if (p >= builder->index->product_count)
            break; /* only mentions are left */
        if (add_product_runs(builder, &bucket, p, &next, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Go once through this rank's buckets. Collective. */
static enum hslab_status add_my_buckets(struct builder *builder, struct hslab_error *err)
{
    const struct hslab_range mine = builder->partition.buckets.local;
    enum hslab_status status = HSLAB_OK;
    for (size_t b = mine.begin; b < mine.end && status == HSLAB_OK; b++)
        status = add_bucket(builder, hslab_partition_rows(&builder->partition, b), err);
    return hslab_agree(builder->index->spill.world, status, err);
}

/* Set the length and the place in the scratch file of each product that has had to be sorted. */
static enum hslab_status place_sorted_products(struct hslab_event_index *index,
                                               const struct product_counts *totals,
                                               struct hslab_error *err)
{
    size_t offset = index->keys_offset + index->keys.rows * sizeof(struct hslab_event_key);
    for (size_t p = 0; p < index->product_count; p++) {
        struct hslab_indexed_product *indexed = &index->products[p];
        if (indexed->segments)
            continue; /* the survey found it in order */
        indexed->rows.rows = totals[p].rows;
        indexed->extents.rows = totals[p].extents;
        indexed->has_repeats = totals[p].repeats > 0;

        if (HSLAB_NEW(index->pool, indexed->segments, 2, err))
            return HSLAB_FAILED;
        indexed->segment_count = 1;
        indexed->segments[0].offset = offset;
        indexed->segments[1].first_extent = totals[p].extents;
        indexed->segments[1].first_row = totals[p].rows;
        offset += totals[p].extents * sizeof(struct hslab_extent);

        indexed->stretch_count = totals[p].stretches;
        indexed->stretches_offset = offset;
        offset += totals[p].stretches * sizeof(struct hslab_stretch);
    }
    return HSLAB_OK;
}

/* Between the passes: lay out the index, and turn this rank's counts into starts. Collective. */
static enum hslab_status prepare_to_write(struct builder *builder, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_event_index *index = builder->index;
    const struct hslab_world *world = index->spill.world;
    struct product_counts *totals;
    enum hslab_status status = HSLAB_NEW(&local, totals, index->product_count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    builder->events = hslab_rank_range(world, builder->events, &index->keys.rows).begin;
    hslab_all_reduce(world, &builder->events_with_rows, 1, HSLAB_SUM);
    index->empty_events = index->keys.rows - builder->events_with_rows;

    const size_t bytes = index->product_count * sizeof *totals;
    memcpy(totals, builder->counts, bytes);
    hslab_all_reduce(world, totals, bytes / sizeof(size_t), HSLAB_SUM);
    hslab_exclusive_scan(world, (size_t *)builder->counts, bytes / sizeof(size_t));

    builder->pass = WRITING;
    status = place_sorted_products(index, totals, err);
    return hslab_agree(world, status, err);
}

static enum hslab_status list_wanted_products(struct hslab_event_index *index,
                                              struct hslab_error *err)
{
    struct hslab_events *events = index->events;
    if (HSLAB_NEW(index->pool, index->products, events->product_count, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < events->product_count; p++) {
        if (events->products[p].wanted)
            index->products[index->product_count++] =
                (struct hslab_indexed_product){.index = index, .product = &events->products[p]};
    }
    return HSLAB_OK;
}

enum hslab_status hslab_index_events(struct hslab_pool *pool, struct hslab_event_index *index,
                                     const struct hslab_world *world, struct hslab_events *events,
                                     size_t memory, struct hslab_error *err)
{
    *index = (struct hslab_event_index){.pool = pool, .events = events};
    struct builder builder = {.index = index};
    HSLAB_SCOPED struct hslab_pool local = {0};
    enum hslab_status status = list_wanted_products(index, err) ||
                               HSLAB_NEW(&local, builder.counts, index->product_count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    if (hslab_spill_create(pool, &index->spill, world, 0, err))
        return HSLAB_FAILED;
    if (partition_runs(&local, &builder, memory / 2, err))
        return HSLAB_FAILED;

    if (hslab_kinship_start(pool, &index->kinship, events, err))
        return HSLAB_FAILED;
    if (index->kinship.may_share_events) {
        if (add_my_buckets(&builder, err))
            return HSLAB_FAILED;
        if (hslab_kinship_finish(&index->kinship, err))
            return HSLAB_FAILED;
    }

    builder.pass = COUNTING;
    if (add_my_buckets(&builder, err))
        return HSLAB_FAILED;
    if (prepare_to_write(&builder, err))
        return HSLAB_FAILED;
    if (add_my_buckets(&builder, err))
        return HSLAB_FAILED;

    if (hslab_spill_seal(&index->spill, err))
        return HSLAB_FAILED;
    status = hslab_index_open_tables(index, err) || hslab_check_followers(index, err) ||
             hslab_merge_event_attributes(index, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    return hslab_renumber_pointers(index, err);
}
