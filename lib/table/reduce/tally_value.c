/* The values that tallies give, for a group or for a whole table. */
#include "table/reduce/tally.h"

#include <math.h>

#include "kernel/radix.h"

struct hslab_type hslab_tallies_type(const struct hslab_tallies *tallies, size_t aggregate)
{
    const enum hslab_statistic statistic = tallies->aggregates->items[aggregate].statistic;
    const struct hslab_type type = tallies->items[tallies->of_aggregate[aggregate]].column.type;
    if (statistic == HSLAB_COUNT)
        return HSLAB_I64;
    const bool exact =
        statistic >= HSLAB_LEAST || (statistic == HSLAB_TOTAL && !tallies->weight.name);
    return exact ? (struct hslab_type){type.kind, 8} : HSLAB_F64;
}

/*
 * With m near the mean and R = sum w (x - m), the sum of w (x - m)^2 is SECOND - m FIRST - m R. All
 * of that is exact, so nothing cancels.
 */
static double deviation(const struct hslab_tally *tally, size_t group,
                        const struct hslab_sum *weight)
{
    const struct hslab_sum first = hslab_sums_get(&tally->sums[HSLAB_TALLY_FIRST], group);
    const double total = hslab_sum_value(weight), mean = hslab_sum_over(&first, total);
    struct hslab_sum rest = first,
                     squares = hslab_sums_get(&tally->sums[HSLAB_TALLY_SECOND], group);
    hslab_sum_add_scaled(&rest, weight, -mean);
    hslab_sum_add_scaled(&squares, &first, -mean);
    hslab_sum_add_scaled(&squares, &rest, -mean);
    const double shift = hslab_sum_over(&rest, total);
    const double variance = hslab_sum_over(&squares, total) - shift * shift;
    return variance < 0 ? 0 : sqrt(variance);
}

static struct hslab_value whole_value(__int128_t whole)
{
    return (struct hslab_value){true, whole, (double)whole};
}

static struct hslab_value extreme(const struct hslab_tally *tally, size_t group, bool least,
                                  struct hslab_type type)
{
    const uint64_t high = hslab_tally_words(tally, HSLAB_TALLY_HIGH)[group];
    const uint64_t key = least ? ~hslab_tally_words(tally, HSLAB_TALLY_LOW)[group] : high;
    struct hslab_value value = {0};
    uint64_t bits;
    if (type.kind == HSLAB_FLOAT) {
        hslab_key_value(&value.real, high == UINT64_MAX ? &high : &key, type);
        return value;
    }
    hslab_key_value(&bits, &key, type);
    return whole_value(type.kind == HSLAB_INT ? (__int128_t)(int64_t)bits : bits);
}

struct hslab_value hslab_tallies_value(const struct hslab_tallies *tallies, size_t aggregate,
                                       size_t group)
{
    const enum hslab_statistic statistic = tallies->aggregates->items[aggregate].statistic;
    const struct hslab_tally *tally = &tallies->items[tallies->of_aggregate[aggregate]];
    const struct hslab_type type = hslab_tallies_type(tallies, aggregate);
    const size_t rows = hslab_tally_words(tally->column.origin.masked ? tally : tallies->items,
                                          HSLAB_TALLY_ROWS)[group];
    if (statistic == HSLAB_COUNT)
        return whole_value(rows);
    if (!rows && statistic != HSLAB_TOTAL)
        return (struct hslab_value){.real = NAN};
    if (statistic >= HSLAB_LEAST)
        return extreme(tally, group, statistic == HSLAB_LEAST, type);

    struct hslab_sum weight = {0};
    if (tally->sums[HSLAB_TALLY_WEIGHT].pool)
        weight = hslab_sums_get(&tally->sums[HSLAB_TALLY_WEIGHT], group);
    if (statistic == HSLAB_DEVIATION) {
        hslab_sum_add(&weight, &(double){(double)rows}, !tallies->weight.name);
        return (struct hslab_value){.real = deviation(tally, group, &weight)};
    }
    const struct hslab_sum sum = hslab_sums_get(&tally->sums[HSLAB_TALLY_SUM], group);
    if (type.kind != HSLAB_FLOAT)
        return whole_value(hslab_sum_integer(&sum));
    const double divisor = statistic == HSLAB_TOTAL ? 1
                           : tallies->weight.name   ? hslab_sum_value(&weight)
                                                    : (double)rows;
    return (struct hslab_value){.real = hslab_sum_over(&sum, divisor)};
}

static enum hslab_status add_share(const struct hslab_world *world, struct hslab_table *table,
                                   struct hslab_tallies *tallies, struct hslab_error *err)
{
    const struct hslab_range mine = hslab_my_share(world, table->rows);
    struct hslab_scan scan = {table, mine};
    if (tallies->count == 1 && !table->filter) {
        *hslab_tally_words(tallies->items, HSLAB_TALLY_ROWS) = mine.end - mine.begin;
        return HSLAB_OK;
    }
    while (scan.left.begin < scan.left.end) {
        if (hslab_scan_next(&scan, err) || hslab_tallies_add(tallies, &scan, NULL, err))
            return HSLAB_FAILED;
        hslab_report_progress(world, "reading", scan.left.begin - mine.begin,
                              mine.end - mine.begin);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_stats(const struct hslab_world *world, struct hslab_table *table,
                                    const struct hslab_aggregates *aggregates,
                                    struct hslab_value *values, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_tallies tallies;
    if (hslab_agree(world,
                    hslab_tallies_start(&local, &tallies, table, aggregates, err) ||
                        add_share(world, table, &tallies, err),
                    err) ||
        hslab_tallies_reduce(&tallies, world, err))
        return HSLAB_FAILED;
    for (size_t a = 0; a < aggregates->count; a++)
        values[a] = hslab_tallies_value(&tallies, a, 0);
    return HSLAB_OK;
}
