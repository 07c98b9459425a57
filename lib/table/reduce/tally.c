/* Setting tallies up, and adding rows to them. */
#include "table/reduce/tally.h"

#include <math.h>

#include "kernel/kernel.h"
#include "kernel/radix.h"

#define LONG_RUN 64 /* rows of one group, from which vector kernels repay their start */

/* Rows cut into long runs of one group, and the mixed stretches between them. */
struct stretches {
    const uint32_t *groups;
    size_t count;
    struct stretch {
        size_t begin, n;
        bool mixed;
    } items[2 * HSLAB_BATCH / LONG_RUN + 1];
};

struct hslab_tally_work {
    struct hslab_rows values, weights;
    struct stretches all, present;
    uint64_t keys[HSLAB_BATCH];
    uint32_t zeros[HSLAB_BATCH], groups[HSLAB_BATCH];
    double x[HSLAB_BATCH], w[HSLAB_BATCH], products[4][HSLAB_BATCH];
};

static enum hslab_status plan(struct hslab_tallies *t, const struct hslab_table *table, size_t a,
                              struct hslab_error *err)
{
    const struct hslab_aggregate *aggregate = &t->aggregates->items[a];
    const enum hslab_statistic statistic = aggregate->statistic;
    t->of_aggregate[a] = 1 + HSLAB_INDEX_OF(aggregate->field, t->items + 1, t->count - 1);
    struct hslab_tally *tally = &t->items[t->of_aggregate[a]];
    t->count += t->of_aggregate[a] == t->count;
    if (hslab_table_find_number(table, aggregate->field, &tally->column, err))
        return HSLAB_FAILED;
    if (tally->column.origin.masked)
        tally->words[HSLAB_TALLY_ROWS].pool = t->pool;
    if (statistic >= HSLAB_LEAST)
        tally->words[HSLAB_TALLY_LOW].pool = tally->words[HSLAB_TALLY_HIGH].pool = t->pool;
    else if (statistic == HSLAB_DEVIATION)
        tally->sums[HSLAB_TALLY_FIRST].pool = tally->sums[HSLAB_TALLY_SECOND].pool = t->pool;
    else
        tally->sums[HSLAB_TALLY_SUM].pool = t->pool;
    if (t->weight.name && (statistic == HSLAB_MEAN || statistic == HSLAB_DEVIATION))
        tally->sums[HSLAB_TALLY_WEIGHT].pool = t->pool;
    return HSLAB_OK;
}

enum hslab_status hslab_tallies_start(struct hslab_pool *pool, struct hslab_tallies *tallies,
                                      const struct hslab_table *table,
                                      const struct hslab_aggregates *aggregates,
                                      struct hslab_error *err)
{
    *tallies = (struct hslab_tallies){pool, aggregates, .count = 1};
    if (HSLAB_NEW(pool, tallies->items, aggregates->count + 1, err) ||
        HSLAB_NEW(pool, tallies->of_aggregate, aggregates->count, err) ||
        HSLAB_NEW(pool, tallies->work, 1, err) ||
        (aggregates->weight &&
         hslab_table_find_number(table, aggregates->weight, &tallies->weight, err)))
        return HSLAB_FAILED;
    tallies->work->values.pool = tallies->work->weights.pool = pool;
    tallies->items->words[HSLAB_TALLY_ROWS].pool = pool;
    for (size_t a = 0; a < aggregates->count; a++)
        if (aggregates->items[a].field && plan(tallies, table, a, err))
            return HSLAB_FAILED;
    return hslab_tallies_reserve(tallies, 1, err);
}

