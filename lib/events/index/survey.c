#include "events/index/survey.h"

#include <stdlib.h>

#include "kernel/move.h"
#include "par/collective.h"

#define BATCH ((size_t)4096)
#define MOST_REMEMBERED ((size_t)1 << 22)

struct found {
    struct hslab_event_key key;
    struct hslab_run run;
};

/* A part, as the rank that went through it saw it. */
struct summary {
    struct hslab_extent first, last; /* with rows of the product */
    size_t runs, of_events, disordered;
    size_t at; /* in the scratch, which has a slot for each row, and holes where they are unused */
};

struct mention {
    struct hslab_event_key key;
    uint32_t source, kind; /* the former from 1 */
};

struct surveyor {
    struct hslab_event_index *index;
    struct summary **summaries; /* by product and part */
    uint32_t *numbers;          /* by product: its place among the wanted */

    struct summary *summary; /* these four are of the part in hand */
    struct hslab_run model;
    size_t offset, pending;
    struct hslab_extent *extents;

    /* Most products have the same events, so those that were lately mentioned are not repeated. */
    struct mention *mentions;
    size_t mask;

    struct hslab_table unsorted; /* this rank's rows of it are in a scratch file of its own */
    struct hslab_spill spill;
    struct found *batch;
    size_t count;
    struct hslab_range loaded;
};

static enum hslab_status flush_found(struct surveyor *s, struct hslab_error *err)
{
    const size_t first = s->loaded.end;
    s->loaded = (struct hslab_range){s->count, s->count};
    return hslab_shared_write(s->spill.file, first * sizeof *s->batch, s->batch,
                              (s->count - first) * sizeof *s->batch, err);
}

static enum hslab_status keep_run(void *context, struct hslab_extent run, struct hslab_error *err)
{
    struct surveyor *s = context;
    s->model.rows = (struct hslab_range){s->offset + run.rows.begin, s->offset + run.rows.end};
    s->batch[s->count++ % BATCH] = (struct found){run.key, s->model};
    if (s->count % (64 * BATCH) == 0)
        hslab_files_drop_pages();
    return s->count % BATCH == 0 && flush_found(s, err);
}

static enum hslab_status mention(struct surveyor *s, const struct hslab_event_key *key,
                                 struct hslab_error *err)
{
    const size_t scatter = ((size_t)key->parts[0] * 1000003 + (size_t)key->parts[1]) * 2654435761;
    struct mention *known = &s->mentions[(scatter + (size_t)key->parts[2]) & s->mask];
    if (known->source == s->model.source + 1 && known->kind >= s->model.product &&
        !hslab_key_compare(&known->key, key, HSLAB_KEY_PARTS))
        return HSLAB_OK;
    *known = (struct mention){*key, s->model.source + 1, s->model.product};
    return keep_run(s, (struct hslab_extent){*key}, err);
}

static enum hslab_status flush_extents(struct surveyor *s, struct hslab_error *err)
{
    const size_t n = s->pending;
    s->pending = 0;
    if (s->summary->runs % (16 * BATCH) < n)
        hslab_files_drop_pages();
    return !s->summary->disordered && s->model.product == s->index->count + HSLAB_HAS_ROWS &&
           hslab_shared_write(s->index->spill.file,
                              s->summary->at + (s->summary->runs - n) * sizeof *s->extents,
                              s->extents, n * sizeof *s->extents, err);
}

static enum hslab_status note_run(void *context, struct hslab_extent run, struct hslab_error *err)
{
    struct surveyor *s = context;
    struct summary *part = s->summary;
    const bool of_event = run.key.parts[HSLAB_KEY_PARTS - 1] != HSLAB_NO_PART;
    run.rows = (struct hslab_range){s->offset + run.rows.begin, s->offset + run.rows.end};
    if (part->runs++)
        part->disordered |= run.rows.begin != part->last.rows.end ||
                            hslab_key_compare(&run.key, &part->last.key, HSLAB_KEY_PARTS) <= 0;
    else
        part->first = run;
    part->of_events |= of_event;
    s->extents[s->pending++] = part->last = run;
    return (of_event && mention(s, &run.key, err)) ||
           (s->pending == BATCH && flush_extents(s, err));
}

