/* Ranks find runs of rows with one key, and a sort brings all the runs of an event together. */
#include "events/index.h"

#include <inttypes.h>

#include "kernel/radix.h"
#include "par/sort.h"

#define BATCH ((size_t)1 << 16)

struct run {
    struct hslab_event_key key;
    uint32_t source, product;
    struct hslab_range rows;
};

struct runs {
    struct run *items;
    size_t count;
};

/* A unit of work is what one source gave to one product. */
static struct hslab_range rows_of_unit(const struct hslab_events *events, size_t unit)
{
    const struct hslab_product *product = &events->products[unit % events->product_count];
    return product->keyed ? product->from_source[unit / events->product_count]
                          : (struct hslab_range){0};
}

static enum hslab_status find_runs(struct hslab_pool *pool, struct runs *runs,
                                   const struct hslab_world *world, struct hslab_events *events,
                                   struct hslab_range units, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    struct hslab_event_key *keys;
    if (HSLAB_BULK(&local, keys, BATCH, err))
        return HSLAB_FAILED;
    for (size_t unit = units.begin; unit < units.end; unit++) {
        const struct hslab_range range = rows_of_unit(events, unit);
        const uint32_t source = (uint32_t)(unit / events->product_count),
                       product = (uint32_t)(unit % events->product_count);
        hslab_report(world, "indexing", unit - units.begin, units.end - units.begin);
        for (size_t row = range.begin; row < range.end; row++) {
            const size_t i = (row - range.begin) % BATCH;
            if (!i && hslab_product_keys(&events->products[product], row,
                                         hslab_min(range.end - row, BATCH), keys, &rows, err))
                return HSLAB_FAILED;
            if (row == range.begin ||
                hslab_key_compare(&keys[i], &runs->items[runs->count - 1].key)) {
                if (HSLAB_GROW(pool, runs->items, runs->count, err))
                    return HSLAB_FAILED;
                runs->items[runs->count++] = (struct run){keys[i], source, product, {row, row}};
            }
            runs->items[runs->count - 1].rows.end++;
        }
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status sort_runs(struct hslab_pool *pool, struct hslab_sort **sort,
                                   const struct hslab_world *world, struct hslab_events *events,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t count = events->product_count * events->source_count;
    struct hslab_blocks units;
    struct runs runs = {0};
    size_t *totals;
    uint64_t *words = NULL;
    if (hslab_agree(world, HSLAB_NEW(&local, totals, count + 1, err), err))
        return HSLAB_FAILED;
    for (size_t unit = 0; unit < count; unit++)
        totals[unit + 1] =
            totals[unit] + (rows_of_unit(events, unit).end - rows_of_unit(events, unit).begin);
    if (hslab_blocks_balance(&local, &units, world, totals, count, err) ||
        hslab_agree(world,
                    find_runs(&local, &runs, world, events, units.local, err) ||
                        HSLAB_BULK(&local, words, HSLAB_KEY_PARTS * runs.count, err),
                    err))
        return HSLAB_FAILED;
    for (size_t k = 0; runs.count && k < HSLAB_KEY_PARTS; k++)
        hslab_make_keys(words + k * runs.count, 0, &runs.items->key.parts[k], sizeof *runs.items,
                        runs.count, HSLAB_I64);
    return hslab_sort_words(pool, sort, world, words, HSLAB_KEY_PARTS, runs.count,
                            HSLAB_TIES_TOGETHER, err) ||
           hslab_sort_carry(*sort, runs.items, sizeof *runs.items, err);
}

/* Count this rank's events and extents and, if the index has room for them, record them. */
static enum hslab_status list_events(struct hslab_event_index *index, struct hslab_sort *sort,
                                     const struct hslab_events *events, struct hslab_error *err)
{
    index->events.count = 0;
    for (size_t p = 0; p < events->product_count; p++)
        index->stretches[p].count = 0;
    for (size_t b = sort->buckets.local.begin; b < sort->buckets.local.end; b++) {
        const struct hslab_sorted sorted = hslab_sort_take(sort, b);
        const struct run *runs = sorted.data;
        for (const struct run *run = runs; run < runs + sorted.count; run++) {
            const bool new_event = run == runs || hslab_key_compare(&run->key, &run[-1].key);
            if (!new_event && run->source != run[-1].source)
                return hslab_fail(
                    err, "event %" PRId64 ":%" PRId64 ":%" PRId64 " is in both %s and %s",
                    run->key.parts[0], run->key.parts[1], run->key.parts[2],
                    events->sources[run[-1].source].name, events->sources[run->source].name);
            index->events.count += new_event;
            const size_t event = index->events.count - 1,
                         place = index->stretches[run->product].count++;
            if (index->keys) {
                index->keys[event] = run->key;
                index->extents[run->product][place] = (struct hslab_extent){
                    index->events.first + event, run->rows.begin, run->rows.end};
            }
        }
    }
    return HSLAB_OK;
}

/* Place every stretch among the other ranks', with two collective calls for all. Collective. */
static enum hslab_status place_stretches(struct hslab_event_index *index,
                                         const struct hslab_world *world, size_t products,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    size_t *firsts;
    if (hslab_agree(world, HSLAB_NEW(&local, firsts, 2 * (products + 1), err), err))
        return HSLAB_FAILED;
    size_t *totals = firsts + products + 1;
    for (size_t p = 0; p <= products; p++)
        firsts[p] = totals[p] = p < products ? index->stretches[p].count : index->events.count;
    hslab_exclusive_scan(world, firsts, products + 1);
    hslab_all_reduce(world, totals, products + 1, HSLAB_SUM);
    for (size_t p = 0; p <= products; p++) {
        struct hslab_stretch *stretch = p < products ? &index->stretches[p] : &index->events;
        stretch->first = firsts[p];
        stretch->total = totals[p];
    }
    return HSLAB_OK;
}

static enum hslab_status make_room(struct hslab_pool *pool, struct hslab_event_index *index,
                                   size_t products, struct hslab_error *err)
{
    if (HSLAB_GOT(index->extents = hslab_alloc(pool, products, sizeof(void *), err)))
        return HSLAB_FAILED;
    for (size_t p = 0; p < products; p++)
        if (HSLAB_BULK(pool, index->extents[p], index->stretches[p].count, err))
            return HSLAB_FAILED;
    return HSLAB_BULK(pool, index->keys, index->events.count, err);
}

enum hslab_status hslab_index_events(struct hslab_pool *pool, struct hslab_event_index *index,
                                     const struct hslab_world *world, struct hslab_events *events,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t products = events->product_count;
    struct hslab_sort *sort;
    *index = (struct hslab_event_index){0};
    return sort_runs(&local, &sort, world, events, err) ||
           hslab_agree(world,
                       HSLAB_NEW(pool, index->stretches, products, err) ||
                           list_events(index, sort, events, err),
                       err) ||
           place_stretches(index, world, products, err) ||
           hslab_agree(
               world,
               make_room(pool, index, products, err) || list_events(index, sort, events, err), err);
}
