/*
 * Adding a batch of rows to tallies. The batch is cut into stretches once, and every part of every
 * tally is then updated stretch by stretch. Integers have their extremes and unweighted sums taken
 * as integers, which keeps those exact beyond 2^53. All else is done in doubles.
 */
#include <math.h>

#include "kernel/kernel.h"
#include "kernel/radix.h"
#include "table/reduce/stretches.h"
#include "table/reduce/tally.h"

/* Working memory for one batch. */
struct hslab_tally_work {
    struct hslab_rows values;
    struct hslab_rows weights;
    struct hslab_stretches stretches;
    uint32_t group_zero[HSLAB_BATCH];  /* the groups of rows that are all in group 0 */
    uint64_t keys[HSLAB_BATCH];        /* the sort keys of the values */
    double known_weights[HSLAB_BATCH]; /* the weights, with 0 for those that are missing */

    /* For a column with missing values: the rows that have a value, moved together. */
    struct {
        struct hslab_stretches stretches;
        uint32_t groups[HSLAB_BATCH];
        double values[HSLAB_BATCH];
        double weights[HSLAB_BATCH];
    } present;

    double weighted[HSLAB_BATCH];       /* weights times values, rounded */
    double weighted_error[HSLAB_BATCH]; /* what that rounding lost */
    double squares[HSLAB_BATCH];        /* terms of the second moment */
};

/* The values of one column in a batch, as doubles. */
struct reals {
    const struct hslab_stretches *stretches;
    const double *values;
    const double *weights; /* or NULL */
    size_t n;
};

static void count_rows(const struct hslab_tally *tally, const struct hslab_stretches *stretches)
{
    uint64_t *rows = hslab_tally_words(tally, HSLAB_TALLY_ROWS);
    for (size_t s = 0; s < stretches->count; s++) {
        const struct hslab_stretch stretch = stretches->items[s];
        const uint32_t *groups = stretches->groups + stretch.begin;
        if (!stretch.mixed) {
            rows[groups[0]] += stretch.n;
            continue;
        }
        for (size_t i = 0; i < stretch.n; i++)
            rows[groups[i]]++;
    }
}