static enum hslab_status grow(struct hslab_pool *pool, struct hslab_buffer *words, size_t count,
                              struct hslab_error *err)
{
    const struct hslab_buffer old = *words;
    *words = (struct hslab_buffer){0};
    if (hslab_reserve(pool, words, hslab_saturating_product(count, sizeof(uint64_t)), err))
        return HSLAB_FAILED;
    memset(words->data, 0, words->bytes);
    if (old.data) {
        memcpy(words->data, old.data, old.bytes);
        hslab_pool_release(old.pool);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_tallies_reserve(struct hslab_tallies *tallies, size_t groups,
                                        struct hslab_error *err)
{
    if (groups <= tallies->groups)
        return HSLAB_OK;
    tallies->groups = groups;
    for (struct hslab_tally *t = tallies->items; t < tallies->items + tallies->count; t++) {
        for (size_t i = 0; i < HSLAB_TALLY_WORDS; i++)
            if (t->words[i].pool && grow(tallies->pool, &t->words[i], groups, err))
                return HSLAB_FAILED;
        for (size_t i = 0; i < HSLAB_TALLY_SUMS; i++)
            if (t->sums[i].pool &&
                hslab_sums_reserve(&t->sums[i], groups, (struct hslab_range){0}, err))
                return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static void add_stretch(struct stretches *s, size_t begin, size_t end, bool mixed)
{
    if (begin < end)
        s->items[s->count++] = (struct stretch){begin, end - begin, mixed};
}

static void find_stretches(struct stretches *s, const uint32_t *groups, size_t n)
{
    size_t done = 0;
    s->groups = groups;
    s->count = 0;
    /* A long run covers one of these pairs of places, so most rows are never looked at. */
    for (size_t at = 0; at + LONG_RUN / 2 < n; at += LONG_RUN / 2) {
        size_t begin = at, end = at;
        if (at < done || groups[at] != groups[at + LONG_RUN / 2])
            continue;
        while (begin > done && groups[begin - 1] == groups[at])
            begin--;
        while (end < n && groups[end] == groups[at])
            end++;
        if (end - begin < LONG_RUN)
            continue;
        add_stretch(s, done, begin, true);
        add_stretch(s, begin, done = end, false);
    }
    add_stretch(s, done, n, true);
}

/* A loop with the variable s. */
#define EACH_STRETCH(list) \
    for (const struct stretch *s = (list)->items; s < (list)->items + (list)->count; s++)

static void count_rows(const struct hslab_tally *tally, const struct stretches *list)
{
    uint64_t *rows = hslab_tally_words(tally, HSLAB_TALLY_ROWS);
    EACH_STRETCH(list)
    for (size_t i = 0, step = s->mixed ? 1 : s->n; i < s->n; i += step)
        rows[list->groups[s->begin + i]] += step;
}

static enum hslab_status sum(struct hslab_sums *sums, const struct stretches *list,
                             const double *values, struct hslab_error *err)
{
    EACH_STRETCH(list)
    if (sums->pool &&
        (s->mixed ? hslab_sums_scatter(sums, list->groups + s->begin, values + s->begin, s->n, err)
                  : hslab_sums_add(sums, list->groups[s->begin], values + s->begin, s->n, err)))
        return HSLAB_FAILED;
    return HSLAB_OK;
}

static void cover(const struct hslab_tally *tally, size_t group, uint64_t low, uint64_t high)
{
    uint64_t *lows = hslab_tally_words(tally, HSLAB_TALLY_LOW);
    uint64_t *highs = hslab_tally_words(tally, HSLAB_TALLY_HIGH);
    lows[group] = hslab_max(lows[group], ~low);
    highs[group] = hslab_max(highs[group], high);
}

static void cover_reals(const struct hslab_tally *tally, const struct stretches *list,
                        const double *values, uint64_t *keys)
{
    EACH_STRETCH(list)
    {
        double range[2] = {INFINITY, -INFINITY};
        if (!s->mixed && hslab_kernels->extremes(&range[0], &range[1], values + s->begin, s->n))
            range[1] = NAN;
        const size_t n = s->mixed ? s->n : 2;
        hslab_make_keys(keys, 0, s->mixed ? values + s->begin : range, sizeof *range, n, HSLAB_F64);
        for (size_t i = 0; i < n; i++)
            cover(tally, list->groups[s->begin + (s->mixed ? i : 0)], s->mixed ? keys[i] : keys[0],
                  keys[i] * (s->mixed || i));
    }
}

/* The key of a signed integer is its value plus 2^63. */
static enum hslab_status add_integers(struct hslab_tally *tally, const struct stretches *list,
                                      const uint64_t *keys, bool summed, struct hslab_error *err)
{
    const __int128_t bias = (__int128_t)(tally->column.type.kind == HSLAB_INT) << 63;
    EACH_STRETCH(list)
    for (size_t at = s->begin, n = s->mixed ? 1 : s->n; at < s->begin + s->n; at += n) {
        uint64_t low = UINT64_MAX, high = 0;
        __int128_t total = -bias * n;
        for (size_t i = at; i < at + n; i++) {
            total += keys[i];
            low = hslab_min(low, keys[i]);
            high = hslab_max(high, keys[i]);
        }
        if (tally->words[HSLAB_TALLY_LOW].pool)
            cover(tally, list->groups[at], low, high);
        if (summed &&
            hslab_sums_add_integer(&tally->sums[HSLAB_TALLY_SUM], list->groups[at], total, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static const double *operate(enum hslab_operator operation, double *out, const double *a,
                             const double *b, size_t n)
{
    hslab_kernels->operate(operation, out, (const double *[]){a, b, NULL}, n);
    return out;
}

/* Add terms to the first moment, and their exact products with x to the second. */
static enum hslab_status add_moments(struct hslab_tally *tally, struct hslab_tally_work *work,
                                     const struct stretches *list, const double *terms,
                                     const double *x, size_t n, struct hslab_error *err)
{
    struct hslab_sums *second = &tally->sums[HSLAB_TALLY_SECOND];
    return sum(&tally->sums[HSLAB_TALLY_FIRST], list, terms, err) ||
           sum(second, list, operate(HSLAB_MULTIPLY, work->products[2], terms, x, n), err) ||
           sum(second, list, operate(HSLAB_PRODUCT_ERROR, work->products[2], terms, x, n), err);
}

/* w may be NULL. */
static enum hslab_status add_reals(struct hslab_tally *tally, struct hslab_tally_work *work,
                                   const double *x, const double *w, size_t n,
                                   struct hslab_error *err)
{
    const bool real = tally->column.type.kind == HSLAB_FLOAT;
    const struct stretches *list = &work->all;
    if (tally->column.origin.masked) {
        size_t kept = 0;
        for (size_t i = 0; i < n; kept += isnan(x[i]) ? 0 : 1, i++) {
            work->x[kept] = x[i];
            work->w[kept] = w ? w[i] : 0;
            work->groups[kept] = list->groups[i];
        }
        find_stretches(&work->present, work->groups, n = kept);
        count_rows(tally, list = &work->present);
        x = work->x;
        w = w ? work->w : NULL;
    }
    if (real && tally->words[HSLAB_TALLY_LOW].pool)
        cover_reals(tally, list, x, work->keys);
    const double *terms = w ? operate(HSLAB_MULTIPLY, work->products[0], w, x, n) : x;
    if (((real || w) && sum(&tally->sums[HSLAB_TALLY_SUM], list, terms, err)) ||
        (w && sum(&tally->sums[HSLAB_TALLY_WEIGHT], list, w, err)))
        return HSLAB_FAILED;
    return tally->sums[HSLAB_TALLY_FIRST].pool &&
           (add_moments(tally, work, list, terms, x, n, err) ||
            (w &&
             add_moments(tally, work, list,
                         operate(HSLAB_PRODUCT_ERROR, work->products[1], w, x, n), x, n, err)));
}

static enum hslab_status add_column(struct hslab_tally *tally, struct hslab_tally_work *work,
                                    const struct hslab_scan *scan, const double *w,
                                    struct hslab_error *err)
{
    const struct hslab_type type = tally->column.type;
    if (type.kind != HSLAB_FLOAT) {
        if (hslab_scan_read(scan, &tally->column, false, &work->values, err))
            return HSLAB_FAILED;
        hslab_make_keys(work->keys, 0, work->values.values, type.size, scan->count, type);
        if (add_integers(tally, &work->all, work->keys, !w && tally->sums[HSLAB_TALLY_SUM].pool,
                         err))
            return HSLAB_FAILED;
        if (!w && !tally->sums[HSLAB_TALLY_FIRST].pool)
            return HSLAB_OK;
    }
    return hslab_scan_read(scan, &tally->column, true, &work->values, err) ||
           add_reals(tally, work, work->values.values, w, scan->count, err);
}

enum hslab_status hslab_tallies_add(struct hslab_tallies *tallies, const struct hslab_scan *scan,
                                    const uint32_t *groups, struct hslab_error *err)
{
    struct hslab_tally_work *work = tallies->work;
    if (groups) {
        find_stretches(&work->all, groups, scan->count);
    } else {
        work->all.groups = work->zeros;
        work->all.count = 0;
        add_stretch(&work->all, 0, scan->count, false);
    }
    count_rows(tallies->items, &work->all);
    if (tallies->weight.name && hslab_scan_read(scan, &tallies->weight, true, &work->weights, err))
        return HSLAB_FAILED;
    const double *w = work->weights.values;
    if (w && tallies->weight.origin.masked) {
        for (size_t i = 0; i < scan->count; i++)
            work->products[3][i] = isnan(w[i]) ? 0 : w[i];
        w = work->products[3];
    }
    for (size_t t = 1; t < tallies->count; t++)
        if (add_column(&tallies->items[t], work, scan, w, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}
