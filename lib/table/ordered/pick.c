/*
 * The rows are sorted by group and then by merit, and the first of each group is kept. If the
 * groups are few, each rank first finds its own best row in each, and only those finalists are
 * sorted.
 */
#include "table/ordered/pick.h"

#include "kernel/radix.h"
#include "par/collective.h"
#include "pipe/paged.h"
#include "table/binning/order.h"
#include "table/overlay.h"
#include "table/points/uncut.h"
#include "table/read/extend.h"
#include "table/sort/sort.h"
#include "table/store.h"

#define MOST_FINALISTS ((size_t)1 << 20) /* with more, sorting all the rows is about as quick */
#define BYTES_PER_WORD 64                /* of a finalist's key, as it is numbered and sorted */
#define STORED_SHARE 8 /* sorted rows stay in memory if they take one part in this many */

struct picking {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    size_t memory;
    const struct hslab_binning *binning; /* or NULL */

    /* Its table has the carried columns, and then those of its key: the group's, and a merit. */
    struct hslab_ordering ordering;
    size_t carried_count;
    size_t group_columns, group_words;

    size_t outside; /* of this rank's rows, that are in no bin */
};

/* Whether a row is in no bin, given the first word of its key. */
static bool is_outside(const struct picking *picking, uint64_t word)
{
    return picking->binning && word == picking->binning->count;
}

/* Make the ordering's table consist of some of this rank's rows, in order. Collective. */
static enum hslab_status keep_rows(struct picking *picking, const size_t *rows, size_t n,
                                   struct hslab_error *err)
{
    struct hslab_overlay *overlay = NULL;
    const enum hslab_status status =
        HSLAB_NEW(picking->pool, overlay, 1, err) ||
        hslab_overlay_start(overlay, picking->world, picking->ordering.table, NULL, err);
    if (hslab_agree(picking->world, status, err))
        return HSLAB_FAILED;
    hslab_overlay_repeat(overlay, picking->world, rows, n);
    picking->ordering.table = &overlay->table;
    return HSLAB_OK;
}

/* Finding the finalists. */

/* The best row so far in each group. */
struct finalists {
    struct hslab_keyset groups;
    size_t merit_words;
    uint64_t *best; /* for each group: the words of that row's merit, and then its number */
    size_t count;
};

/* Whether a merit, whose word w is words[w * stride], comes before the best so far. */
static bool is_better(const uint64_t *words, size_t stride, const uint64_t *best, size_t count)
{
    for (size_t w = 0; w < count; w++)
        if (words[w * stride] != best[w])
            return words[w * stride] < best[w];
    return false;
}

/* Have n rows from first on compete. words has their keys, as an ordering makes them. */
static enum hslab_status enter_batch(struct picking *picking, struct finalists *finalists,
                                     const uint64_t *words, size_t first, size_t n,
                                     struct hslab_error *err)
{
    uint32_t groups[HSLAB_BATCH];
    if (hslab_keyset_number(&finalists->groups, groups, words, n, err))
        return HSLAB_FAILED;
    const uint64_t *merits = words + picking->group_words * n;
    const size_t merit_words = finalists->merit_words;
    const size_t width = merit_words + 1;

    for (size_t i = 0; i < n; i++) {
        const bool is_new = groups[i] == finalists->count;
        if (is_new) {
            finalists->best = hslab_grow(finalists->groups.pool, finalists->best, finalists->count,
                                         width * sizeof *words, err);
            if (!finalists->best)
                return HSLAB_FAILED;
            finalists->count++;
        } else if (is_outside(picking, words[i])) {
            picking->outside++; /* the first such row is a finalist, and is counted later */
            continue;
        }

        uint64_t *best = finalists->best + groups[i] * width;
        if (!is_new && !is_better(merits + i, n, best, merit_words))
            continue;
        for (size_t w = 0; w < merit_words; w++)
            best[w] = merits[w * n + i];
        best[merit_words] = first + i;
    }
    return HSLAB_OK;
}

