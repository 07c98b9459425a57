/*
 * Adding a batch of rows to tallies. The batch is cut into stretches once, and every part of every
 * tally is then updated stretch by stretch. Integers have their extremes and plain sums taken as
 * integers, which keeps those exact beyond 2^53. All else is done in doubles.
 */
#include <math.h>

#include "kernel/kernel.h"
#include "kernel/move.h"
#include "kernel/radix.h"
#include "table/read/stored.h"
#include "table/reduce/tally_work.h"

#define SIGN_BIT ((uint64_t)1 << 63)
#define BITS_BEYOND_DOUBLE 0x7ff /* without these, any integer of 64 bits fits a double */

/* Working memory for one batch. */
struct hslab_tally_work {
    struct hslab_rows values;
    struct hslab_rows weights;
    struct hslab_rows vectors; /* whole, while the tallies of their components follow each other */
    struct hslab_stretches stretches;
    uint32_t group_zero[HSLAB_BATCH];  /* the groups of rows that are all in group 0 */
    uint64_t component[HSLAB_BATCH];   /* one component of those vectors */
    uint64_t keys[HSLAB_BATCH];        /* the sort keys of the values */
    double known_weights[HSLAB_BATCH]; /* the weights, with 0 for those that are missing */

    /* For a column with missing values: the rows that have a value, moved together. */
    struct {
        uint32_t rows[HSLAB_BATCH];
        struct hslab_stretches stretches;
        uint32_t groups[HSLAB_BATCH];
        double weights[HSLAB_BATCH];
    } present;

    double reals[HSLAB_BATCH]; /* floats that are present, or integers as doubles */
    double remainders[HSLAB_BATCH];
    struct hslab_products products;
};

static void count_rows(const struct hslab_tally *tally, const struct hslab_stretches *stretches)
{
    uint64_t *rows = hslab_tally_words(tally, HSLAB_TALLY_ROWS);
    for (size_t s = 0; s < stretches->count; s++) {
        const struct hslab_group_stretch stretch = stretches->items[s];
        const uint32_t *groups = stretches->groups + stretch.begin;
        if (!stretch.mixed) {
            rows[groups[0]] += stretch.n;
            continue;
        }
        for (size_t i = 0; i < stretch.n; i++)
            rows[groups[i]]++;
    }
}

/* Widen a group's extremes to include two sort keys. */
static void widen_extremes(const struct hslab_tally *tally, size_t group, uint64_t low,
                           uint64_t high)
{
    uint64_t *inverted_lows = hslab_tally_words(tally, HSLAB_TALLY_LOW);
    uint64_t *highs = hslab_tally_words(tally, HSLAB_TALLY_HIGH);
    inverted_lows[group] = hslab_max(inverted_lows[group], ~low);
    highs[group] = hslab_max(highs[group], high);
}

/* NaN has the highest key of all, so a group that has one keeps it as its high extreme. */
static void add_real_extremes(const struct hslab_tally *tally, const struct hslab_reals *reals,
                              uint64_t *keys)
{
    const struct hslab_stretches *stretches = reals->stretches;
    for (size_t s = 0; s < stretches->count; s++) {
        const struct hslab_group_stretch stretch = stretches->items[s];
        const uint32_t *groups = stretches->groups + stretch.begin;
        const double *values = reals->values + stretch.begin;
        if (stretch.mixed) {
            hslab_make_keys(keys, 0, values, sizeof *values, stretch.n, HSLAB_F64);
            for (size_t i = 0; i < stretch.n; i++)
                widen_extremes(tally, groups[i], keys[i], keys[i]);
        } else {
            double range[2] = {INFINITY, -INFINITY};
            const bool any_nan = hslab_kernels->extremes(&range[0], &range[1], values, stretch.n);
            if (any_nan)
                range[1] = NAN;
            hslab_make_keys(keys, 0, range, sizeof *range, 2, HSLAB_F64);
            widen_extremes(tally, groups[0], keys[0], keys[1]);
        }
    }
}

/* Add n integers of one group, given as sort keys, to its extremes and its sum. */
static inline enum hslab_status add_integer_run(struct hslab_tally *tally, size_t group,
                                                const uint64_t *keys, size_t n,
                                                struct hslab_error *err)
{
    __int128_t total = 0;
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (size_t i = 0; i < n; i++) {
        total += keys[i];
        low = hslab_min(low, keys[i]);
        high = hslab_max(high, keys[i]);
    }
    if (tally->has_words[HSLAB_TALLY_LOW])
        widen_extremes(tally, group, low, high);
    if (!tally->has_sums[HSLAB_TALLY_SUM])
        return HSLAB_OK;

