#include "table/ordered/group_quantiles.h"

#include <math.h>

#include "par/collective.h"
#include "pipe/paged.h"
#include "table/binning/order.h"
#include "table/ordered/quantile.h"
#include "table/read/picked.h"
#include "table/sort/keys.h"
#include "table/sort/sort.h"
#include "table/store.h"

/* The groups, a sorted field and the quantiles may each take one part in this many of the memory.
 */
#define STORED_SHARE 8

#define PLACES 3 /* that are read for a quantile: below, above, and the last, which may be NaN */
#define GROUPS_AT_ONCE (HSLAB_BATCH / PLACES)

struct quantiles {
    const struct hslab_world *world;
    const struct hslab_grouping_plan *plan;
    struct hslab_table *groups;
    struct hslab_range mine; /* of the groups */
    size_t rows_before;      /* that the groups before those have */
    size_t *column_of;       /* for each aggregate: its column among those of the groups */
    double **held;           /* for each column of quantiles: this rank's rows. NULL for others */
};

/* The result's read(). */
static enum hslab_status read_result(struct hslab_table *table, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    const struct quantiles *quantiles = table->reader;
    const double *held = quantiles->held[index];
    if (!held)
        return quantiles->groups->read(quantiles->groups, index, first, n, buffer, values, err);
    *values = held + (first - quantiles->mine.begin) * table->columns[index].components;
    return HSLAB_OK;
}

/* Read the numbers of rows that some groups have. */
static enum hslab_status read_counts(const struct quantiles *quantiles, size_t first, size_t n,
                                     struct hslab_rows *rows, struct hslab_error *err)
{
    struct hslab_table *groups = quantiles->groups;
    const struct hslab_column *counts = &groups->columns[groups->column_count - 1];
    return hslab_table_read(groups, counts, first, n, rows, err);
}