static enum hslab_status note_listed(struct surveyor *s, struct hslab_dataset *list,
                                     struct hslab_error *err)
{
    struct hslab_event_key keys[256];
    s->model.product = (uint32_t)s->index->count + HSLAB_LISTED;
    for (size_t i = 0; list && i < list->shape[0]; i++) {
        const size_t k = i % HSLAB_LENGTH(keys),
                     n = hslab_min(list->shape[0] - i, HSLAB_LENGTH(keys));
        if ((!k && hslab_dataset_rows(list, i, n, keys, err)) ||
            (hslab_in_range(s->index->events, &keys[k]) && mention(s, &keys[k], err)))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status visit_part(struct surveyor *s, size_t p, size_t i, bool again,
                                    struct hslab_error *err)
{
    struct hslab_events *events = s->index->events;
    struct hslab_product *product = &events->products[p];
    const struct hslab_visitor visitor = {again ? keep_run : note_run, s};
    if (again && (!product->wanted || s->index->products[s->numbers[p]].segments))
        return HSLAB_OK;
    s->summary = &s->summaries[p][i];
    s->offset = product->parts[i].rows.begin;
    s->model.product =
        again ? s->numbers[p]
              : (uint32_t)s->index->count + (product->wanted ? HSLAB_HAS_ROWS : HSLAB_LISTED);
    return hslab_visit_runs(events, product, &product->parts[i], visitor, err) ||
           (!again && flush_extents(s, err));
}

/* Parts are dealt out by their rows, source by source. Which rank finds a run is immaterial. */
static enum hslab_status visit_parts(struct surveyor *s, size_t rows, bool again,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = s->index->spill.world;
    const struct hslab_events *events = s->index->events;
    const struct hslab_range mine = hslab_my_share(world, rows + 1);
    size_t *next, done = 0;
    if (HSLAB_NEW(&local, next, events->product_count, err))
        return HSLAB_FAILED;
    for (size_t k = 0; k < events->source_count; k++) {
        s->model.source = (uint32_t)k;
        for (size_t p = 0; p < events->product_count; p++) {
            const struct hslab_part *part = events->products[p].parts + next[p];
            if (next[p] == events->products[p].part_count || part->source != &events->sources[k])
                continue;
            const size_t middle = done + part->table->rows / 2, i = next[p]++;
            done += part->table->rows;
            if (middle < mine.begin || middle >= mine.end)
                continue;
            hslab_report_progress(world, "indexing", middle - mine.begin, mine.end - mine.begin);
            if (visit_part(s, p, i, again, err))
                return HSLAB_FAILED;
        }
        if (!again && done >= mine.begin && done < mine.end &&
            note_listed(s, events->sources[k].events, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static int by_first_key(const void *a, const void *b)
{
    return hslab_key_compare(a, b, HSLAB_KEY_PARTS);
}

/* Give a product segments if its parts can go end to end. This reorders their summaries. */
static enum hslab_status line_up(struct hslab_indexed *product, struct summary *parts,
                                 struct hslab_error *err)
{
    size_t count = 0;
    bool ordered = true;
    for (size_t i = 0; i < product->product->part_count; i++) {
        ordered &= !parts[i].disordered;
        product->of_events |= parts[i].of_events;
        parts[count] = parts[i];
        count += parts[i].runs > 0;
    }
    qsort(parts, count, sizeof *parts, by_first_key);
    for (size_t i = 1; i < count; i++)
        ordered &=
            hslab_key_compare(&parts[i - 1].last.key, &parts[i].first.key, HSLAB_KEY_PARTS) < 0;
    if (!ordered)
        return HSLAB_OK;
    if (HSLAB_NEW(product->index->pool, product->segments, count + 1, err))
        return HSLAB_FAILED;
    for (const struct summary *part = parts; part < parts + count; part++) {
        product->segments[product->segment_count++] = (struct hslab_segment){
            product->extents.rows, product->rows.rows, part->at, part->first.rows.begin};
        product->extents.rows += part->runs;
        product->rows.rows += part->last.rows.end - part->first.rows.begin;
    }
    product->segments[count] = (struct hslab_segment){product->extents.rows, product->rows.rows};
    return HSLAB_OK;
}

static enum hslab_status read_found(struct hslab_table *table, size_t index, size_t first, size_t n,
                                    void *buffer, const void **values, struct hslab_error *err)
{
    (void)values;
    struct surveyor *s = table->reader;
    const size_t bytes = hslab_column_bytes(&table->columns[index]);
    for (size_t row = first - table->own.begin, end = row + n, count; row < end; row += count) {
        if (row < s->loaded.begin || row >= s->loaded.end) {
            s->loaded = (struct hslab_range){row, hslab_min(row + 2 * BATCH, s->count)};
            if (hslab_spill_read(&s->spill, row * sizeof *s->batch, s->batch,
                                 (s->loaded.end - row) * sizeof *s->batch, err))
                return HSLAB_FAILED;
        }
        count = hslab_min(end, s->loaded.end) - row;
        hslab_copy_strided(buffer, bytes,
                           (const int64_t *)(s->batch + (row - s->loaded.begin)) + index,
                           sizeof *s->batch, count, bytes);
        buffer = (char *)buffer + count * bytes;
    }
    return HSLAB_OK;
}

static enum hslab_status start_unsorted(struct hslab_pool *pool, struct surveyor *s,
                                        struct hslab_error *err)
{
    static const struct hslab_world alone = HSLAB_ALONE;
    struct hslab_table *table = &s->unsorted;
    *table =
        (struct hslab_table){pool, "the index", .divided = true, .read = read_found, .reader = s};
    return hslab_table_add(table, hslab_column("run", HSLAB_I64, 1), err) ||
           hslab_table_add(table, hslab_column("subrun", HSLAB_I64, 1), err) ||
           hslab_table_add(table, hslab_column("event", HSLAB_I64, 1), err) ||
           hslab_table_add(table, hslab_column("rows", HSLAB_RAW(sizeof(struct hslab_run)), 1),
                           err) ||
           hslab_table_choose(table, "rows", err) || HSLAB_BULK(pool, s->batch, 2 * BATCH, err) ||
           hslab_spill_create(pool, &s->spill, &alone, 0, err);
}

/* The summaries are in one array, so that they can be summed over the ranks. */
static enum hslab_status prepare(struct hslab_pool *pool, struct surveyor *s, size_t memory,
                                 size_t *parts, size_t *rows, struct hslab_error *err)
{
    const struct hslab_events *events = s->index->events;
    struct summary *next;
    size_t longest = 1;
    for (size_t p = 0; p < events->product_count; p++)
        *parts += events->products[p].part_count;
    if (HSLAB_NEW(pool, next, *parts, err) ||
        HSLAB_CHECK_POINTER(
            s->summaries = hslab_alloc(pool, events->product_count + 1, sizeof(void *), err)) ||
        HSLAB_NEW(pool, s->numbers, events->product_count, err))
        return HSLAB_FAILED;
    for (uint32_t p = 0, wanted = 0; p < events->product_count;
         wanted += events->products[p++].wanted) {
        s->summaries[p] = next;
        s->numbers[p] = wanted;
        for (size_t i = 0; i < events->products[p].part_count; i++) {
            next++->at = *rows * sizeof *s->extents;
            *rows += events->products[p].parts[i].table->rows;
            longest = hslab_max(longest, events->products[p].parts[i].table->rows);
        }
    }
    longest = hslab_min(hslab_min(longest, MOST_REMEMBERED), memory / 2 / sizeof *s->mentions);
    while (s->mask + 1 < longest)
        s->mask = 2 * s->mask + 1;
    return HSLAB_NEW(pool, s->mentions, s->mask + 1, err) ||
           HSLAB_BULK(pool, s->extents, BATCH, err);
}

enum hslab_status hslab_survey(struct hslab_pool *pool, struct hslab_table **unsorted,
                               size_t *bytes, struct hslab_event_index *index, size_t memory,
                               struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = index->spill.world;
    struct surveyor *s;
    size_t parts = 0, rows = 0;
    if (hslab_agree(world, HSLAB_NEW(pool, s, 1, err), err))
        return HSLAB_FAILED;
    s->index = index;
    if (hslab_agree(world,
                    start_unsorted(pool, s, err) ||
                        prepare(&local, s, memory, &parts, &rows, err) ||
                        visit_parts(s, rows, false, err),
                    err))
        return HSLAB_FAILED;
    for (size_t i = 0; world->rank && i < parts; i++)
        (*s->summaries)[i].at = 0;
    hslab_all_reduce(world, *s->summaries, parts * sizeof(struct summary) / sizeof(size_t),
                     HSLAB_SUM);
    enum hslab_status status = HSLAB_OK;
    for (struct hslab_indexed *p = index->products; !status && p < index->products + index->count;
         p++)
        status = line_up(p, s->summaries[p->product - index->events->products], err);
    if (hslab_agree(world,
                    status || visit_parts(s, rows, true, err) || flush_found(s, err) ||
                        hslab_spill_seal(&s->spill, err),
                    err))
        return HSLAB_FAILED;
    *unsorted = &s->unsorted;
    s->unsorted.own = hslab_rank_range(world, s->count, &s->unsorted.rows);
    *bytes = rows * sizeof(struct hslab_extent);
    return HSLAB_OK;
}
