/*
 * Each value that is sought is known to lie in a range of sort keys, which at first has them all. A
 * pass makes a histogram of each range, and the bin that holds the value becomes its next range,
 * from the least key in that bin to the greatest. The search ends when each range is a single key.
 * Once few enough keys are left in the ranges, they are kept, and the table is not read again.
 */
#include "table/ordered/select.h"

#include <math.h>
#include <stdlib.h>

#include "par/collective.h"
#include "table/ordered/quantile.h"
#include "table/sort/keys.h"

#define ALL_BINS ((size_t)1 << 15) /* of all the ranges together, unless they are very many */
#define FEWEST_BINS ((size_t)1 << 8)
#define MOST_KEPT_KEYS ((size_t)1 << 22)

/* One value that is sought. */
struct target {
    size_t place;       /* among the keys in its range, in ascending order */
    uint64_t low, high; /* the range, with both ends */
    size_t range;       /* its number in the current pass */
};

struct search {
    const struct hslab_world *world;
    struct hslab_table *table;
    struct hslab_column column;
    struct target *targets;
    size_t target_count;

    size_t keys_left; /* on all ranks, in the ranges that are still searched */
    uint64_t *kept;   /* this rank's part of those, or of more, once they are few enough */
    size_t kept_count;
};

/* The histograms of a pass. The ranges are in ascending order, and no two overlap. */
struct pass {
    size_t range_count, bins;
    uint64_t *lows, *highs;
    unsigned *shifts; /* the bin of a key is (key - low) >> shift */

    /* By range and bin. The least key has its bits inverted, so that both extremes only rise. */
    uint64_t *counts, *inverted_least, *greatest;
};

static bool is_found(const struct target *target)
{
    return target->low == target->high;
}

/* List the distinct ranges of the targets that are not found yet. */
static void list_ranges(struct pass *pass, const struct search *search)
{
    size_t count = 0;
    for (size_t t = 0; t < search->target_count; t++)
        if (!is_found(&search->targets[t]))
            pass->lows[count++] = search->targets[t].low;
    qsort(pass->lows, count, sizeof *pass->lows, hslab_compare_words);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || pass->lows[i] != pass->lows[pass->range_count - 1])
            pass->lows[pass->range_count++] = pass->lows[i];

    for (size_t t = 0; t < search->target_count; t++) {
        struct target *target = &search->targets[t];
        if (is_found(target))
            continue;
        target->range = hslab_find_interval(pass->lows, pass->range_count, target->low);
        pass->highs[target->range] = target->high;
    }
}

static enum hslab_status start_pass(struct hslab_pool *pool, struct pass *pass,
                                    const struct search *search, struct hslab_error *err)
{
    const size_t most = search->target_count;
    if (HSLAB_NEW(pool, pass->lows, most, err) || HSLAB_NEW(pool, pass->highs, most, err) ||
        HSLAB_NEW(pool, pass->shifts, most, err))
        return HSLAB_FAILED;
    list_ranges(pass, search);

    pass->bins = hslab_max(ALL_BINS / hslab_max(pass->range_count, 1), FEWEST_BINS);
    for (size_t r = 0; r < pass->range_count; r++)
        while ((pass->highs[r] - pass->lows[r]) >> pass->shifts[r] >= pass->bins)
            pass->shifts[r]++;

    const size_t bins = pass->range_count * pass->bins;
    return HSLAB_NEW(pool, pass->counts, bins, err) ||
           HSLAB_NEW(pool, pass->inverted_least, bins, err) ||
           HSLAB_NEW(pool, pass->greatest, bins, err);
}

/* Count those of n keys that are in a range, and move them to the front. Returns their number. */
static size_t count_keys(const struct pass *pass, uint64_t *keys, size_t n)
{
    size_t inside = 0;
    for (size_t i = 0; i < n; i++) {
        const uint64_t key = keys[i];
        const size_t r = hslab_find_interval(pass->lows, pass->range_count, key);
        keys[inside] = key;
        inside += key - pass->lows[r] <= pass->highs[r] - pass->lows[r] ? 1 : 0;
    }
    for (size_t i = 0; i < inside; i++) {
        const uint64_t key = keys[i];
        const size_t r = hslab_find_interval(pass->lows, pass->range_count, key);
        const size_t bin = r * pass->bins + ((key - pass->lows[r]) >> pass->shifts[r]);
        pass->counts[bin]++;
        pass->inverted_least[bin] = hslab_max(pass->inverted_least[bin], ~key);
        pass->greatest[bin] = hslab_max(pass->greatest[bin], key);
    }
    return inside;
}

/* Count the keys of this rank's rows. Keep those in the ranges, in pool, if they are few. */
static enum hslab_status count_rows(struct hslab_pool *pool, struct search *search,
                                    const struct pass *pass, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_range mine = hslab_table_share(search->world, search->table);
    const size_t room = hslab_min(search->keys_left, mine.end - mine.begin);
    if (room <= MOST_KEPT_KEYS && HSLAB_BULK(pool, search->kept, room + 1, err))
        return HSLAB_FAILED;

    struct hslab_rows rows = {.pool = &local};
    struct hslab_scan scan = {.table = search->table, .left = mine};
    while (scan.left.begin < scan.left.end) {
        if (hslab_scan_next(&scan, err) ||
            hslab_scan_read(&scan, &search->column, false, &rows, err))
            return HSLAB_FAILED;
        uint64_t keys[HSLAB_BATCH];
        hslab_column_keys(keys, 0, &search->column, false, rows.values, scan.count);
        const size_t inside = count_keys(pass, keys, scan.count);
        if (search->kept) {
            const size_t n = hslab_min(inside, room - search->kept_count);
            memcpy(search->kept + search->kept_count, keys, n * sizeof *keys);
            search->kept_count += n;
        }
        hslab_report_progress(search->world, "ranking", scan.left.begin - mine.begin,
                              mine.end - mine.begin);
    }
    return HSLAB_OK;
}