/* Add a term for each row to one of a tally's sums, if the tally keeps that sum. */
static enum hslab_status add_to_sum(struct hslab_tally *tally, size_t part,
                                    const struct hslab_stretches *stretches, const double *terms,
                                    struct hslab_error *err)
{
    if (!tally->has_sums[part])
        return HSLAB_OK;
    struct hslab_sums *sums = &tally->sums[part];
    for (size_t s = 0; s < stretches->count; s++) {
        const struct hslab_stretch stretch = stretches->items[s];
        const uint32_t *groups = stretches->groups + stretch.begin;
        enum hslab_status status;
        if (stretch.mixed)
            status = hslab_sums_scatter(sums, groups, terms + stretch.begin, stretch.n, err);
        else
            status = hslab_sums_add(sums, groups[0], terms + stretch.begin, stretch.n, err);
        if (status)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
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
static void add_real_extremes(const struct hslab_tally *tally, const struct reals *reals,
                              uint64_t *keys)
{
    const struct hslab_stretches *stretches = reals->stretches;
    for (size_t s = 0; s < stretches->count; s++) {
        const struct hslab_stretch stretch = stretches->items[s];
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

/* Add n integers of one group, given as sort keys, to its extremes and, if summed, to its sum. */
static inline enum hslab_status add_integer_run(struct hslab_tally *tally, size_t group,
                                                const uint64_t *keys, size_t n, bool summed,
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
    if (!summed)
        return HSLAB_OK;

    /* The key of a signed integer is its value plus 2^63. */
    if (tally->column.type.kind == HSLAB_INT)
        total -= (__int128_t)n << 63;
    return hslab_sums_add_integer(&tally->sums[HSLAB_TALLY_SUM], group, total, err);
}

static enum hslab_status add_integers(struct hslab_tally *tally, struct hslab_tally_work *work,
                                      const struct hslab_scan *scan, bool summed,
                                      struct hslab_error *err)
{
    const struct hslab_type type = tally->column.type;
    if (hslab_scan_read(scan, &tally->column, false, &work->values, err))
        return HSLAB_FAILED;
    hslab_make_keys(work->keys, 0, work->values.values, type.size, scan->count, type);

    for (size_t s = 0; s < work->stretches.count; s++) {
        const struct hslab_stretch stretch = work->stretches.items[s];
        const uint32_t *groups = work->stretches.groups + stretch.begin;
        const uint64_t *keys = work->keys + stretch.begin;
        if (!stretch.mixed) {
            if (add_integer_run(tally, groups[0], keys, stretch.n, summed, err))
                return HSLAB_FAILED;
            continue;
        }
        for (size_t i = 0; i < stretch.n; i++) {
            if (add_integer_run(tally, groups[i], keys + i, 1, summed, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* Leave out the rows whose value is missing, which reads as NaN. */
static struct reals drop_missing(struct hslab_tally_work *work, struct reals all)
{
    const uint32_t *groups = all.stretches->groups;
    size_t kept = 0;
    for (size_t i = 0; i < all.n; i++) {
        /* Every row is copied, to avoid a branch. The next row overwrites a missing one. */
        work->present.values[kept] = all.values[i];
        work->present.weights[kept] = all.weights ? all.weights[i] : 0;
        work->present.groups[kept] = groups[i];
        kept += isnan(all.values[i]) ? 0 : 1;
    }
    hslab_stretches_find(&work->present.stretches, work->present.groups, kept);
    return (struct reals){
        .stretches = &work->present.stretches,
        .values = work->present.values,
        .weights = all.weights ? work->present.weights : NULL,
        .n = kept,
    };
}

/* Apply an operation to each of n pairs. */
static void operate(enum hslab_operator operation, double *out, const double *a, const double *b,
                    size_t n)
{
    const double *operands[] = {a, b, NULL};
    hslab_kernels->operate(operation, out, operands, n);
}

/*
 * Add terms to the first moment, and their products with the values to the second. A product is
 * added exactly, as its rounded value and the error of that rounding.
 */
static enum hslab_status add_moments(struct hslab_tally *tally, struct hslab_tally_work *work,
                                     const struct reals *reals, const double *terms,
                                     struct hslab_error *err)
{
    if (add_to_sum(tally, HSLAB_TALLY_FIRST, reals->stretches, terms, err))
        return HSLAB_FAILED;
    operate(HSLAB_MULTIPLY, work->squares, terms, reals->values, reals->n);
    if (add_to_sum(tally, HSLAB_TALLY_SECOND, reals->stretches, work->squares, err))
        return HSLAB_FAILED;
    operate(HSLAB_PRODUCT_ERROR, work->squares, terms, reals->values, reals->n);
    return add_to_sum(tally, HSLAB_TALLY_SECOND, reals->stretches, work->squares, err);
}

static enum hslab_status add_weighted(struct hslab_tally *tally, struct hslab_tally_work *work,
                                      const struct reals *reals, struct hslab_error *err)
{
    operate(HSLAB_MULTIPLY, work->weighted, reals->weights, reals->values, reals->n);
    if (add_to_sum(tally, HSLAB_TALLY_SUM, reals->stretches, work->weighted, err) ||
        add_to_sum(tally, HSLAB_TALLY_WEIGHT, reals->stretches, reals->weights, err))
        return HSLAB_FAILED;
    if (!tally->has_sums[HSLAB_TALLY_FIRST])
        return HSLAB_OK;

    /* The moments need the exact products, so they also get what the rounding lost. */
    if (add_moments(tally, work, reals, work->weighted, err))
        return HSLAB_FAILED;
    operate(HSLAB_PRODUCT_ERROR, work->weighted_error, reals->weights, reals->values, reals->n);
    return add_moments(tally, work, reals, work->weighted_error, err);
}

/* Add a column as doubles. For integers, this adds only what add_integers() could not. */
static enum hslab_status add_reals(struct hslab_tally *tally, struct hslab_tally_work *work,
                                   const struct hslab_scan *scan, const double *weights,
                                   struct hslab_error *err)
{
    if (hslab_scan_read(scan, &tally->column, true, &work->values, err))
        return HSLAB_FAILED;
    struct reals reals = {
        .stretches = &work->stretches,
        .values = work->values.values,
        .weights = weights,
        .n = scan->count,
    };
    if (tally->column.meaning.has_missing) {
        reals = drop_missing(work, reals);
        count_rows(tally, reals.stretches);
    }

    const bool is_float = tally->column.type.kind == HSLAB_FLOAT;
    if (is_float && tally->has_words[HSLAB_TALLY_LOW])
        add_real_extremes(tally, &reals, work->keys);
    if (weights)
        return add_weighted(tally, work, &reals, err);
    if (is_float && add_to_sum(tally, HSLAB_TALLY_SUM, reals.stretches, reals.values, err))
        return HSLAB_FAILED;
    if (!tally->has_sums[HSLAB_TALLY_FIRST])
        return HSLAB_OK;
    return add_moments(tally, work, &reals, reals.values, err);
}

/* weights may be NULL. */
static enum hslab_status add_column(struct hslab_tally *tally, struct hslab_tally_work *work,
                                    const struct hslab_scan *scan, const double *weights,
                                    struct hslab_error *err)
{
    if (tally->column.type.kind != HSLAB_FLOAT) {
        const bool summed = !weights && tally->has_sums[HSLAB_TALLY_SUM];
        if (add_integers(tally, work, scan, summed, err))
            return HSLAB_FAILED;
        if (!weights && !tally->has_sums[HSLAB_TALLY_FIRST])
            return HSLAB_OK; /* nothing needs the values as doubles */
    }
    return add_reals(tally, work, scan, weights, err);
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
    }
    struct hslab_tally_work *work = tallies->work;
    if (groups)
        hslab_stretches_find(&work->stretches, groups, scan->count);
    else
        hslab_stretches_single(&work->stretches, work->group_zero, scan->count);
    count_rows(&tallies->items[0], &work->stretches);

    const double *weights = NULL;
    if (tallies->weight.name && read_weights(tallies, scan, &weights, err))
        return HSLAB_FAILED;
    for (size_t t = 1; t < tallies->count; t++) {
        if (add_column(&tallies->items[t], work, scan, weights, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
