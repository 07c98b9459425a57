/*
 * A partition brings together all that the survey has left of each event. Its buckets are then gone
 * through twice: to count, and to write the index.
 */
#include "events/index/survey.h"

#include "kernel/radix.h"
#include "table/sort/partition.h"

enum { EXTENTS, STRETCHES, ROWS, COUNTS };

struct lister {
    struct hslab_event_index *index;
    struct hslab_partition partition;
    /* By product; then the events, and those with rows, as extents and rows. */
    size_t (*counts)[COUNTS];
    bool writes;
};

/* Collective. */
static enum hslab_status partition_runs(struct hslab_pool *pool, struct lister *l, size_t memory,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = l->index->spill.world;
    struct hslab_ordering ordering;
    struct hslab_table *unsorted;
    return hslab_survey(&local, &unsorted, &l->index->keys_at, l->index, memory, err) ||
           hslab_agree(world,
                       hslab_ordering_start(&ordering, unsorted, "run,subrun,event", false, err),
                       err) ||
           hslab_partition_create(pool, &l->partition, world, &ordering, HSLAB_TIES_TOGETHER,
                                  memory, err);
}

/* One bucket's runs. */
struct bucket {
    size_t n;
    const struct hslab_run *runs;
    uint64_t *words;
    uint32_t *order, *by_product;
    struct hslab_event_key *keys; /* by place in the order */
    struct hslab_event_key *events;
    struct hslab_extent *extents;
    struct hslab_stretch *stretches;
};

static enum hslab_status list_events(struct lister *l, struct bucket *b, struct hslab_error *err)
{
    const struct hslab_event_index *index = l->index;
    size_t *counts = l->counts[index->count], found = 0, lowest = 0, highest = 0;
    bool used = false;
    for (size_t i = 0; i < b->n; i++) {
        const struct hslab_run *run = &b->runs[b->order[i]];
        struct hslab_event_key *key = &b->keys[i];
        for (size_t k = 0; k < HSLAB_KEY_PARTS; k++)
            key->parts[k] = (int64_t)(b->words[k * b->n + b->order[i]] ^ (uint64_t)1 << 63);

        if (hslab_key_level(key) < HSLAB_KEY_PARTS)
            continue;
        if (!found || hslab_key_compare(key, &b->events[found - 1], HSLAB_KEY_PARTS)) {
            b->events[found++] = *key;
            lowest = highest = run->source;
            used = false;
        }
        lowest = hslab_min(lowest, run->source);
        highest = hslab_max(highest, run->source);
        if (lowest != highest)
            return hslab_fail(err, "event %s is in both %s and %s", hslab_key_text(key).text,
                              index->events->given[lowest].name,
                              index->events->given[highest].name);
        counts[ROWS] += !used && run->product != index->count + HSLAB_LISTED;
        used |= run->product != index->count + HSLAB_LISTED;
    }
    counts[EXTENTS] += found;
    return l->writes &&
           hslab_shared_write(index->spill.file,
                              index->keys_at + (counts[EXTENTS] - found) * sizeof *b->events,
                              b->events, found * sizeof *b->events, err);
}

/* Take a product's runs, from *next on in their order by product. */
static enum hslab_status list_extents(struct lister *l, const struct bucket *b, size_t *next,
                                      struct hslab_error *err)
{
    const size_t p = b->runs[b->order[b->by_product[*next]]].product;
    const struct hslab_indexed *product = &l->index->products[p];
    size_t *counts = l->counts[p], extents = 0, stretches = 0;
    for (size_t end = SIZE_MAX;
         *next < b->n && b->runs[b->order[b->by_product[*next]]].product == p; ++*next) {
        const struct hslab_event_key *key = &b->keys[b->by_product[*next]];
        const struct hslab_range rows = b->runs[b->order[b->by_product[*next]]].rows;
        if (rows.begin != end)
            b->stretches[stretches++] = (struct hslab_stretch){counts[ROWS], rows.begin};
        if (!extents || hslab_key_compare(key, &b->extents[extents - 1].key, HSLAB_KEY_PARTS))
            b->extents[extents++] = (struct hslab_extent){*key, {counts[ROWS]}};
        b->extents[extents - 1].rows.end = counts[ROWS] += rows.end - rows.begin;
        end = rows.end;
    }
    counts[EXTENTS] += extents;
    counts[STRETCHES] += stretches;
    return l->writes &&
           (hslab_shared_write(l->index->spill.file,
                               product->segments->at +
                                   (counts[EXTENTS] - extents) * sizeof *b->extents,
                               b->extents, extents * sizeof *b->extents, err) ||
            hslab_shared_write(l->index->spill.file,
                               product->stretches_at +
                                   (counts[STRETCHES] - stretches) * sizeof *b->stretches,
                               b->stretches, stretches * sizeof *b->stretches, err));
}

