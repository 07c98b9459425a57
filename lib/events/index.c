/*
 * Ranks find runs of rows with one key, and a partition brings all the runs of an event together.
 * Its buckets are then gone through twice: to count, and to write the index.
 */
#include "events/index.h"

#include "kernel/move.h"
#include "kernel/radix.h"
#include "table/partition.h"

#define BATCH ((size_t)4096)

struct run {
    uint32_t source, product; /* the latter is the number of them if it only lists an event */
    struct hslab_range rows;
};

struct found {
    struct hslab_event_key key;
    struct run run;
};

/* This rank's runs, in a scratch file of its own. */
struct finder {
    struct hslab_spill spill;
    struct hslab_table table;
    struct found *batch;
    struct run model;
    size_t count, offset;
    struct hslab_range loaded;
};

enum { EXTENTS, STRETCHES, ROWS, OF_EVENTS, COUNTS };

struct lister {
    struct hslab_event_index *index;
    struct hslab_partition partition;
    size_t (
        *counts)[COUNTS]; /* by product; then the events, and the bare ones, as extents and rows */
    bool writes;
};

static enum hslab_status flush(struct finder *f, struct hslab_error *err)
{
    const size_t n = f->count - f->loaded.end, first = f->loaded.end;
    f->loaded = (struct hslab_range){f->count, f->count};
    return hslab_shared_write(f->spill.file, first * sizeof *f->batch, f->batch,
                              n * sizeof *f->batch, err);
}

static enum hslab_status note_run(void *context, struct hslab_extent extent,
                                  struct hslab_error *err)
{
    struct finder *f = context;
    f->batch[f->count++ % BATCH] =
        (struct found){extent.key,
                       {f->model.source,
                        f->model.product,
                        {f->offset + extent.rows.begin, f->offset + extent.rows.end}}};
    if (f->count % (64 * BATCH) == 0)
        hslab_files_shed();
    return f->count % BATCH == 0 && flush(f, err);
}

