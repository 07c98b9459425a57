#include "table/stats.h"

#include <math.h>
#include <stdio.h>

#include "kernel/exact.h"
#include "kernel/kernel.h"
#include "kernel/radix.h"
#include "par/collective.h"

#define BATCH ((size_t)1 << 14)
#define SIGN ((uint64_t)1 << 63)

/* What is known of one column. Extremes are sort keys, which compare as integers for any type. */
struct tally {
    struct hslab_column column;
    bool needs_sum, needs_extremes;
    struct hslab_sum real_sum;
    __int128_t integer_sum;
    uint64_t low, high;
};

struct tallies {
    struct tally *items;
    size_t count;
    size_t *of_aggregate;
};

enum hslab_status hslab_aggregates_add(struct hslab_pool *pool, struct hslab_aggregates *aggregates,
                                       enum hslab_statistic statistic, const char *field,
                                       struct hslab_error *err)
{
    static const char *const prefixes[] = {"count", "sum_", "mean_", "min_", "max_"};
    if (HSLAB_GROW(pool, aggregates->items, aggregates->count, err))
        return HSLAB_FAILED;
    struct hslab_aggregate *added = &aggregates->items[aggregates->count++];
    *added = (struct hslab_aggregate){.statistic = statistic, .field = field};
    return HSLAB_FORMAT(pool, added->name, err, "%s%s", prefixes[statistic], field ? field : "");
}

