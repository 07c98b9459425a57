/*
 * Each rank tallies its share of the rows. Bins are then merged by a reduction, and distinct keys
 * by a sort that brings the tallies of each key together. If a rank finds more keys than its memory
 * holds, the rows themselves go through a partition instead.
 */
#include "table/reduce/group.h"

#include "kernel/move.h"
#include "kernel/radix.h"
#include "table/hdf5/write.h"
#include "table/reduce/bins.h"
#include "table/reduce/tally.h"
#include "table/sort/keyset.h"
#include "table/sort/partition.h"

#define MOST_GROUPS ((size_t)1 << 28)

/* About what a word of a key, or a sum, takes while it is tallied, grown, sent and merged. */
#define BYTES_PER_PART 160

enum { CENTRE, LOW, HIGH, PER_BIN };

struct grouping {
    struct hslab_pool *pool;
    struct hslab_key key;
    struct hslab_bins *bins; /* by key, or NULL */
    struct hslab_keyset set;
    struct hslab_tallies tallies;
    size_t most_keys; /* that this rank can hold */

    /* The output, of which this rank writes the groups mine from row place on. */
    struct hslab_table result;
    struct hslab_range mine;
    size_t place;

    /* For a batch. */
    struct hslab_rows rows;
    uint32_t *groups, *parts;
    uint64_t *words;
};

static enum hslab_status parse_bins(struct grouping *g, const char *text, struct hslab_error *err)
{
    struct hslab_names specs = {0};
    if (hslab_names_split(g->pool, &specs, text, ',', err) ||
        HSLAB_NEW(g->pool, g->bins, specs.count, err))
        return HSLAB_FAILED;
    if (specs.count != g->key.count)
        return hslab_misuse(err, "--by has %zu keys, but --bins %s has %zu", g->key.count, text,
                            specs.count);
    g->result.rows = 1;
    for (size_t k = 0; k < specs.count; k++) {
        if (hslab_bins_parse(g->pool, &g->bins[k], specs.items[k], err))
            return HSLAB_FAILED;
        g->result.rows = hslab_saturating_product(g->result.rows, g->bins[k].count);
    }
    if (g->result.rows > MOST_GROUPS)
        return hslab_misuse(err, "--bins %s makes more than %zu bins", text, MOST_GROUPS);
    return hslab_tallies_reserve(&g->tallies, g->result.rows + 1, err); /* one for rows outside */
}

static enum hslab_status add_column(struct grouping *g, const char *name, const char *suffix,
                                    struct hslab_type type, struct hslab_error *err)
{
    struct hslab_table *result = &g->result;
    if (HSLAB_FORMAT(g->pool, name, err, "%s%s", name, suffix))
        return HSLAB_FAILED;
    if (HSLAB_INDEX_OF(name, result->columns, result->column_count) < result->column_count)
        return hslab_misuse(err, "the result would have two columns called '%s'", name);
    return hslab_table_add(result, hslab_column(name, type, 1), err);
}

static enum hslab_status name_columns(struct grouping *g, const struct hslab_table *table,
                                      struct hslab_error *err)
{
    static const char *const suffixes[PER_BIN] = {"", "_low", "_high"};
    const struct hslab_aggregates *aggregates = g->tallies.aggregates;
    for (const struct hslab_column *key = g->key.columns; key < g->key.columns + g->key.count;
         key++)
        for (size_t part = 0; part < (g->bins ? PER_BIN : 1); part++)
            if ((g->bins && hslab_table_need_number(table, key, err)) ||
                add_column(g, key->name, suffixes[part], g->bins ? HSLAB_F64 : key->type, err))
                return HSLAB_FAILED;
    for (size_t a = 0; a < aggregates->count; a++) {
        /* An empty bin's extremes are NaN. */
        const bool real = g->bins && aggregates->items[a].statistic >= HSLAB_LEAST;
        if (add_column(g, aggregates->items[a].name, "",
                       real ? HSLAB_F64 : hslab_tallies_type(&g->tallies, a), err))
            return HSLAB_FAILED;
    }
    return hslab_table_choose(&g->result, NULL, err);
}

