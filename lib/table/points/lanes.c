#include "table/points/lanes.h"

#include "kernel/move.h"
#include "par/threads.h"

#define FEWEST_ROWS ((size_t)4096) /* that are worth a lane of their own */

/* What the threads of one step share. */
struct step {
    const struct hslab_lanes *lanes;
    size_t done;
    hslab_lane_visitor *visit;
    void *context;
};

size_t hslab_position_columns(const struct hslab_positions *positions, struct hslab_column *columns)
{
    if (positions->vector.name) {
        columns[0] = positions->vector;
        return 1;
    }
    memcpy(columns, positions->axes, positions->dimensions * sizeof *columns);
    return positions->dimensions;
}

/* Convert some of the stored rows of a column to doubles. */
static void widen(double *out, const struct hslab_column *column, const char *stored,
                  struct hslab_range rows)
{
    const char *values = stored + rows.begin * hslab_column_bytes(column);
    const size_t count = (rows.end - rows.begin) * column->components;
    hslab_load_doubles(out, &column->meaning, column->type, values, count);
}

void hslab_widen_points(double (*points)[3], const struct hslab_column *columns,
                        size_t column_count, const void *const *values, struct hslab_range rows)
{
    if (columns[0].components == 3) {
        widen((double *)points, &columns[0], values[0], rows);
        return;
    }

    const size_t n = rows.end - rows.begin;
    memset(points, 0, n * sizeof *points);
    for (size_t c = 0; c < column_count; c++) {
        double doubles[2 * HSLAB_LANE_BATCH];
        const size_t bytes = columns[c].components * sizeof(double);
        widen(doubles, &columns[c], values[c], rows);
        hslab_copy_strided((double *)points + c, sizeof *points, doubles, bytes, n, bytes);
    }
}

size_t hslab_lane_count(size_t rows, size_t threads)
{
    return hslab_max(hslab_min(threads, rows / FEWEST_ROWS), 1);
}

enum hslab_status hslab_lanes_start(struct hslab_pool *pool, struct hslab_lanes *lanes,
                                    const struct hslab_positions *positions,
                                    const struct hslab_column *weight, struct hslab_range rows,
                                    size_t count, struct hslab_error *err)
{
    *lanes = (struct hslab_lanes){.count = count, .table = positions->table};
    lanes->position_columns = hslab_position_columns(positions, lanes->columns);
    lanes->column_count = lanes->position_columns;
    if (weight && weight->name)
        lanes->columns[lanes->column_count++] = *weight;

    if (HSLAB_NEW(pool, lanes->items, count, err))
        return HSLAB_FAILED;
    for (size_t l = 0; l < count; l++) {
        struct hslab_lane *lane = &lanes->items[l];
        const struct hslab_range share = hslab_share(rows.end - rows.begin, l, count);
        lane->rows.begin = rows.begin + share.begin;
        lane->rows.end = rows.begin + share.end;
        for (size_t c = 0; c < lanes->column_count; c++)
            lane->stored[c].pool = pool;
    }
    return HSLAB_OK;
}

/* The rows of a lane that a step visits. */
static struct hslab_range rows_of_step(const struct hslab_lane *lane, size_t done)
{
    if (lane->closed)
        return (struct hslab_range){0};
    const size_t begin = hslab_min(lane->rows.begin + done, lane->rows.end);
    const size_t end = hslab_min(begin + HSLAB_LANE_STEP, lane->rows.end);
    return (struct hslab_range){.begin = begin, .end = end};
}

/* A task: visit the rows that have been read for a lane. */
static enum hslab_status visit_lane(void *context, size_t l, size_t thread, struct hslab_error *err)
{
    (void)thread;
    const struct step *step = context;
    const struct hslab_lanes *lanes = step->lanes;
    const struct hslab_lane *lane = &lanes->items[l];
    const struct hslab_range rows = rows_of_step(lane, step->done);
    const size_t weight = lanes->position_columns;
    const void *values[HSLAB_LENGTH(lane->stored)];
    for (size_t c = 0; c < HSLAB_LENGTH(values); c++)
        values[c] = lane->stored[c].values;

    double points[HSLAB_LANE_BATCH][3];
    double weights[HSLAB_LANE_BATCH];
    struct hslab_lane_batch batch = {.lane = l, .points = points};
    for (batch.first = rows.begin; batch.first < rows.end; batch.first += batch.count) {
        const size_t skipped = batch.first - rows.begin;
        batch.count = hslab_min(rows.end - batch.first, HSLAB_LANE_BATCH);
        const struct hslab_range stored = {.begin = skipped, .end = skipped + batch.count};
        hslab_widen_points(points, lanes->columns, lanes->position_columns, values, stored);
        if (weight < lanes->column_count) {
            widen(weights, &lanes->columns[weight], values[weight], stored);
            batch.weights = weights;
        }
        if (step->visit(step->context, &batch, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_lanes_step(struct hslab_lanes *lanes, size_t *done,
                                   hslab_lane_visitor *visit, void *context,
                                   struct hslab_error *err)
{
    for (size_t l = 0; l < lanes->count; l++) {
        struct hslab_lane *lane = &lanes->items[l];
        const struct hslab_range rows = rows_of_step(lane, *done);
        for (size_t c = 0; c < lanes->column_count; c++) {
            if (hslab_table_read(lanes->table, &lanes->columns[c], rows.begin,
                                 rows.end - rows.begin, &lane->stored[c], err))
                return HSLAB_FAILED;
        }
    }

    struct step step = {.lanes = lanes, .done = *done, .visit = visit, .context = context};
    *done = hslab_min(*done + HSLAB_LANE_STEP, hslab_lane_length(lanes));
    return hslab_parallel_for(lanes->count, lanes->count, visit_lane, &step, err);
}

enum hslab_status hslab_lanes_visit(struct hslab_lanes *lanes, hslab_lane_visitor *visit,
                                    void *context, struct hslab_error *err)
{
    size_t done = 0;
    while (done < hslab_lane_length(lanes)) {
        if (hslab_lanes_step(lanes, &done, visit, context, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