static enum hslab_status note_listed(struct finder *f, const struct hslab_events *events,
                                     struct hslab_dataset *list, struct hslab_error *err)
{
    struct hslab_event_key keys[256];
    for (size_t i = 0; i < list->shape[0]; i++) {
        const size_t k = i % HSLAB_LENGTH(keys);
        if ((!k && hslab_dataset_rows(list, i, hslab_min(list->shape[0] - i, HSLAB_LENGTH(keys)),
                                      keys, err)) ||
            (hslab_in_range(events, &keys[k]) && note_run(f, (struct hslab_extent){keys[k]}, err)))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Parts, and the sources' own lists, are dealt out by their rows. Which rank finds a run is
 * immaterial. */
static enum hslab_status find_runs(struct finder *f, const struct hslab_event_index *index,
                                   const struct hslab_world *world, struct hslab_error *err)
{
    struct hslab_events *events = index->events;
    size_t total = 1, done = 0;
    for (size_t p = 0; p < events->product_count; p++)
        total += events->products[p].table.rows;
    const struct hslab_range mine = hslab_my_share(world, total);
    for (size_t p = 0, wanted = 0; p < events->product_count;
         wanted += events->products[p++].wanted) {
        struct hslab_product *product = &events->products[p];
        f->model.product = (uint32_t)(product->wanted ? wanted : index->count);
        for (const struct hslab_part *part = product->parts;
             part < product->parts + product->part_count; done += part++->table->rows) {
            const size_t middle = done + part->table->rows / 2;
            f->model.source = (uint32_t)(part->source - events->sources);
            f->offset = part->rows.begin;
            hslab_report(world, "indexing",
                         hslab_max(hslab_min(done, mine.end), mine.begin) - mine.begin,
                         mine.end - mine.begin);
            if (middle >= mine.begin && middle < mine.end &&
                hslab_visit_runs(events, product, part, (struct hslab_visitor){note_run, f}, err))
                return HSLAB_FAILED;
        }
    }
    for (size_t s = world->rank; s < events->source_count; s += world->size) {
        f->model = (struct run){(uint32_t)s, (uint32_t)index->count};
        if (events->sources[s].events && note_listed(f, events, events->sources[s].events, err))
            return HSLAB_FAILED;
    }
    return flush(f, err);
}

static enum hslab_status read_found(struct hslab_table *table, size_t index, size_t first, size_t n,
                                    void *buffer, const void **values, struct hslab_error *err)
{
    (void)values;
    struct finder *f = table->reader;
    const size_t bytes = hslab_column_bytes(&table->columns[index]);
    for (size_t row = first - table->own.begin, end = row + n, count; row < end; row += count) {
        if (row < f->loaded.begin || row >= f->loaded.end) {
            f->loaded = (struct hslab_range){row, hslab_min(row + 2 * BATCH, f->count)};
            if (hslab_spill_read(&f->spill, row * sizeof *f->batch, f->batch,
                                 (f->loaded.end - row) * sizeof *f->batch, err))
                return HSLAB_FAILED;
        }
        count = hslab_min(end, f->loaded.end) - row;
        hslab_copy_strided(buffer, bytes,
                           (const int64_t *)(f->batch + (row - f->loaded.begin)) + index,
                           sizeof *f->batch, count, bytes);
        buffer = (char *)buffer + count * bytes;
    }
    return HSLAB_OK;
}

static enum hslab_status describe_found(struct hslab_pool *pool, struct finder *f,
                                        struct hslab_ordering *ordering, struct hslab_error *err)
{
    f->table =
        (struct hslab_table){pool, "the index", .divided = true, .read = read_found, .reader = f};
    return hslab_table_add(&f->table, hslab_column("run", HSLAB_I64, 1), err) ||
           hslab_table_add(&f->table, hslab_column("subrun", HSLAB_I64, 1), err) ||
           hslab_table_add(&f->table, hslab_column("event", HSLAB_I64, 1), err) ||
           hslab_table_add(&f->table, hslab_column("rows", HSLAB_RAW(sizeof(struct run)), 1),
                           err) ||
           hslab_table_choose(&f->table, "rows", err) ||
           hslab_ordering_start(ordering, &f->table, "run,subrun,event", false, err) ||
           HSLAB_BULK(pool, f->batch, 2 * BATCH, err);
}

/* Collective. */
static enum hslab_status partition_runs(struct hslab_pool *pool, struct lister *l,
                                        const struct hslab_world *world, size_t memory,
                                        struct hslab_error *err)
{
    const struct hslab_world alone = HSLAB_ALONE;
    struct hslab_ordering ordering;
    struct finder f = {0};
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (hslab_agree(world,
                    describe_found(&local, &f, &ordering, err) ||
                        hslab_spill_create(&local, &f.spill, &alone, 0, err) ||
                        find_runs(&f, l->index, world, err) || hslab_spill_seal(&f.spill, err),
                    err))
        return HSLAB_FAILED;
    f.table.rows = f.table.own.begin = f.count;
    hslab_all_reduce(world, &f.table.rows, 1, HSLAB_SUM);
    hslab_exclusive_scan(world, &f.table.own.begin, 1);
    f.table.own.end = f.table.own.begin + f.count;
    return hslab_partition_create(pool, &l->partition, world, &ordering, HSLAB_TIES_TOGETHER,
                                  memory, err);
}

/* One bucket's runs. */
struct bucket {
    size_t n;
    const struct run *runs;
    uint64_t *words;
    uint32_t *order, *by_product;
    struct hslab_indexed_extent *keyed; /* by place in the order: a run's key and event */
    struct hslab_event_key *events;
    struct hslab_indexed_extent *extents;
    struct hslab_stretch *stretches;
};

static enum hslab_status list_events(struct lister *l, struct bucket *b, struct hslab_error *err)
{
    const struct hslab_event_index *index = l->index;
    size_t *counts = l->counts[index->count], found = 0, lowest = 0, highest = 0;
    bool used = false;
    for (size_t i = 0; i < b->n; i++) {
        const struct run *run = &b->runs[b->order[i]];
        struct hslab_event_key *key = &b->keyed[i].extent.key;
        for (size_t k = 0; k < HSLAB_KEY_PARTS; k++)
            key->parts[k] = (int64_t)(b->words[k * b->n + b->order[i]] ^ (uint64_t)1 << 63);
        b->keyed[i].event = -1;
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
        counts[ROWS] += !used && run->product < index->count;
        used |= run->product < index->count;
        b->keyed[i].event = (int64_t)(counts[EXTENTS] + found - 1);
    }
    counts[EXTENTS] += found;
    return l->writes &&
           hslab_shared_write(index->spill.file, (counts[EXTENTS] - found) * sizeof *b->events,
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
        const struct hslab_indexed_extent *keyed = &b->keyed[b->by_product[*next]];
        const struct hslab_range rows = b->runs[b->order[b->by_product[*next]]].rows;
        if (rows.begin != end)
            b->stretches[stretches++] = (struct hslab_stretch){counts[ROWS], rows.begin};
        if (!extents || hslab_key_compare(&keyed->extent.key, &b->extents[extents - 1].extent.key,
                                          HSLAB_KEY_PARTS))
            b->extents[extents++] =
                (struct hslab_indexed_extent){{keyed->extent.key, {counts[ROWS]}}, keyed->event};
        b->extents[extents - 1].extent.rows.end = counts[ROWS] += rows.end - rows.begin;
        counts[OF_EVENTS] |= keyed->event >= 0;
        end = rows.end;
    }
    counts[EXTENTS] += extents;
    counts[STRETCHES] += stretches;
    return l->writes &&
           (hslab_shared_write(l->index->spill.file,
                               product->extents_at +
                                   (counts[EXTENTS] - extents) * sizeof *b->extents,
                               b->extents, extents * sizeof *b->extents, err) ||
            hslab_shared_write(l->index->spill.file,
                               product->stretches_at +
                                   (counts[STRETCHES] - stretches) * sizeof *b->stretches,
                               b->stretches, stretches * sizeof *b->stretches, err));
}

/* A key's runs in one product are in order of row already: ranks took the parts in order. */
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
        HSLAB_BULK(&local, b.keyed, b.n, err) || HSLAB_BULK(&local, b.events, b.n, err) ||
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

/* Set the lengths and places from all the counts, and turn those into this rank's starts.
 * Collective. */
static size_t lay_out(struct lister *l, const struct hslab_world *world, size_t (*totals)[COUNTS])
{
    struct hslab_event_index *index = l->index;
    const size_t words = (index->count + 1) * COUNTS;
    memcpy(totals, l->counts, words * sizeof **totals);
    hslab_all_reduce(world, totals, words, HSLAB_SUM);
    hslab_exclusive_scan(world, *l->counts, words);
    index->keys.rows = totals[index->count][EXTENTS];
    index->bare = index->keys.rows - totals[index->count][ROWS];
    size_t bytes = index->keys.rows * sizeof(struct hslab_event_key);
    for (size_t p = 0; p < index->count; p++) {
        struct hslab_indexed *product = &index->products[p];
        product->rows.rows = totals[p][ROWS];
        product->of_events = totals[p][OF_EVENTS];
        product->extents_at = bytes;
        product->stretches_at = bytes +=
            (product->extents.rows = totals[p][EXTENTS]) * sizeof(struct hslab_indexed_extent);
        bytes += (product->stretch_count = totals[p][STRETCHES]) * sizeof(struct hslab_stretch);
    }
    return bytes;
}

enum hslab_status hslab_index_events(struct hslab_pool *pool, struct hslab_event_index *index,
                                     const struct hslab_world *world, struct hslab_events *events,
                                     size_t memory, struct hslab_error *err)
{
    struct lister l = {index};
    HSLAB_SCOPED struct hslab_pool local = {0};
    size_t(*totals)[COUNTS] = NULL;
    *index = (struct hslab_event_index){events};
    if (hslab_agree(world,
                    HSLAB_NEW(pool, index->products, events->product_count, err) ||
                        HSLAB_NEW(&local, l.counts, events->product_count + 1, err) ||
                        HSLAB_NEW(&local, totals, events->product_count + 1, err),
                    err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < events->product_count; p++)
        if (events->products[p].wanted)
            index->products[index->count++] = (struct hslab_indexed){index, &events->products[p]};
    if (partition_runs(&local, &l, world, memory / 2, err) ||
        hslab_agree(world, list_buckets(&l, err), err) ||
        hslab_spill_create(pool, &index->spill, world, lay_out(&l, world, totals), err))
        return HSLAB_FAILED;
    l.writes = true;
    return hslab_agree(world, list_buckets(&l, err), err) || hslab_spill_seal(&index->spill, err) ||
           hslab_agree(world, hslab_index_views(pool, index, err), err);
}
