#include "array/fold.h"

#include <math.h>

#include "par/threads.h"

#define BATCH 512          /* values that are worked on together, in a core's first cache */
#define STEPS_AT_ONCE 8    /* few enough that the processor sees where each one's values go on */
#define TASK_VALUES 131072 /* about as many as a thread takes at a time */

typedef float four_floats __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t four_counts __attribute__((vector_size(16)));
typedef double four_doubles __attribute__((vector_size(32), aligned(8), may_alias));
typedef double pair __attribute__((vector_size(16), aligned(8), may_alias));
typedef int64_t pair_of_masks __attribute__((vector_size(16)));

/* A unit is up to BATCH results that lie side by side. A task is some units. */
struct work {
    const struct hslab_fold *fold;
    const struct hslab_axis_stretch *stretch;
    size_t units_per_row, unit_count, units_per_task;
};

/* Values in memory: n from the one numbered first. */
struct batch {
    size_t first, n;
    size_t step;   /* along the axis, of the first */
    size_t result; /* of the first */
    bool along;    /* they are steps of one result, and not one step of n results */
};

static void load(double *out, const struct hslab_column *column, const void *values,
                 const struct batch *batch)
{
    const char *first = (const char *)values + batch->first * column->type.size;
    hslab_load_doubles(out, &column->meaning, column->type, first, batch->n);
}

/* Add a step of values with no weight, two results at a time. Returns how many it has done. */
static size_t add_unweighted(double *totals, double *counts, const double *values, size_t n)
{
    const pair one = {1, 1};
    for (size_t i = 0; i + 2 <= n; i += 2) {
        const pair value = *(const pair *)&values[i];
        const pair_of_masks present = value >= -INFINITY;
        *(pair *)&totals[i] += (pair)((pair_of_masks)value & present);
        *(pair *)&counts[i] += (pair)((pair_of_masks)one & present);
    }
    return n - n % 2;
}

static void add_batch(const struct work *work, const struct batch *batch)
{
    const struct hslab_fold *fold = work->fold;
    const struct hslab_axis_stretch *stretch = work->stretch;
    double *totals = fold->totals + batch->result;
    double *sums_of_weights = fold->weights + batch->result;
    double values[BATCH];
    double weights[BATCH];
    load(values, fold->field, stretch->values, batch);
    if (fold->weight)
        load(weights, fold->weight, stretch->weights, batch);

    size_t i = 0;
    if (!fold->weight && !stretch->widths && !batch->along)
        i = add_unweighted(totals, sums_of_weights, values, batch->n);
    for (; i < batch->n; i++) {
        double weight = fold->weight ? weights[i] : 1;
        if (stretch->widths)
            weight *= stretch->widths[batch->along ? batch->step + i : batch->step];
        if (isnan(values[i]) || isnan(weight) || weight == 0)
            continue;
        const size_t result = batch->along ? 0 : i;
        totals[result] += values[i] * weight;
        sums_of_weights[result] += weight;
    }
}

static void compare_floats(const struct work *work, const struct batch *batch)
{
    const struct hslab_fold *fold = work->fold;
    double values[BATCH];
    load(values, fold->field, work->stretch->values, batch);
    for (size_t i = 0; i < batch->n; i++) {
        const size_t result = batch->result + (batch->along ? 0 : i);
        const double best = fold->totals[result];
        const bool is_better = fold->kind == HSLAB_REDUCE_MIN ? values[i] < best : values[i] > best;
        if (is_better || (fold->weights[result] == 0 && !isnan(values[i]))) {
            fold->totals[result] = values[i];
            fold->weights[result] = 1;
        }
    }
}

static void compare_integers(const struct work *work, const struct batch *batch)
{
    const struct hslab_fold *fold = work->fold;
    const struct hslab_column *field = fold->field;

    /* Flipping these bits gives unsigned numbers of which the least is the best. */
    uint64_t flips = field->type.kind == HSLAB_INT ? (uint64_t)1 << 63 : 0;
    if (fold->kind == HSLAB_REDUCE_MAX)
        flips = ~flips;

    const char *values = (const char *)work->stretch->values + batch->first * field->type.size;
    for (size_t i = 0; i < batch->n; i++) {
        const uint64_t value = hslab_load_integer(field->type, values + i * field->type.size);
        if (field->meaning.has_missing && value == field->meaning.missing_integer)
            continue;
        const size_t result = batch->result + (batch->along ? 0 : i);
        uint64_t best;
        memcpy(&best, &fold->totals[result], sizeof best);
        if (fold->weights[result] == 0 || (value ^ flips) < (best ^ flips)) {
            memcpy(&fold->totals[result], &value, sizeof value);
            fold->weights[result] = 1;
        }
    }
}