/* Add the rows of this rank's groups to *total, and copy the numbers of values that they have. */
static enum hslab_status copy_counts(const struct quantiles *quantiles, size_t *total,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    struct hslab_table *groups = quantiles->groups;
    const struct hslab_range mine = quantiles->mine;
    const size_t step = hslab_batch_rows(hslab_row_bytes(groups->columns, groups->column_count));
    for (size_t first = mine.begin; first < mine.end; first += step) {
        const size_t n = hslab_min(mine.end - first, step);
        if (read_counts(quantiles, first, n, &rows, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < n; i++)
            *total += ((const size_t *)rows.values)[i];

        for (size_t c = 0; c < groups->column_count; c++) {
            const struct hslab_column *column = &groups->columns[c];
            if (!quantiles->held[c])
                continue;
            if (hslab_table_read(groups, column, first, n, &rows, err))
                return HSLAB_FAILED;
            memcpy(quantiles->held[c] + (first - mine.begin) * column->components, rows.values,
                   n * hslab_column_bytes(column));
        }
    }
    return HSLAB_OK;
}

/* Find each aggregate's column, and make room for those of quantiles. */
static enum hslab_status make_room(struct hslab_pool *pool, struct quantiles *quantiles,
                                   size_t memory, struct hslab_error *err)
{
    const struct hslab_aggregates *aggregates = &quantiles->plan->aggregates;
    const struct hslab_table *groups = quantiles->groups;
    if (HSLAB_NEW(pool, quantiles->column_of, aggregates->count, err) ||
        HSLAB_NEW(pool, quantiles->held, groups->column_count, err))
        return HSLAB_FAILED;

    /* The aggregates have the last columns, and the components of a vector share one. */
    size_t c = groups->column_count;
    for (size_t a = aggregates->count; a-- > 0;) {
        quantiles->column_of[a] = c - 1;
        if (aggregates->items[a].component > 0)
            continue;
        c--;
        if (!hslab_is_quantile(aggregates->items[a].statistic))
            continue;
        const size_t rows = quantiles->mine.end - quantiles->mine.begin;
        const size_t bytes = (rows + 1) * hslab_column_bytes(&groups->columns[c]);
        quantiles->held[c] = hslab_alloc_paged(pool, bytes, memory / groups->column_count, err);
        if (!quantiles->held[c])
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Some consecutive groups, and the field that is sorted for them. */
struct batch {
    struct hslab_table *sorted;
    size_t first, n;
    size_t starts[GROUPS_AT_ONCE + 1]; /* of each group's rows in the sorted field; then the end */
    struct hslab_rows rows;
};

/* Replace the numbers of values that an aggregate has in a batch of groups by its quantiles. */
static enum hslab_status work_out_batch(const struct quantiles *quantiles, size_t a,
                                        struct batch *batch, struct hslab_error *err)
{
    const struct hslab_aggregate *aggregate = &quantiles->plan->aggregates.items[a];
    const size_t c = quantiles->column_of[a];
    const size_t stride = quantiles->groups->columns[c].components;
    const size_t groups_before = batch->first - quantiles->mine.begin;
    double *results = quantiles->held[c] + groups_before * stride + aggregate->component;

    size_t picks[PLACES * GROUPS_AT_ONCE];
    double fractions[GROUPS_AT_ONCE] = {0};
    for (size_t g = 0; g < batch->n; g++) {
        const size_t count = (size_t)results[g * stride];
        size_t *own = picks + PLACES * g;
        own[0] = own[1] = own[2] = HSLAB_NO_ROW;
        if (count == 0)
            continue;
        const struct hslab_quantile_place place = hslab_quantile_place(aggregate, count);
        own[0] = batch->starts[g] + place.below;
        own[1] = batch->starts[g] + place.above;
        own[2] = batch->starts[g] + count - 1;
        fractions[g] = place.fraction;
    }

    const struct hslab_column *column = &batch->sorted->columns[0];
    uint64_t values[PLACES * GROUPS_AT_ONCE];
    if (hslab_table_read_picked(batch->sorted, column, picks, PLACES * batch->n, values,
                                &batch->rows, err))
        return HSLAB_FAILED;

    const struct hslab_type type = column->type;
    for (size_t g = 0; g < batch->n; g++) {
        const char *own = (const char *)values + PLACES * g * type.size;
        results[g * stride] = NAN;
        if (picks[PLACES * g] == HSLAB_NO_ROW ||
            isnan(hslab_load_number(type, own + 2 * type.size)))
            continue;
        results[g * stride] =
            hslab_quantile_value(aggregate, hslab_load_number(type, own),
                                 hslab_load_number(type, own + type.size), fractions[g]);
    }
    return HSLAB_OK;
}

/* Work out all the quantiles of a sorted field, for this rank's groups. */
static enum hslab_status work_out_share(const struct quantiles *quantiles, const char *field,
                                        struct hslab_table *sorted, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_aggregates *aggregates = &quantiles->plan->aggregates;
    const struct hslab_range mine = quantiles->mine;
    struct batch batch = {
        .sorted = sorted, .starts = {quantiles->rows_before}, .rows.pool = &local};

    for (batch.first = mine.begin; batch.first < mine.end; batch.first += batch.n) {
        batch.starts[0] = batch.starts[batch.n];
        batch.n = hslab_min(mine.end - batch.first, GROUPS_AT_ONCE);
        if (read_counts(quantiles, batch.first, batch.n, &batch.rows, err))
            return HSLAB_FAILED;
        for (size_t g = 0; g < batch.n; g++)
            batch.starts[g + 1] = batch.starts[g] + ((const size_t *)batch.rows.values)[g];

        for (size_t a = 0; a < aggregates->count; a++) {
            if (hslab_is_quantile_of(&aggregates->items[a], field) &&
                work_out_batch(quantiles, a, &batch, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* Missing values come last in each group, and the rows in no bin last of all. Collective. */
static enum hslab_status work_out_field(const struct quantiles *quantiles,
                                        struct hslab_table *input, const char *field, size_t memory,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = quantiles->world;
    struct hslab_column column;
    const struct hslab_group_order order = {
        .by = quantiles->plan->by,
        .binning = quantiles->plan->binning,
        .carried = &column,
        .carried_count = 1,
        .within = &column,
    };
    struct hslab_ordering ordering;
    const enum hslab_status status = hslab_table_find_number(input, field, &column, err) ||
                                     hslab_order_by_group(&local, &ordering, input, &order, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    struct hslab_table *sorted;
    if (hslab_table_sort_by(&local, &sorted, world, &ordering, memory / 2, err))
        return HSLAB_FAILED;
    if (hslab_table_store(&local, &sorted, world, sorted, memory / STORED_SHARE, err))
        return HSLAB_FAILED;
    return hslab_agree(world, work_out_share(quantiles, field, sorted, err), err);
}

/* Start the result, whose columns of quantiles have the numbers of values as yet. */
static enum hslab_status start_result(struct hslab_pool *pool, struct hslab_table **result,
                                      const struct quantiles *start, size_t memory, size_t *rows,
                                      struct hslab_error *err)
{
    const struct hslab_table *groups = start->groups;
    struct quantiles *quantiles;
    if (HSLAB_NEW(pool, quantiles, 1, err) ||
        hslab_table_new(pool, result, groups->name, groups->rows, groups->columns,
                        groups->column_count - 1, err))
        return HSLAB_FAILED;
    *quantiles = *start;
    hslab_table_inherit_facts(*result, groups);
    (*result)->divided = true;
    (*result)->own = quantiles->mine;
    (*result)->read = read_result;
    (*result)->reader = quantiles;
    return make_room(pool, quantiles, memory / STORED_SHARE, err) ||
           copy_counts(quantiles, rows, err);
}

enum hslab_status hslab_group_quantiles(struct hslab_pool *pool, struct hslab_table **groups,
                                        const struct hslab_world *world, struct hslab_table *input,
                                        const struct hslab_grouping_plan *plan, size_t memory,
                                        struct hslab_error *err)
{
    struct quantiles start = {.world = world, .plan = plan, .groups = *groups};
    if (start.groups->stream &&
        hslab_table_store(pool, &start.groups, world, *groups, memory / STORED_SHARE, err))
        return HSLAB_FAILED;
    start.mine = hslab_table_share(world, start.groups);

    size_t rows = 0;
    if (hslab_agree(world, start_result(pool, groups, &start, memory, &rows, err), err))
        return HSLAB_FAILED;
    struct quantiles *quantiles = (*groups)->reader;
    size_t all_rows;
    quantiles->rows_before = hslab_rank_range(world, rows, &all_rows).begin;

    if (hslab_table_apply_filter(world, input, err))
        return HSLAB_FAILED;
    for (size_t a = 0; a < plan->aggregates.count; a++) {
        if (hslab_is_first_quantile(&plan->aggregates, a) &&
            work_out_field(quantiles, input, plan->aggregates.items[a].field, memory, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