/* Narrow each target's range to the bin that holds it. */
static void narrow_targets(struct search *search, const struct pass *pass)
{
    search->keys_left = 0;
    for (size_t t = 0; t < search->target_count; t++) {
        struct target *target = &search->targets[t];
        if (is_found(target))
            continue;
        size_t bin = target->range * pass->bins;
        const size_t last = bin + pass->bins - 1;
        for (; bin < last && target->place >= pass->counts[bin]; bin++)
            target->place -= pass->counts[bin];
        target->high = pass->greatest[bin];
        target->low = hslab_min(~pass->inverted_least[bin], target->high);

        const bool is_new_range = t == 0 || target->low != search->targets[t - 1].low;
        if (!is_found(target) && is_new_range)
            search->keys_left += pass->counts[bin];
    }
}

/* Collective. */
static enum hslab_status make_pass(struct hslab_pool *pool, struct search *search,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = search->world;
    struct pass pass = {0};
    enum hslab_status status = start_pass(&local, &pass, search, err);
    if (status == HSLAB_OK && search->kept)
        search->kept_count = count_keys(&pass, search->kept, search->kept_count);
    else if (status == HSLAB_OK)
        status = count_rows(pool, search, &pass, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    const size_t bins = pass.range_count * pass.bins;
    hslab_all_reduce(world, pass.counts, bins, HSLAB_SUM);
    hslab_all_reduce(world, pass.inverted_least, bins, HSLAB_MAX);
    hslab_all_reduce(world, pass.greatest, bins, HSLAB_MAX);
    narrow_targets(search, &pass);
    return HSLAB_OK;
}

static void add_target(struct search *search, size_t place)
{
    search->targets[search->target_count++] = (struct target){.place = place, .high = UINT64_MAX};
}

/* The targets are two for each aggregate, and then the last of the n values, to see if it is NaN.
 */
static enum hslab_status start_search(struct hslab_pool *pool, struct search *search,
                                      const struct hslab_aggregates *aggregates, size_t first,
                                      size_t n, struct hslab_error *err)
{
    const char *field = aggregates->items[first].field;
    if (hslab_table_find_number(search->table, field, &search->column, err) ||
        HSLAB_NEW(pool, search->targets, 2 * aggregates->count + 1, err))
        return HSLAB_FAILED;
    for (size_t a = first; a < aggregates->count; a++) {
        if (!hslab_is_quantile_of(&aggregates->items[a], field))
            continue;
        const struct hslab_quantile_place place = hslab_quantile_place(&aggregates->items[a], n);
        add_target(search, place.below);
        add_target(search, place.above);
    }
    add_target(search, n - 1);
    search->keys_left = search->table->rows;
    return HSLAB_OK;
}

static long double found_value(const struct search *search, size_t target)
{
    uint64_t value = 0;
    hslab_column_key_value(&value, &search->targets[target].low, &search->column);
    return hslab_load_number(search->column.type, &value);
}

/* Integers beyond 2^53 stay exact where they can. */
static struct hslab_value quantile_of(const struct hslab_aggregate *aggregate,
                                      const struct search *search, size_t target, size_t n)
{
    const long double below = found_value(search, target);
    const long double above = found_value(search, target + 1);
    if (isnan(found_value(search, search->target_count - 1)))
        return (struct hslab_value){.real = NAN};

    const double fraction = hslab_quantile_place(aggregate, n).fraction;
    struct hslab_value value = {.real = hslab_quantile_value(aggregate, below, above, fraction)};
    const long double rise = (above - below) * fraction;
    if (hslab_is_integer(search->column.type) && fabs(value.real) >= 0x1p53 &&
        rise == floorl(rise)) {
        value.integer = true;
        value.whole = (__int128_t)below + (__int128_t)rise;
    }
    return value;
}

/* Work out the quantiles of one field, whose first aggregate has the number first. Collective. */
static enum hslab_status select_for_field(const struct hslab_world *world,
                                          struct hslab_table *table,
                                          const struct hslab_aggregates *aggregates, size_t first,
                                          struct hslab_value *values, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t n = (size_t)values[first].real;
    struct search search = {.world = world, .table = table};
    if (n > 0 && hslab_agree(world, start_search(&local, &search, aggregates, first, n, err), err))
        return HSLAB_FAILED;
    while (search.keys_left > 0)
        if (make_pass(&local, &search, err))
            return HSLAB_FAILED;

    size_t target = 0;
    for (size_t a = first; a < aggregates->count; a++) {
        if (!hslab_is_quantile_of(&aggregates->items[a], aggregates->items[first].field))
            continue;
        values[a] = (struct hslab_value){.real = NAN};
        if (n > 0)
            values[a] = quantile_of(&aggregates->items[a], &search, target, n);
        target += 2;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_select_quantiles(const struct hslab_world *world, struct hslab_table *table,
                                         const struct hslab_aggregates *aggregates,
                                         struct hslab_value *values, struct hslab_error *err)
{
    for (size_t a = 0; a < aggregates->count; a++) {
        if (hslab_is_first_quantile(aggregates, a) &&
            select_for_field(world, table, aggregates, a, values, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