static enum hslab_status bin_batch(struct grouping *g, const struct hslab_scan *scan,
                                   struct hslab_error *err)
{
    for (size_t k = 0, before = 1; k < g->key.count; before *= g->bins[k++].count) {
        const size_t count = g->bins[k].count;
        if (hslab_scan_read(scan, &g->key.columns[k], true, &g->rows, err))
            return HSLAB_FAILED;
        hslab_bins_find(&g->bins[k], k ? g->parts : g->groups, g->rows.values, scan->count);
        for (size_t i = 0; k && i < scan->count; i++)
            g->groups[i] = (uint32_t)(g->groups[i] == before || g->parts[i] == count
                                          ? before * count
                                          : g->groups[i] * count + g->parts[i]);
    }
    return HSLAB_OK;
}

static enum hslab_status number_batch(struct grouping *g, const struct hslab_scan *scan,
                                      struct hslab_error *err)
{
    uint64_t *words = g->words;
    for (size_t k = 0; k < g->key.count; k++) {
        const struct hslab_type type = g->key.columns[k].type;
        if (hslab_scan_read(scan, &g->key.columns[k], false, &g->rows, err))
            return HSLAB_FAILED;
        for (size_t w = 0; w < hslab_key_words(type); w++, words += scan->count)
            hslab_make_keys(words, w, g->rows.values, type.size, scan->count, type);
    }
    return hslab_keyset_number(&g->set, g->groups, g->words, scan->count, err) ||
           (g->set.count > g->tallies.groups &&
            hslab_tallies_reserve(&g->tallies, 2 * g->set.count, err));
}

/* Stops early if there are too many keys. */
static enum hslab_status tally_rows(struct grouping *g, const struct hslab_world *world,
                                    struct hslab_table *table, struct hslab_range mine,
                                    struct hslab_error *err)
{
    struct hslab_scan scan = {table, mine};

    if (HSLAB_BULK(g->pool, g->groups, HSLAB_BATCH, err) ||
        HSLAB_BULK(g->pool, g->parts, HSLAB_BATCH, err) ||
        HSLAB_BULK(g->pool, g->words, HSLAB_BATCH * g->key.words, err))
        return HSLAB_FAILED;
    while (scan.left.begin < scan.left.end && g->set.count <= g->most_keys) {
        if (hslab_scan_next(&scan, err) || (g->bins ? bin_batch : number_batch)(g, &scan, err) ||
            hslab_tallies_add(&g->tallies, &scan, g->groups, err))
            return HSLAB_FAILED;
        hslab_report_progress(world, "grouping", scan.left.begin - mine.begin,
                              mine.end - mine.begin);
    }
    return HSLAB_OK;
}