/* Go through this rank's rows, but stop once there are more than most finalists. */
static enum hslab_status find_finalists(struct picking *picking, struct finalists *finalists,
                                        size_t most, struct hslab_error *err)
{
    struct hslab_ordering *ordering = &picking->ordering;
    const struct hslab_range mine = hslab_table_share(picking->world, ordering->table);
    const size_t step = hslab_batch_rows(ordering->words * sizeof(uint64_t));
    uint64_t *words;
    if (HSLAB_BULK(finalists->groups.pool, words, step * ordering->words, err))
        return HSLAB_FAILED;

    for (size_t first = mine.begin; first < mine.end && finalists->count <= most; first += step) {
        const size_t n = hslab_min(mine.end - first, step);
        if (hslab_ordering_make_keys(ordering, first, n, words, err) ||
            enter_batch(picking, finalists, words, first, n, err))
            return HSLAB_FAILED;
        hslab_report_progress(picking->world, "picking", first - mine.begin, mine.end - mine.begin);
    }
    return HSLAB_OK;
}

/* List the finalists' rows in ascending order, in pool. */
static enum hslab_status list_finalists(struct hslab_pool *pool, size_t **rows,
                                        const struct finalists *finalists, struct hslab_error *err)
{
    struct hslab_pool *local = finalists->groups.pool;
    const size_t n = finalists->count;
    struct hslab_radix *radix;
    uint64_t *unsorted;
    uint32_t *order;
    if (hslab_radix_create(local, &radix, n, err) || HSLAB_BULK(local, unsorted, n, err) ||
        HSLAB_BULK(local, order, n, err) || HSLAB_BULK(pool, *rows, n, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < n; i++)
        unsorted[i] = finalists->best[i * (finalists->merit_words + 1) + finalists->merit_words];
    hslab_radix_order(radix, order, unsorted, 1, n);
    for (size_t i = 0; i < n; i++)
        (*rows)[i] = unsorted[order[i]];
    return HSLAB_OK;
}

/* Keep only the finalists, unless some rank has too many. Collective. */
static enum hslab_status keep_finalists(struct picking *picking, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = picking->world;
    const size_t words = picking->ordering.words;
    struct finalists finalists = {
        .groups = {.pool = &local, .words = picking->group_words},
        .merit_words = words - picking->group_words,
    };
    const size_t most = hslab_min(picking->memory / (BYTES_PER_WORD * (words + 1)), MOST_FINALISTS);
    if (hslab_agree(world, find_finalists(picking, &finalists, most, err), err))
        return HSLAB_FAILED;

    size_t largest = finalists.count;
    hslab_all_reduce(world, &largest, 1, HSLAB_MAX);
    if (largest > most) {
        picking->outside = 0;
        return HSLAB_OK;
    }
    size_t *rows = NULL;
    if (hslab_agree(world, list_finalists(picking->pool, &rows, &finalists, err), err))
        return HSLAB_FAILED;
    return keep_rows(picking, rows, finalists.count, err);
}

/* Keeping the first row of each group. */

static bool have_same_key(const uint64_t *words, size_t word_count, size_t n, size_t i, size_t j)
{
    for (size_t w = 0; w < word_count; w++)
        if (words[w * n + i] != words[w * n + j])
            return false;
    return true;
}

/* List those of this rank's share of the sorted rows that start a group. */
static enum hslab_status list_firsts(struct picking *picking, size_t **firsts, size_t *count,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_ordering *ordering = &picking->ordering;
    const struct hslab_range mine = hslab_table_share(picking->world, ordering->table);
    const size_t step = hslab_batch_rows(ordering->words * sizeof(uint64_t));
    const size_t most_bytes = (mine.end - mine.begin + 1) * sizeof **firsts;
    *firsts = hslab_alloc_paged(picking->pool, most_bytes, picking->memory / STORED_SHARE, err);
    uint64_t *words;
    if (!*firsts || HSLAB_BULK(&local, words, (step + 1) * ordering->words, err))
        return HSLAB_FAILED;

    for (size_t first = mine.begin; first < mine.end; first += step) {
        /* The row before the batch is read too, if there is one. */
        const size_t before = first > 0 ? 1 : 0;
        const size_t n = before + hslab_min(mine.end - first, step);
        if (hslab_ordering_make_keys(ordering, first - before, n, words, err))
            return HSLAB_FAILED;
        for (size_t i = before; i < n; i++) {
            if (is_outside(picking, words[i]))
                picking->outside++;
            else if (i == 0 || !have_same_key(words, picking->group_words, n, i, i - 1))
                (*firsts)[(*count)++] = first - before + i;
        }
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status keep_firsts(struct picking *picking, struct hslab_error *err)
{
    const struct hslab_world *world = picking->world;
    struct hslab_ordering *ordering = &picking->ordering;

    /* The group's columns are carried too, so that its rows can be told from the next group's. */
    ordering->table->chosen_count = picking->carried_count + picking->group_columns;
    struct hslab_table *sorted;
    if (hslab_table_sort_by(picking->pool, &sorted, world, ordering, picking->memory / 2, err))
        return HSLAB_FAILED;
    const size_t most_in_memory = picking->memory / STORED_SHARE;
    if (hslab_table_store(picking->pool, &sorted, world, sorted, most_in_memory, err))
        return HSLAB_FAILED;
    ordering->table = sorted;
    ordering->key.count = picking->group_columns;
    ordering->words = picking->group_words;

    size_t *firsts = NULL;
    size_t count = 0;
    if (hslab_agree(world, list_firsts(picking, &firsts, &count, err), err))
        return HSLAB_FAILED;
    sorted->chosen_count = picking->carried_count;
    return keep_rows(picking, firsts, count, err);
}

/* Starting. */

/* Set what orders the rows of a group, with the best first. *merit is room for that column. */
static enum hslab_status parse_rule(struct hslab_group_order *order, struct hslab_column *merit,
                                    const struct hslab_table *table, const char *rule,
                                    struct hslab_error *err)
{
    if (strcmp(rule, "first") == 0)
        return HSLAB_OK;
    order->within = merit;
    order->descending = !hslab_starts_with(rule, "min:");
    if (strcmp(rule, "last") == 0) {
        *merit = hslab_place_column();
        return HSLAB_OK;
    }
    if (!hslab_starts_with(rule, "min:") && !hslab_starts_with(rule, "max:"))
        return hslab_misuse(err, "--pick needs first, last, min:FIELD or max:FIELD, not '%s'",
                            rule);
    return hslab_table_find_key(table, rule + strlen("min:"), merit, err);
}

static enum hslab_status choose_named(struct hslab_table *table,
                                      const struct hslab_group_order *order,
                                      struct hslab_error *err)
{
    struct hslab_key key;
    if (hslab_table_key(table, order->by, false, &key, err))
        return HSLAB_FAILED;
    for (size_t k = 0; k < key.count; k++) {
        const struct hslab_column *column = &key.columns[k];
        const bool is_in_vector = column->stored_components > 0 && !column->derived;
        if (!is_in_vector && hslab_table_include(table, column, err))
            return HSLAB_FAILED;
    }
    if (!order->within || !*order->within->name)
        return HSLAB_OK;
    return hslab_table_include(table, order->within, err);
}

static enum hslab_status start_ordering(struct picking *picking, struct hslab_table *table,
                                        const struct hslab_pick_params *params,
                                        struct hslab_error *err)
{
    struct hslab_group_order order = {.by = params->by, .binning = picking->binning};
    struct hslab_column merit = {0};
    if (parse_rule(&order, &merit, table, params->rule, err))
        return HSLAB_FAILED;
    if (params->shows_named && choose_named(table, &order, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++)
        if (hslab_table_need_readable(table, &table->chosen[c], err))
            return HSLAB_FAILED;

    struct hslab_ordering *ordering = &picking->ordering;
    order.carried = table->chosen;
    order.carried_count = table->chosen_count;
    if (hslab_record_uncut_rows(table, err) ||
        hslab_order_by_group(picking->pool, ordering, table, &order, err))
        return HSLAB_FAILED;
    ordering->table->chosen_count = ordering->table->column_count;

    picking->carried_count = table->chosen_count;
    picking->group_columns = ordering->key.count - (order.within ? 1 : 0);
    picking->group_words = ordering->words - (order.within ? hslab_key_words(merit.type) : 0);
    return HSLAB_OK;
}

enum hslab_status hslab_table_pick(struct hslab_pool *pool, struct hslab_grouped *picked,
                                   const struct hslab_world *world, struct hslab_table *table,
                                   const struct hslab_pick_params *params, size_t memory,
                                   struct hslab_error *err)
{
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;
    struct picking picking = {.pool = pool, .world = world, .memory = memory};
    if (hslab_binning_create(pool, &picking.binning, world, table, params->by, params->bins,
                             memory / STORED_SHARE, err))
        return HSLAB_FAILED;
    if (hslab_agree(world, start_ordering(&picking, table, params, err), err))
        return HSLAB_FAILED;

    if (keep_finalists(&picking, err))
        return HSLAB_FAILED;
    if (keep_firsts(&picking, err))
        return HSLAB_FAILED;
    hslab_all_reduce(world, &picking.outside, 1, HSLAB_SUM);
    *picked = (struct hslab_grouped){.table = picking.ordering.table, .outside = picking.outside};
    return HSLAB_OK;
}