static enum hslab_status list_bucket(struct lister *l, struct hslab_range rows,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_table *table = &l->partition.table;
    struct hslab_rows values = {.pool = &local};
    struct hslab_radix *radix;
    struct bucket b = {rows.end - rows.begin};
    if (hslab_radix_create(&local, &radix, b.n, err) ||
        HSLAB_BULK(&local, b.words, HSLAB_KEY_PARTS * b.n, err) ||
        HSLAB_BULK(&local, b.order, b.n, err) || HSLAB_BULK(&local, b.by_product, b.n, err) ||
        HSLAB_BULK(&local, b.keys, b.n, err) || HSLAB_BULK(&local, b.events, b.n, err) ||
        HSLAB_BULK(&local, b.extents, b.n, err) || HSLAB_BULK(&local, b.stretches, b.n, err) ||
        hslab_partition_keys(&l->partition, rows.begin, b.n, b.words, err) ||
        hslab_table_read(table, table->columns, rows.begin, b.n, &values, err))
        return HSLAB_FAILED;
    b.runs = values.values;
    hslab_radix_order(radix, b.order, b.words, HSLAB_KEY_PARTS, b.n);
    if (list_events(l, &b, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < b.n; i++)
        b.words[i] = b.runs[b.order[i]].product;
    hslab_radix_order(radix, b.by_product, b.words, 1, b.n);
    for (size_t next = 0; next < b.n && b.words[b.by_product[next]] < l->index->count;)
        if (list_extents(l, &b, &next, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status list_buckets(struct lister *l, struct hslab_error *err)
{
    for (size_t b = l->partition.buckets.local.begin; b < l->partition.buckets.local.end; b++)
        if (list_bucket(l, hslab_partition_rows(&l->partition, b), err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/*
 * Set lengths and places from all the counts, and turn those into this rank's starts. Collective.
 */
static enum hslab_status lay_out(struct lister *l, size_t (*totals)[COUNTS],
                                 struct hslab_error *err)
{
    struct hslab_event_index *index = l->index;
    const size_t words = (index->count + 1) * COUNTS;
    memcpy(totals, l->counts, words * sizeof **totals);
    hslab_all_reduce(index->spill.world, totals, words, HSLAB_SUM);
    hslab_exclusive_scan(index->spill.world, *l->counts, words);
    index->keys.rows = totals[index->count][EXTENTS];
    index->bare = index->keys.rows - totals[index->count][ROWS];
    size_t bytes = index->keys_at + index->keys.rows * sizeof(struct hslab_event_key);
    for (size_t p = 0; p < index->count; p++) {
        struct hslab_indexed *product = &index->products[p];
        if (product->segments)
            continue;
        if (HSLAB_NEW(index->pool, product->segments, 2, err))
            return HSLAB_FAILED;
        product->segments[product->segment_count++].at = bytes;
        product->segments[1] = (struct hslab_segment){product->extents.rows = totals[p][EXTENTS],
                                                      product->rows.rows = totals[p][ROWS]};
        product->stretches_at = bytes += product->extents.rows * sizeof(struct hslab_extent);
        product->stretch_count = totals[p][STRETCHES];
        bytes += product->stretch_count * sizeof(struct hslab_stretch);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_index_events(struct hslab_pool *pool, struct hslab_event_index *index,
                                     const struct hslab_world *world, struct hslab_events *events,
                                     size_t memory, struct hslab_error *err)
{
    struct lister l = {index};
    HSLAB_SCOPED struct hslab_pool local = {0};
    size_t(*totals)[COUNTS] = NULL;
    *index = (struct hslab_event_index){pool, events};
    if (hslab_agree(world,
                    HSLAB_NEW(pool, index->products, events->product_count, err) ||
                        HSLAB_NEW(&local, l.counts, events->product_count + 1, err) ||
                        HSLAB_NEW(&local, totals, events->product_count + 1, err),
                    err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < events->product_count; p++)
        if (events->products[p].wanted)
            index->products[index->count++] = (struct hslab_indexed){index, &events->products[p]};
    if (hslab_spill_create(pool, &index->spill, world, 0, err) ||
        partition_runs(&local, &l, memory / 2, err) ||
        hslab_agree(world, list_buckets(&l, err), err))
        return HSLAB_FAILED;
    l.writes = true;
    return hslab_agree(world, lay_out(&l, totals, err) || list_buckets(&l, err), err) ||
           hslab_spill_seal(&index->spill, err) ||
           hslab_agree(world, hslab_index_views(index, err), err);
}
