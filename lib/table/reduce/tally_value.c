/* Turning finished tallies into the values of aggregates. This is where exact sums are rounded. */
#include <math.h>

#include "kernel/moments.h"
#include "kernel/radix.h"
#include "table/reduce/tally.h"

#define KEY_OF_NAN UINT64_MAX

static struct hslab_type widened(struct hslab_type type)
{
    return (struct hslab_type){.kind = type.kind, .size = sizeof(uint64_t)};
}

/* The column for the minima or maxima of another. They are values of it, and so mean the same. */
static struct hslab_column column_of_extremes(const char *name, const struct hslab_column *input,
                                              bool can_be_empty)
{
    struct hslab_column column = hslab_column(name, input->type, 1);
    struct hslab_meaning *meaning = &column.meaning;
    *meaning = input->meaning;
    meaning->role = HSLAB_NO_ROLE;

    /* An enumeration may use every value of its type, and leave none to stand for a missing one. */
    const bool gains_missing = can_be_empty && !meaning->has_missing;
    if (meaning->logical == HSLAB_PLAIN || (meaning->logical == HSLAB_ENUM && gains_missing))
        column.type = widened(column.type);
    if (gains_missing) {
        meaning->has_missing = true;
        if (hslab_is_integer(column.type))
            meaning->missing_integer = hslab_usual_missing_integer(column.type);
    }
    return column;
}

/* Whether a unit counts from some moment, as "days since 2000-01-01" does. */
static bool counts_from_date(const char *unit)
{
    return unit && strstr(unit, " since ") != NULL;
}

struct hslab_column hslab_tallies_column(const struct hslab_tallies *tallies, size_t aggregate,
                                         bool can_be_empty)
{
    const char *name = tallies->aggregates->items[aggregate].name;
    const enum hslab_statistic statistic = tallies->aggregates->items[aggregate].statistic;
    const struct hslab_column *input = &tallies->items[tallies->of_aggregate[aggregate]].column;
    if (statistic == HSLAB_COUNT)
        return hslab_column(name, HSLAB_I64, 1);
    if (hslab_is_extreme(statistic))
        return column_of_extremes(name, input, can_be_empty);

    const bool is_sum = statistic == HSLAB_TOTAL;
    struct hslab_column column = hslab_column(name, is_sum ? widened(input->type) : HSLAB_F64, 1);

    /* The mean of some dates is a date, but their sum and their deviation are not. */
    if (statistic == HSLAB_MEAN || hslab_is_quantile(statistic) ||
        !counts_from_date(input->meaning.unit))
        column.meaning = hslab_meaning_same_unit(input->meaning);
    const bool weights_can_lack = tallies->weight.meaning.has_missing;
    const bool can_lack = can_be_empty || input->meaning.has_missing || weights_can_lack;
    column.meaning.has_missing = can_lack && !is_sum;
    return column;
}

static struct hslab_value integer_value(__int128_t whole)
{
    return (struct hslab_value){.integer = true, .whole = whole, .real = (double)whole};
}

static struct hslab_value real_value(double real)
{
    return (struct hslab_value){.real = real};
}

/* The name that a value has in a column's enumeration, or NULL. */
static const char *label_of(const struct hslab_meaning *meaning, uint64_t bits)
{
    if (meaning->logical != HSLAB_ENUM)
        return NULL;
    for (size_t i = 0; i < meaning->enumeration->count; i++)
        if ((uint64_t)meaning->enumeration->values[i] == bits)
            return meaning->enumeration->names[i];
    return NULL;
}

/* A group's minimum or maximum. As in numpy, both are NaN if any of its values is. */
static struct hslab_value extreme(const struct hslab_tally *tally, size_t group,
                                  enum hslab_statistic statistic)
{
    const struct hslab_type type = widened(tally->column.type);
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
    struct hslab_value value =
        type.kind == HSLAB_INT ? integer_value((int64_t)bits) : integer_value(bits);
    value.label = label_of(&tally->column.meaning, bits);
    value.truth = tally->column.meaning.logical == HSLAB_BOOL;
    return value;
}