static bool finds_extremes(const struct hslab_fold *fold)
{
    return fold->kind == HSLAB_REDUCE_MIN || fold->kind == HSLAB_REDUCE_MAX;
}

static void fold_batch(const struct work *work, const struct batch *batch)
{
    if (!finds_extremes(work->fold))
        add_batch(work, batch);
    else if (hslab_is_integer(work->fold->field->type))
        compare_integers(work, batch);
    else
        compare_floats(work, batch);
}

/*
 * The usual case: add some steps of float32 with no weight, whose values start inner apart, to n
 * results. n is a multiple of 4. The bits are those that add_batch() gives.
 */
static void add_floats(double *totals, double *counts, const float *values, size_t n, size_t steps,
                       size_t inner)
{
    for (size_t i = 0; i < n; i += 4) {
        pair low = *(pair *)&totals[i];
        pair high = *(pair *)&totals[i + 2];
        four_counts count = {0};
        for (size_t step = 0; step < steps; step++) {
            const four_floats value = *(const four_floats *)&values[step * inner + i];
            const four_counts present = value >= -INFINITY; /* -1 or 0 */
            const four_floats term = (four_floats)((four_counts)value & present);
            const four_doubles wide = __builtin_convertvector(term, four_doubles);
            low += (pair){wide[0], wide[1]};
            high += (pair){wide[2], wide[3]};
            count -= present;
        }
        *(pair *)&totals[i] = low;
        *(pair *)&totals[i + 2] = high;
        *(four_doubles *)&counts[i] += __builtin_convertvector(count, four_doubles);
    }
}

static bool adds_plain_floats(const struct work *work)
{
    const struct hslab_fold *fold = work->fold;
    return fold->kind == HSLAB_REDUCE_MEAN && !fold->weight &&
           hslab_same_type(fold->field->type, HSLAB_F32);
}

static void fold_unit(const struct work *work, size_t unit)
{
    const size_t inner = work->fold->inner;
    const size_t depth = work->stretch->depth;
    const size_t row = unit / work->units_per_row;
    const size_t column = unit % work->units_per_row * BATCH;

    struct batch batch = {.result = row * inner + column, .along = inner == 1};
    while (batch.step < depth) {
        batch.first = (row * depth + batch.step) * inner + column;
        batch.n = hslab_min(batch.along ? depth - batch.step : inner - column, BATCH);
        if (batch.along || batch.n % 4 != 0 || !adds_plain_floats(work)) {
            fold_batch(work, &batch);
            batch.step += batch.along ? batch.n : 1;
            continue;
        }
        const size_t steps = hslab_min(depth - batch.step, STEPS_AT_ONCE);
        add_floats(work->fold->totals + batch.result, work->fold->weights + batch.result,
                   (const float *)work->stretch->values + batch.first, batch.n, steps, inner);
        batch.step += steps;
    }
}

static enum hslab_status fold_units(void *context, size_t task, size_t thread,
                                    struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct work *work = context;
    const size_t end = hslab_min((task + 1) * work->units_per_task, work->unit_count);
    for (size_t unit = task * work->units_per_task; unit < end; unit++)
        fold_unit(work, unit);
    return HSLAB_OK;
}

enum hslab_status hslab_fold_stretch(const struct hslab_fold *fold,
                                     const struct hslab_axis_stretch *stretch, size_t threads,
                                     struct hslab_error *err)
{
    struct work work = {.fold = fold, .stretch = stretch};
    work.units_per_row = hslab_ceil_div(fold->inner, BATCH);
    work.unit_count = fold->outer * work.units_per_row;
    work.units_per_task =
        hslab_ceil_div(TASK_VALUES, hslab_min(fold->inner, BATCH) * stretch->depth);
    const size_t tasks = hslab_ceil_div(work.unit_count, work.units_per_task);
    return hslab_parallel_for(threads, tasks, fold_units, &work, err);
}

void hslab_fold_finish(const struct hslab_fold *fold, bool divides,
                       const struct hslab_column *field, void *out)
{
    const size_t size = field->type.size;
    for (size_t i = 0; i < fold->outer * fold->inner; i++) {
        char *value = (char *)out + i * size;
        const double total = divides ? fold->totals[i] / fold->weights[i] : fold->totals[i];
        if (fold->weights[i] == 0 && (divides || finds_extremes(fold)))
            hslab_store_missing(&field->meaning, field->type, value);
        else if (field->type.kind == HSLAB_FLOAT && size == sizeof(float))
            *(float *)value = (float)total;
        else
            memcpy(value, divides ? &total : &fold->totals[i], size); /* low bytes come first */
    }
}