    /* The key of a signed integer is its value plus 2^63. */
    if (tally->column.type.kind == HSLAB_INT)
        total -= (__int128_t)n << 63;
    return hslab_sums_add_integer(&tally->sums[HSLAB_TALLY_SUM], group, total, err);
}

static enum hslab_status add_integer_keys(struct hslab_tally *tally,
                                          const struct hslab_stretches *stretches,
                                          const uint64_t *all_keys, struct hslab_error *err)
{
    for (size_t s = 0; s < stretches->count; s++) {
        const struct hslab_group_stretch stretch = stretches->items[s];
        const uint32_t *groups = stretches->groups + stretch.begin;
        const uint64_t *keys = all_keys + stretch.begin;
        if (!stretch.mixed) {
            if (add_integer_run(tally, groups[0], keys, stretch.n, err))
                return HSLAB_FAILED;
            continue;
        }
        for (size_t i = 0; i < stretch.n; i++) {
            if (add_integer_run(tally, groups[i], keys + i, 1, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* Narrow a batch's groups and weights to the first n rows that work->present.rows lists. */
static void keep_present(struct hslab_tally_work *work, struct hslab_reals *reals, size_t n)
{
    const uint32_t *rows = work->present.rows;
    hslab_gather(work->present.groups, reals->stretches->groups, rows, n, sizeof(uint32_t));
    hslab_stretches_find(&work->present.stretches, work->present.groups, n);
    reals->stretches = &work->present.stretches;
    reals->n = n;
    if (reals->weights) {
        hslab_gather(work->present.weights, reals->weights, rows, n, sizeof(double));
        reals->weights = work->present.weights;
    }
}

/* The next two list every row, to avoid a branch. The next row overwrites a missing one. */

static void drop_missing_floats(struct hslab_tally_work *work, struct hslab_reals *reals)
{
    size_t n = 0;
    for (size_t i = 0; i < reals->n; i++) {
        work->present.rows[n] = (uint32_t)i;
        work->reals[n] = reals->values[i];
        n += isnan(reals->values[i]) ? 0 : 1;
    }
    if (n == reals->n)
        return;
    reals->values = work->reals;
    keep_present(work, reals, n);
}

/* The keys that are left are moved together in work->keys. */
static void drop_missing_integers(struct hslab_tally_work *work, const struct hslab_column *column,
                                  struct hslab_reals *reals)
{
    uint64_t missing;
    hslab_make_keys(&missing, 0, &column->meaning.missing_integer, 0, 1, column->type);
    size_t n = 0;
    for (size_t i = 0; i < reals->n; i++) {
        const uint64_t key = work->keys[i];
        work->present.rows[n] = (uint32_t)i;
        work->keys[n] = key;
        n += key == missing ? 0 : 1;
    }
    if (n < reals->n)
        keep_present(work, reals, n);
}

static double integer_to_double(uint64_t bits, bool is_signed)
{
    return is_signed ? (double)(int64_t)bits : (double)bits;
}

/* Give reals the integers whose keys are in work->keys, without rounding any. */
static void split_integers(struct hslab_tally_work *work, bool is_signed, struct hslab_reals *reals)
{
    const uint64_t flip = is_signed ? SIGN_BIT : 0;
    reals->values = work->reals;
    for (size_t i = 0; i < reals->n; i++) {
        const uint64_t bits = work->keys[i] ^ flip;
        work->reals[i] = integer_to_double(bits, is_signed);
        work->remainders[i] = 0;
        if (fabs(work->reals[i]) < 0x1p53)
            continue;
        const uint64_t remainder = bits & BITS_BEYOND_DOUBLE;
        work->reals[i] = integer_to_double(bits - remainder, is_signed);
        work->remainders[i] = (double)remainder;
        reals->remainders = work->remainders;
    }
}

static bool has_moments(const struct hslab_tally *tally)
{
    return tally->has_sums[HSLAB_TALLY_WEIGHT] || tally->has_sums[HSLAB_TALLY_SECOND];
}

/* The next two add the values in work->values. reals has the batch's groups and weights. */

static enum hslab_status add_integers(struct hslab_tally *tally, struct hslab_tally_work *work,
                                      struct hslab_reals *reals, struct hslab_error *err)
{
    const struct hslab_type type = tally->column.type;
    hslab_make_keys(work->keys, 0, work->values.values, type.size, reals->n, type);
    if (tally->column.meaning.has_missing)
        drop_missing_integers(work, &tally->column, reals);
    if (has_moments(tally))
        split_integers(work, type.kind == HSLAB_INT, reals);
    return add_integer_keys(tally, reals->stretches, work->keys, err);
}

static enum hslab_status add_floats(struct hslab_tally *tally, struct hslab_tally_work *work,
                                    struct hslab_reals *reals, struct hslab_error *err)
{
    reals->values = work->values.values;
    if (tally->column.meaning.has_missing)
        drop_missing_floats(work, reals);
    if (tally->has_words[HSLAB_TALLY_LOW])
        add_real_extremes(tally, reals, work->keys);
    if (!tally->has_sums[HSLAB_TALLY_SUM])
        return HSLAB_OK;
    return hslab_add_terms(&tally->sums[HSLAB_TALLY_SUM], reals->stretches, reals->values, err);
}

static bool is_same_vector(const struct hslab_column *a, const struct hslab_column *b)
{
    return a->stored_components > 0 && b->stored_components > 0 && a->index == b->index;
}

/* Put the values of tally t in work->values: floats as doubles, and integers as they are. */
static enum hslab_status read_values(const struct hslab_tallies *tallies, size_t t,
                                     const struct hslab_scan *scan, struct hslab_error *err)
{
    struct hslab_tally_work *work = tallies->work;
    const struct hslab_column *column = &tallies->items[t].column;
    const bool is_float = column->type.kind == HSLAB_FLOAT;
    const bool is_read = is_same_vector(column, &tallies->items[t - 1].column);
    const bool is_shared =
        t + 1 < tallies->count && is_same_vector(column, &tallies->items[t + 1].column);
    if (!is_read && !is_shared)
        return hslab_scan_read(scan, column, is_float, &work->values, err);

    struct hslab_column vector = *column;
    vector.components = column->stored_components;
    vector.stored_components = 0;
    if (!is_read && hslab_scan_read(scan, &vector, false, &work->vectors, err))
        return HSLAB_FAILED;

    const size_t size = column->type.size;
    const char *components = (const char *)work->vectors.values + column->component * size;
    hslab_copy_strided(work->component, size, components, hslab_column_bytes(&vector), scan->count,
                       size);
    work->values.values = work->component;
    return is_float ? hslab_rows_to_doubles(&work->values, column, scan->count, err) : HSLAB_OK;
}

/* Add the values in work->values. weights may be NULL. */
static enum hslab_status add_column(struct hslab_tally *tally, struct hslab_tally_work *work,
                                    const struct hslab_scan *scan, const double *weights,
                                    struct hslab_error *err)
{
    const bool is_float = tally->column.type.kind == HSLAB_FLOAT;
    struct hslab_reals reals = {
        .stretches = &work->stretches,
        .weights = tally->has_sums[HSLAB_TALLY_WEIGHT] ? weights : NULL,
        .n = scan->count,
    };
    const enum hslab_status status =
        is_float ? add_floats(tally, work, &reals, err) : add_integers(tally, work, &reals, err);
    if (status)
        return HSLAB_FAILED;

    if (tally->column.meaning.has_missing)
        count_rows(tally, reals.stretches);
    if (!has_moments(tally))
        return HSLAB_OK;
    return hslab_tally_add_moments(tally, &work->products, &reals, err);
}

/* A row whose weight is missing has a weight of 0. */
static enum hslab_status read_weights(const struct hslab_tallies *tallies,
                                      const struct hslab_scan *scan, const double **weights,
                                      struct hslab_error *err)
{
    struct hslab_tally_work *work = tallies->work;
    if (hslab_scan_read(scan, &tallies->weight, true, &work->weights, err))
        return HSLAB_FAILED;
    const double *stored = work->weights.values;
    *weights = stored;
    if (stored && tallies->weight.meaning.has_missing) {
        for (size_t i = 0; i < scan->count; i++)
            work->known_weights[i] = isnan(stored[i]) ? 0 : stored[i];
        *weights = work->known_weights;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_tallies_add(struct hslab_tallies *tallies, const struct hslab_scan *scan,
                                    const uint32_t *groups, struct hslab_error *err)
{
    if (!tallies->work) {
        if (HSLAB_NEW(tallies->pool, tallies->work, 1, err))
            return HSLAB_FAILED;
        tallies->work->values.pool = tallies->pool;
        tallies->work->weights.pool = tallies->pool;
        tallies->work->vectors.pool = tallies->pool;
    }
    struct hslab_tally_work *work = tallies->work;
    if (groups)
        hslab_stretches_find(&work->stretches, groups, scan->count);
    else
        hslab_stretches_single(&work->stretches, work->group_zero, scan->count);
    count_rows(&tallies->items[0], &work->stretches);
    if (scan->count == 0)
        return HSLAB_OK;

    const double *weights = NULL;
    if (tallies->weight.name && read_weights(tallies, scan, &weights, err))
        return HSLAB_FAILED;
    for (size_t t = 1; t < tallies->count; t++) {
        if (read_values(tallies, t, scan, err) ||
            add_column(&tallies->items[t], work, scan, weights, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