enum hslab_status hslab_aggregates_summary(struct hslab_pool *pool,
                                           struct hslab_aggregates *aggregates,
                                           const struct hslab_table *table, struct hslab_error *err)
{
    if (hslab_aggregates_add(pool, aggregates, HSLAB_COUNT, NULL, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        const bool numeric =
            column->suspect || (!column->unreadable && column->type.class != HSLAB_STRING);
        for (size_t i = 0; numeric && i < column->components; i++) {
            const char *field = column->name;
            if ((column->components > 1 &&
                 HSLAB_FORMAT(pool, field, err, "%s[%zu]", column->name, i)) ||
                hslab_aggregates_add(pool, aggregates, HSLAB_LEAST, field, err) ||
                hslab_aggregates_add(pool, aggregates, HSLAB_MEAN, field, err) ||
                hslab_aggregates_add(pool, aggregates, HSLAB_GREATEST, field, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

static enum hslab_status plan(struct hslab_pool *pool, struct tallies *tallies,
                              const struct hslab_table *table,
                              const struct hslab_aggregates *aggregates, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, tallies->items, aggregates->count, err) ||
        HSLAB_NEW(pool, tallies->of_aggregate, aggregates->count, err))
        return HSLAB_FAILED;
    for (size_t a = 0; a < aggregates->count; a++) {
        const struct hslab_aggregate *aggregate = &aggregates->items[a];
        if (!aggregate->field)
            continue;
        const size_t t = tallies->of_aggregate[a] =
            HSLAB_INDEX_OF(aggregate->field, tallies->items, tallies->count);
        struct tally *tally = &tallies->items[t];
        tallies->count += t == tallies->count;
        if (hslab_table_find(table, aggregate->field, &tally->column, err) ||
            hslab_table_need_number(table, &tally->column, err))
            return HSLAB_FAILED;
        tally->low = UINT64_MAX;
        tally->needs_sum |= aggregate->statistic <= HSLAB_MEAN;
        tally->needs_extremes |= aggregate->statistic > HSLAB_MEAN;
    }
    return HSLAB_OK;
}

static void tally_reals(struct tally *tally, const double *values, size_t n)
{
    if (tally->needs_sum)
        hslab_sum_add(&tally->real_sum, values, n);
    if (!tally->needs_extremes)
        return;
    double range[2] = {INFINITY, -INFINITY};
    uint64_t keys[2];
    if (hslab_kernels->extremes(&range[0], &range[1], values, n))
        range[1] = NAN;
    hslab_make_keys(keys, 0, range, sizeof *range, 2, HSLAB_F64);
    tally->low = hslab_min(tally->low, keys[0]);
    tally->high = hslab_max(tally->high, keys[1]);
}

/* The key of a signed integer is its value plus 2^63. */
static void tally_integers(struct tally *tally, const uint64_t *keys, size_t n)
{
    uint64_t low = tally->low, high = tally->high;
    __int128_t sum = tally->column.type.class == HSLAB_INT ? -(__int128_t)n * SIGN : 0;
    for (size_t i = 0; i < n; i++) {
        sum += keys[i];
        low = hslab_min(low, keys[i]);
        high = hslab_max(high, keys[i]);
    }
    tally->integer_sum += sum;
    tally->low = low;
    tally->high = high;
}

static enum hslab_status scan(struct hslab_pool *pool, const struct hslab_world *world,
                              struct hslab_table *table, struct tallies *tallies,
                              struct hslab_error *err)
{
    const struct hslab_range mine = hslab_my_share(world, tallies->count ? table->rows : 0);
    struct hslab_rows rows = {.pool = pool};
    uint64_t *keys;
    if (HSLAB_BULK(pool, keys, BATCH, err))
        return HSLAB_FAILED;
    for (size_t row = mine.begin; row < mine.end; row += BATCH) {
        const size_t n = hslab_min(mine.end - row, BATCH);
        for (struct tally *tally = tallies->items; tally < tallies->items + tallies->count;
             tally++) {
            const struct hslab_type type = tally->column.type;
            if ((type.class == HSLAB_FLOAT ? hslab_table_read_doubles : hslab_table_read)(
                    table, &tally->column, row, n, &rows, err))
                return HSLAB_FAILED;
            if (type.class == HSLAB_FLOAT) {
                tally_reals(tally, rows.values, n);
                continue;
            }
            hslab_make_keys(keys, 0, rows.values, type.size, n, type);
            tally_integers(tally, keys, n);
        }
        hslab_report(world, "reading", row - mine.begin, mine.end - mine.begin);
    }
    return HSLAB_OK;
}

/* Collective. */
static void merge(const struct hslab_world *world, struct tally *tally)
{
    uint64_t quarters[4]; /* of the 128-bit sum, with room for carries */
    for (size_t i = 0; i < 4; i++)
        quarters[i] = (uint32_t)(tally->integer_sum >> 32 * i);
    hslab_all_reduce(world, quarters, 4, HSLAB_SUM);
    __uint128_t sum = 0;
    for (size_t i = 0; i < 4; i++)
        sum += (__uint128_t)quarters[i] << 32 * i;
    tally->integer_sum = (__int128_t)sum;
    hslab_all_reduce(world, &tally->real_sum, HSLAB_SUM_WORDS, HSLAB_SUM);
    hslab_all_reduce(world, &tally->low, 1, HSLAB_MIN);
    hslab_all_reduce(world, &tally->high, 1, HSLAB_MAX);
}

static void print_wide(char *text, __int128_t value)
{
    const uint64_t split = 10000000000000000000U; /* 10^19 */
    const __uint128_t size = value < 0 ? -(__uint128_t)value : (__uint128_t)value;
    const size_t head = (size_t)(size / split);
    /* A precision of 0 prints nothing for 0. */
    snprintf(text, HSLAB_NUMBER_TEXT, "%s%.0zu%0*zu", value < 0 ? "-" : "", head, head ? 19 : 1,
             (size_t)(size % split));
}

static void print_extreme(char *text, const struct tally *tally, uint64_t key, size_t rows)
{
    const struct hslab_type type = tally->column.type;
    uint64_t bits = type.class == HSLAB_UINT                ? key
                    : type.class == HSLAB_INT || key & SIGN ? key ^ SIGN
                                                            : ~key;
    if (!rows || (type.class == HSLAB_FLOAT && tally->high == UINT64_MAX))
        snprintf(text, HSLAB_NUMBER_TEXT, "nan");
    else if (type.class != HSLAB_FLOAT)
        hslab_print_number(text, (struct hslab_type){type.class, sizeof bits}, &bits);
    else
        hslab_print_number(text, HSLAB_F64, memcpy(&(double){0}, &bits, sizeof bits));
}

static void conclude(struct hslab_aggregate *aggregate, const struct tally *tally, size_t rows)
{
    const bool real = tally->column.type.class == HSLAB_FLOAT;
    switch (aggregate->statistic) {
    case HSLAB_COUNT:
        hslab_print_number(aggregate->value, HSLAB_U64, &rows);
        break;
    case HSLAB_TOTAL:
        if (real)
            hslab_print_number(aggregate->value, HSLAB_F64,
                               &(double){hslab_sum_value(&tally->real_sum)});
        else
            print_wide(aggregate->value, tally->integer_sum);
        break;
    case HSLAB_MEAN:
        hslab_print_number(aggregate->value, HSLAB_F64,
                           &(double){real ? hslab_sum_mean(&tally->real_sum, rows)
                                          : (double)tally->integer_sum / (double)rows});
        break;
    case HSLAB_LEAST:
    case HSLAB_GREATEST:
        print_extreme(aggregate->value, tally,
                      aggregate->statistic == HSLAB_LEAST ? tally->low : tally->high, rows);
        break;
    }
}

enum hslab_status hslab_table_stats(const struct hslab_world *world, struct hslab_table *table,
                                    struct hslab_aggregates *aggregates, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct tallies tallies = {0};
    if (hslab_agree(world,
                    plan(&local, &tallies, table, aggregates, err) ||
                        scan(&local, world, table, &tallies, err),
                    err))
        return HSLAB_FAILED;
    for (size_t t = 0; t < tallies.count; t++)
        merge(world, &tallies.items[t]);
    for (size_t a = 0; a < aggregates->count; a++)
        conclude(&aggregates->items[a], &tallies.items[tallies.of_aggregate[a]], table->rows);
    return HSLAB_OK;
}