/* Make the set's keys the distinct ones that have come to this rank, and list each one's place. */
static enum hslab_status take_keys(struct grouping *g, struct hslab_sort *sort, uint32_t **targets,
                                   struct hslab_error *err)
{
    const size_t words = g->key.words, bytes = words * sizeof(uint64_t);
    const size_t arrived = sort->arrivals;
    size_t count = 0;
    if (HSLAB_BULK(g->pool, *targets, arrived, err) ||
        HSLAB_BULK(g->pool, g->set.keys, arrived * words, err))
        return HSLAB_FAILED;
    for (size_t b = sort->buckets.local.begin, place = 0; b < sort->buckets.local.end; b++) {
        const struct hslab_sorted sorted = hslab_sort_take(sort, b);
        for (const uint64_t *key = sorted.data, *end = key + sorted.count * words; key < end;
             key += words) {
            if (!count || memcmp(key, g->set.keys + (count - 1) * words, bytes) != 0)
                memcpy(g->set.keys + count++ * words, key, bytes);
            (*targets)[place++] = (uint32_t)count - 1;
        }
    }
    g->mine.end = count;
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status merge_keys(struct grouping *g, const struct hslab_world *world,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t words = g->key.words, n = g->set.count;
    struct hslab_sort *sort;
    uint32_t *targets = NULL;
    uint64_t *columns;
    if (hslab_agree(world, HSLAB_BULK(&local, columns, n * words, err), err))
        return HSLAB_FAILED;
    for (size_t w = 0; n && w < words; w++)
        hslab_copy_strided(columns + w * n, sizeof *columns, g->set.keys + w,
                           words * sizeof *columns, n, sizeof *columns);
    if (hslab_sort_words(&local, &sort, world, columns, words, n, HSLAB_TIES_TOGETHER, err) ||
        hslab_sort_carry(sort, g->set.keys, words * sizeof *columns, err) ||
        hslab_agree(world, take_keys(g, sort, &targets, err), err))
        return HSLAB_FAILED;
    g->place = hslab_rank_range(world, g->mine.end, &g->result.rows).begin;
    return hslab_tallies_regroup(&g->tallies, sort, targets, g->mine.end, err);
}

static void give_key(const struct grouping *g, size_t index, size_t group, void *out)
{
    if (!g->bins) {
        const uint64_t *key = g->set.keys + group * g->key.words;
        for (size_t k = 0; k < index; k++)
            key += hslab_key_words(g->key.columns[k].type);
        hslab_key_value(out, key, g->key.columns[index].type);
        return;
    }
    const struct hslab_bins *bins = &g->bins[index / PER_BIN];
    for (size_t k = index / PER_BIN + 1; k < g->key.count; k++)
        group /= g->bins[k].count;
    const size_t bin = group % bins->count, part = index % PER_BIN;
    *(double *)out =
        part == CENTRE ? hslab_bins_centre(bins, bin) : bins->edges[bin + (part == HIGH)];
}

/* The result's rows are numbered as this rank numbers its groups. */
static enum hslab_status read_result(struct hslab_table *result, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)values;
    const struct grouping *g = result->reader;
    const struct hslab_type type = result->columns[index].type;
    const size_t keys = g->key.count * (g->bins ? PER_BIN : 1);
    for (size_t i = 0; i < n; i++) {
        void *out = (char *)buffer + i * type.size;
        if (index < keys) {
            give_key(g, index, first + i, out);
            continue;
        }
        const struct hslab_value value = hslab_tallies_value(&g->tallies, index - keys, first + i);
        memcpy(out, type.kind == HSLAB_FLOAT ? (const void *)&value.real : &value.whole, type.size);
        if (type.kind != HSLAB_FLOAT &&
            value.whole !=
                (type.kind == HSLAB_INT ? (__int128_t)(int64_t)value.whole : (uint64_t)value.whole))
            return hslab_fail(err, "%s overflows %s; sum a field defined as 1.0 times it",
                              result->columns[index].name, hslab_type_name(type).text);
    }
    return HSLAB_OK;
}

static enum hslab_status start(struct hslab_pool *pool, struct grouping *g,
                               struct hslab_table *table, const struct hslab_group_params *params,
                               struct hslab_error *err)
{
    *g = (struct grouping){pool, .most_keys = SIZE_MAX, .rows.pool = pool,
                           .result = {pool, table->name, .read = read_result, .reader = g}};
    if (hslab_table_key(table, params->by, false, &g->key, err))
        return HSLAB_FAILED;
    g->set = (struct hslab_keyset){pool, g->key.words};
    return hslab_tallies_start(pool, &g->tallies, table, &params->aggregates, err) ||
           (params->bins && parse_bins(g, params->bins, err)) || name_columns(g, table, err);
}

