/* Turning finished tallies into the values of aggregates. This is where exact sums are rounded. */
#include <math.h>

#include "kernel/radix.h"
#include "table/reduce/tally.h"

#define KEY_OF_NAN UINT64_MAX

struct hslab_type hslab_tallies_type(const struct hslab_tallies *tallies, size_t aggregate)
{
    const enum hslab_statistic statistic = tallies->aggregates->items[aggregate].statistic;
    if (statistic == HSLAB_COUNT)
        return HSLAB_I64;

    /* Extremes and unweighted sums keep their column's kind, widened to 64 bits. */
    const struct hslab_column *column = &tallies->items[tallies->of_aggregate[aggregate]].column;
    const bool plain_sum = statistic == HSLAB_TOTAL && !tallies->weight.name;
    if (hslab_is_extreme(statistic) || plain_sum)
        return (struct hslab_type){.kind = column->type.kind, .size = sizeof(uint64_t)};
    return HSLAB_F64;
}

static struct hslab_value integer_value(__int128_t whole)
{
    return (struct hslab_value){.integer = true, .whole = whole, .real = (double)whole};
}

static struct hslab_value real_value(double real)
{
    return (struct hslab_value){.real = real};
}

/* A group's minimum or maximum. As in numpy, both are NaN if any of its values is. */
static struct hslab_value extreme(const struct hslab_tally *tally, size_t group,
                                  enum hslab_statistic statistic, struct hslab_type type)
{
    const uint64_t low = ~hslab_tally_words(tally, HSLAB_TALLY_LOW)[group];
    const uint64_t high = hslab_tally_words(tally, HSLAB_TALLY_HIGH)[group];
    uint64_t key = statistic == HSLAB_LEAST ? low : high;
    if (type.kind == HSLAB_FLOAT) {
        if (high == KEY_OF_NAN)
            key = KEY_OF_NAN;
        double real;
        hslab_key_value(&real, &key, type);
        return real_value(real);
    }

    uint64_t bits;
    hslab_key_value(&bits, &key, type);
    if (type.kind == HSLAB_INT)
        return integer_value((int64_t)bits);
    return integer_value(bits);
}

/*
 * The standard deviation of a group of rows. Let m be the rounded mean, and R the sum of w (x - m).
 * Then the sum of w (x - m)^2 is SECOND - m FIRST - m R. All of that is exact, so no digits cancel.
 * R also gives the distance of m from the true mean, which is corrected for at the end.
 */
static double deviation(const struct hslab_tally *tally, size_t group, size_t rows)
{
    struct hslab_sum weight = {0};
    if (tally->has_sums[HSLAB_TALLY_WEIGHT]) {
        weight = hslab_sums_get(&tally->sums[HSLAB_TALLY_WEIGHT], group);
    } else {
        const double count = (double)rows;
        hslab_sum_add(&weight, &count, 1);
    }
    const struct hslab_sum first = hslab_sums_get(&tally->sums[HSLAB_TALLY_FIRST], group);
    const double divisor = hslab_sum_value(&weight);
    const double mean = hslab_sum_over(&first, divisor);

    struct hslab_sum residual = first;
    hslab_sum_add_scaled(&residual, &weight, -mean);
    struct hslab_sum squares = hslab_sums_get(&tally->sums[HSLAB_TALLY_SECOND], group);
    hslab_sum_add_scaled(&squares, &first, -mean);
    hslab_sum_add_scaled(&squares, &residual, -mean);

    const double mean_error = hslab_sum_over(&residual, divisor);
    const double variance = hslab_sum_over(&squares, divisor) - mean_error * mean_error;
    return variance < 0 ? 0 : sqrt(variance);
}

static double total_weight(const struct hslab_tally *tally, size_t group, size_t rows)
{
    if (!tally->has_sums[HSLAB_TALLY_WEIGHT])
        return (double)rows;
    const struct hslab_sum weight = hslab_sums_get(&tally->sums[HSLAB_TALLY_WEIGHT], group);
    return hslab_sum_value(&weight);
}

struct hslab_value hslab_tallies_value(const struct hslab_tallies *tallies, size_t aggregate,
                                       size_t group)
{
    const enum hslab_statistic statistic = tallies->aggregates->items[aggregate].statistic;
    const struct hslab_tally *tally = &tallies->items[tallies->of_aggregate[aggregate]];
    const struct hslab_type type = hslab_tallies_type(tallies, aggregate);
    size_t rows = hslab_tallies_rows(tallies, group);
    if (tally->column.meaning.has_missing)
        rows = hslab_tally_words(tally, HSLAB_TALLY_ROWS)[group]; /* only those with a value */

    if (statistic == HSLAB_COUNT)
        return integer_value(rows);
    if (rows == 0 && statistic != HSLAB_TOTAL)
        return real_value(NAN);
    if (hslab_is_extreme(statistic))
        return extreme(tally, group, statistic, type);
    if (statistic == HSLAB_DEVIATION)
        return real_value(deviation(tally, group, rows));

    const struct hslab_sum sum = hslab_sums_get(&tally->sums[HSLAB_TALLY_SUM], group);
    if (type.kind != HSLAB_FLOAT)
        return integer_value(hslab_sum_integer(&sum));
    const double divisor = statistic == HSLAB_MEAN ? total_weight(tally, group, rows) : 1;
    return real_value(hslab_sum_over(&sum, divisor));
}