static double deviation(const struct hslab_tally *tally, size_t group, size_t rows)
{
    const bool weighted = tally->has_sums[HSLAB_TALLY_WEIGHT];
    const struct hslab_moments moments = {
        .which = group,
        .weights = weighted ? &tally->sums[HSLAB_TALLY_WEIGHT] : NULL,
        .count = rows,
        .first = &tally->sums[weighted ? HSLAB_TALLY_FIRST : HSLAB_TALLY_SUM],
        .second = &tally->sums[HSLAB_TALLY_SECOND],
    };
    return hslab_deviation(&moments);
}

static double mean(const struct hslab_tally *tally, size_t group, size_t rows)
{
    const struct hslab_sums *sums = tally->sums;
    if (tally->has_sums[HSLAB_TALLY_WEIGHT])
        return hslab_sums_ratio(&sums[HSLAB_TALLY_WEIGHTED], &sums[HSLAB_TALLY_WEIGHT], group);
    return hslab_sums_over(&sums[HSLAB_TALLY_SUM], group, (double)rows);
}

static struct hslab_value total(const struct hslab_tally *tally, size_t group, size_t rows)
{
    const bool is_float = tally->column.type.kind == HSLAB_FLOAT;
    if (rows == 0)
        return is_float ? real_value(0) : integer_value(0);
    if (is_float)
        return real_value(hslab_sums_value(&tally->sums[HSLAB_TALLY_SUM], group));
    const struct hslab_sum sum = hslab_sums_get(&tally->sums[HSLAB_TALLY_SUM], group);
    return integer_value(hslab_sum_integer(&sum));
}

/* How many rows of each group have a value. */
static const uint64_t *counts_of(const struct hslab_tallies *tallies,
                                 const struct hslab_tally *tally)
{
    const bool has_own = tally->column.meaning.has_missing;
    return hslab_tally_words(has_own ? tally : &tallies->items[0], HSLAB_TALLY_ROWS);
}

struct hslab_value hslab_tallies_value(const struct hslab_tallies *tallies, size_t aggregate,
                                       size_t group)
{
    const enum hslab_statistic statistic = tallies->aggregates->items[aggregate].statistic;
    const struct hslab_tally *tally = &tallies->items[tallies->of_aggregate[aggregate]];
    const size_t rows = counts_of(tallies, tally)[group];

    if (statistic == HSLAB_COUNT)
        return integer_value(rows);
    if (hslab_is_quantile(statistic))
        return real_value((double)rows);
    if (statistic == HSLAB_TOTAL)
        return total(tally, group, rows);
    if (rows == 0)
        return real_value(NAN);
    if (hslab_is_extreme(statistic))
        return extreme(tally, group, statistic);
    if (statistic == HSLAB_DEVIATION)
        return real_value(deviation(tally, group, rows));
    return real_value(mean(tally, group, rows));
}

void hslab_tallies_reals(const struct hslab_tallies *tallies, size_t aggregate, size_t first,
                         size_t n, double *out)
{
    const enum hslab_statistic statistic = tallies->aggregates->items[aggregate].statistic;
    const struct hslab_tally *tally = &tallies->items[tallies->of_aggregate[aggregate]];
    const uint64_t *rows = counts_of(tallies, tally) + first;
    if (statistic == HSLAB_TOTAL) {
        for (size_t i = 0; i < n; i++)
            out[i] = hslab_sums_value(&tally->sums[HSLAB_TALLY_SUM], first + i);
    } else if (statistic == HSLAB_MEAN) {
        for (size_t i = 0; i < n; i++)
            out[i] = rows[i] > 0 ? mean(tally, first + i, rows[i]) : NAN;
    } else {
        for (size_t i = 0; i < n; i++)
            out[i] = hslab_tallies_value(tallies, aggregate, first + i).real;
    }
}