/* Sets *done unless there are too many keys. Collective. */
static enum hslab_status group_in_memory(struct hslab_output *out, struct hslab_table *table,
                                         const struct hslab_group_params *params, size_t memory,
                                         size_t *outside, bool *done, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct grouping g;
    if (hslab_agree(world, start(&local, &g, table, params, err), err))
        return HSLAB_FAILED;
    g.most_keys = memory / (BYTES_PER_PART * (g.key.words + 2 * params->aggregates.count));
    if (hslab_agree(world, tally_rows(&g, world, table, hslab_my_share(world, table->rows), err),
                    err))
        return HSLAB_FAILED;
    size_t fits = g.set.count <= g.most_keys;
    hslab_all_reduce(world, &fits, 1, HSLAB_MIN);
    if (!(*done = fits))
        return HSLAB_OK;
    if (g.bins ? hslab_tallies_reduce(&g.tallies, world, err) : merge_keys(&g, world, err))
        return HSLAB_FAILED;
    if (g.bins) {
        *outside = hslab_tally_words(g.tallies.items, HSLAB_TALLY_ROWS)[g.result.rows];
        g.mine = hslab_my_share(world, g.result.rows);
        g.place = g.mine.begin;
    }
    return hslab_table_create(out, &g.result, err) ||
           hslab_agree(world, hslab_table_copy(out->skeleton, 0, g.place, &g.result, g.mine, err),
                       err);
}

/* Choose just the columns that grouping uses. */
static enum hslab_status choose_used(struct hslab_table *table, const struct grouping *g,
                                     struct hslab_error *err)
{
    table->chosen_count = 0;
    for (size_t k = 0; k < g->key.count; k++)
        if (hslab_table_include(table, &g->key.columns[k], err))
            return HSLAB_FAILED;
    for (size_t t = 1; t < g->tallies.count; t++)
        if (hslab_table_include(table, &g->tallies.items[t].column, err))
            return HSLAB_FAILED;
    return g->tallies.aggregates->weight && hslab_table_include(table, &g->tallies.weight, err);
}

static enum hslab_status group_buckets(struct hslab_output *out, struct hslab_partition *p,
                                       const struct hslab_group_params *params, size_t place,
                                       struct hslab_error *err)
{
    for (size_t b = p->buckets.local.begin; b < p->buckets.local.end; b++) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        struct grouping g;
        if (start(&local, &g, &p->table, params, err) ||
            hslab_partition_distinct(&local, &g.set, p, b, true, err) ||
            hslab_tallies_reserve(&g.tallies, g.set.count, err) ||
            tally_rows(&g, &HSLAB_ALONE, &p->table, hslab_partition_rows(p, b), err) ||
            hslab_table_copy(out->skeleton, 0, place, &g.result,
                             (struct hslab_range){0, g.set.count}, err))
            return HSLAB_FAILED;
        place += g.set.count;
        hslab_report_progress(out->world, "grouping", b - p->buckets.local.begin,
                              hslab_blocks_held(&p->buckets));
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_group(struct hslab_output *out, struct hslab_table *table,
                                    const struct hslab_group_params *params, size_t memory,
                                    size_t *outside, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct hslab_ordering ordering;
    struct hslab_partition partition;
    struct grouping g;
    bool done = false;
    *outside = 0;
    if (group_in_memory(out, table, params, memory, outside, &done, err))
        return HSLAB_FAILED;
    return !done &&
           (hslab_table_apply_filter(world, table, err) ||
            hslab_agree(world,
                        start(&local, &g, table, params, err) || choose_used(table, &g, err) ||
                            hslab_ordering_start(&ordering, table, params->by, false, err),
                        err) ||
            hslab_partition_create(&local, &partition, world, &ordering, HSLAB_TIES_TOGETHER,
                                   memory / params->aggregates.count / 2, err) ||
            hslab_partition_count(&partition, &g.result.rows, &g.place, err) ||
            hslab_table_create(out, &g.result, err) ||
            hslab_agree(world, group_buckets(out, &partition, params, g.place, err), err));
}
