/*
 * The points are traced in batches that fit in memory, and an overlay shows the rows of one batch.
 * If there is only one, the overlay is the result. Otherwise the result is streamed, and each batch
 * is traced when its turn comes. Whole paths are then traced twice, first to count their rows.
 */
#include "particle/advect.h"

#include "mesh/computed.h"
#include "mesh/cursor.h"
#include "mesh/rows.h"
#include "mesh/sample/points.h"
#include "mesh/stencil/centred.h"
#include "particle/moved.h"
#include "particle/trace.h"
#include "table/scan.h"

#define STOP_BYTES 12

/* The memory that is allowed for each point of a batch, and for each of its vertices. */
#define POINT_BYTES 700
#define VERTEX_BYTES 320
#define LEAST_BATCH_BYTES HSLAB_MIB

/* Batches of this many points are faster than larger ones, unless they make work be done again. */
#define USUAL_BATCH_ROWS ((size_t)1 << 16)

/* The values of the column "stop". */
static const char stop_names[][STOP_BYTES] = {
    [HSLAB_STOP_MOVING] = "moving",           [HSLAB_STOP_DONE] = "done",
    [HSLAB_STOP_OUTSIDE] = "outside",         [HSLAB_STOP_NO_POSITION] = "no-position",
    [HSLAB_STOP_NO_VELOCITY] = "no-velocity",
};

/* The added columns, counted back from the last, as hslab_overlay_give() counts them. */
enum { STOP_COLUMN, TIME_COLUMN, STEP_COLUMN, ROW_COLUMN };

/* The values of the result on this rank, with a row for each vertex. */
struct vertex_columns {
    size_t *rows; /* of the input */
    size_t *steps;
    double *times;
    char (*stops)[STOP_BYTES];
    double *points;
};

/* It lasts as long as the result, which reads from it. */
struct advection {
    const struct hslab_world *world;
    struct hslab_advect_params params;
    struct hslab_positions positions;
    struct hslab_tracer *tracer;

    size_t batch_rows;  /* on each rank */
    size_t batch_count; /* the same on all ranks */
    struct hslab_pool *batch_pool;
    struct hslab_overlay overlay;
    size_t first_row; /* of this rank in a streamed result */
};

/* Find the mesh's fields of velocity, and a mask if only part of the mesh is selected. */
static enum hslab_status find_fields(struct hslab_pool *pool, struct hslab_trace_params *tracing,
                                     struct hslab_mesh *mesh, const char *velocity,
                                     struct hslab_error *err)
{
    if (mesh->ghost_width == 0 && hslab_mesh_need_whole(mesh, "advection needs", err))
        return HSLAB_FAILED;
    mesh->table->chosen_count = 0; /* no other field is read */
    struct hslab_names names = {0};
    if (hslab_mesh_choose(mesh, err) || hslab_names_split(pool, &names, velocity, ',', err))
        return HSLAB_FAILED;
    if (names.count != mesh->dimensions)
        return hslab_fail(err, "%s: has %zu dimensions, but --velocity %s has %zu fields",
                          mesh->name, mesh->dimensions, velocity, names.count);

    for (size_t axis = 0; axis < names.count; axis++) {
        if (hslab_mesh_find_field(mesh, names.items[axis], &tracing->fields[axis], err) ||
            hslab_mesh_place_field(mesh, &tracing->fields[axis], err))
            return HSLAB_FAILED;
    }
    tracing->field_count = names.count;
    if (!hslab_mesh_is_narrowed(mesh))
        return HSLAB_OK;
    tracing->field_count++;
    return hslab_mesh_add_mask(mesh, HSLAB_SELECTED, &tracing->fields[names.count], err);
}

/* Name the result's columns, so that a name that is taken shows before the work is done. */
static enum hslab_status start_result(struct hslab_overlay *overlay,
                                      const struct hslab_world *world,
                                      const struct hslab_positions *positions,
                                      const struct hslab_advect_params *params,
                                      struct hslab_error *err)
{
    if (hslab_positions_include(positions, err) ||
        hslab_overlay_start(overlay, world, positions->table, params->prefix, err))
        return HSLAB_FAILED;
    if (params->paths && hslab_overlay_add(overlay, hslab_column("row", HSLAB_I64, 1), NULL, err))
        return HSLAB_FAILED;
    return hslab_overlay_add(overlay, hslab_column("step", HSLAB_I64, 1), NULL, err) ||
           hslab_overlay_add(overlay, hslab_column("time", HSLAB_F64, 1), NULL, err) ||
           hslab_overlay_add(overlay, hslab_column("stop", HSLAB_RAW(STOP_BYTES), 1), NULL, err);
}

/* Put the vertices of some rows into columns, in order of row and then of step. */
static enum hslab_status make_columns(const struct advection *advection,
                                      struct vertex_columns *columns,
                                      const struct hslab_vertices *vertices,
                                      struct hslab_range rows, struct hslab_error *err)
{
    struct hslab_pool *pool = advection->batch_pool;
    const struct hslab_advect_params *params = &advection->params;
    const size_t dimensions = advection->positions.dimensions;
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t n = vertices->count;
    const size_t row_count = rows.end - rows.begin;
    if (HSLAB_BULK(pool, columns->rows, n, err) || HSLAB_BULK(pool, columns->steps, n, err) ||
        HSLAB_BULK(pool, columns->times, n, err))
        return HSLAB_FAILED;
    if (HSLAB_BULK(pool, columns->stops, n, err) ||
        HSLAB_BULK(pool, columns->points, n * dimensions, err))
        return HSLAB_FAILED;

    /* Count each row's vertices, to find where its first one goes. */
    size_t *starts;
    if (HSLAB_NEW(&local, starts, row_count + 1, err))
        return HSLAB_FAILED;
    for (size_t v = 0; v < n; v++)
        starts[vertices->items[v].row - rows.begin + 1]++;
    for (size_t i = 0; i < row_count; i++)
        starts[i + 1] += starts[i];

    for (size_t v = 0; v < n; v++) {
        const struct hslab_vertex *vertex = &vertices->items[v];
        size_t i = starts[vertex->row - rows.begin];
        if (params->paths)
            i += vertex->step;
        columns->rows[i] = vertex->row;
        columns->steps[i] = vertex->step;
        columns->times[i] = (double)vertex->step * params->dt;
        memcpy(columns->stops[i], stop_names[vertex->stop], STOP_BYTES);
        memcpy(columns->points + i * dimensions, vertex->x, dimensions * sizeof(double));
    }
    return HSLAB_OK;
}

/* This rank's rows of the input in a batch. */
static struct hslab_range rows_of_batch(const struct advection *advection, size_t batch)
{
    const struct hslab_range all = hslab_table_share(advection->world, advection->positions.table);
    const size_t begin = hslab_min(all.begin + batch * advection->batch_rows, all.end);
    return (struct hslab_range){.begin = begin,
                                .end = hslab_min(begin + advection->batch_rows, all.end)};
}

static enum hslab_status give_columns(struct advection *advection,
                                      const struct vertex_columns *columns, struct hslab_error *err)
{
    struct hslab_overlay *overlay = &advection->overlay;
    if (advection->params.paths)
        hslab_overlay_give(overlay, ROW_COLUMN, columns->rows);
    hslab_overlay_give(overlay, STEP_COLUMN, columns->steps);
    hslab_overlay_give(overlay, TIME_COLUMN, columns->times);
    hslab_overlay_give(overlay, STOP_COLUMN, columns->stops);
    return hslab_overlay_move_again(advection->batch_pool, overlay, &advection->positions,
                                    columns->points, err);
}

/* Trace a batch, and make the overlay show a row for each of its vertices. Collective. */
static enum hslab_status show_batch(struct advection *advection, size_t batch,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_range rows = rows_of_batch(advection, batch);
    hslab_pool_release(advection->batch_pool);
    struct hslab_vertices vertices;
    if (hslab_trace(&local, &vertices, advection->tracer, rows, advection->params.paths, err))
        return HSLAB_FAILED;

    struct vertex_columns columns = {0};
    const enum hslab_status status = make_columns(advection, &columns, &vertices, rows, err);
    if (hslab_agree(advection->world, status, err))
        return HSLAB_FAILED;
    hslab_overlay_repeat(&advection->overlay, advection->world, columns.rows, vertices.count);
    return hslab_agree(advection->world, give_columns(advection, &columns, err), err);
}

/* Put this rank's rows of a table into a sink, as its rows from first on. */
static enum hslab_status put_own_rows(struct hslab_table *table, struct hslab_sink sink,
                                      size_t first, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    const struct hslab_range own = table->own;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        const size_t most = hslab_batch_rows(hslab_column_bytes(column));
        for (size_t row = own.begin; row < own.end; row += most) {
            const size_t n = hslab_min(own.end - row, most);
            if (hslab_table_read(table, column, row, n, &rows, err) ||
                sink.put(sink.context, c, first + (row - own.begin), n, rows.values, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* The result's stream(). Collective. */
static enum hslab_status stream_batches(struct hslab_table *result, struct hslab_sink sink,
                                        struct hslab_error *err)
{
    struct advection *advection = result->reader;
    struct hslab_table *shown = &advection->overlay.table;
    size_t first = advection->first_row;
    for (size_t batch = 0; batch < advection->batch_count; batch++) {
        if (show_batch(advection, batch, err))
            return HSLAB_FAILED;
        if (hslab_agree(advection->world, put_own_rows(shown, sink, first, err), err))
            return HSLAB_FAILED;
        first += shown->own.end - shown->own.begin;
    }
    return HSLAB_OK;
}

/* Count this rank's rows of the result. Collective. */
static enum hslab_status count_rows(const struct advection *advection, size_t *count,
                                    struct hslab_error *err)
{
    const struct hslab_range own = hslab_table_share(advection->world, advection->positions.table);
    *count = own.end - own.begin;
    for (size_t batch = 0; advection->params.paths && batch < advection->batch_count; batch++) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        struct hslab_vertices ends;
        if (hslab_trace(&local, &ends, advection->tracer, rows_of_batch(advection, batch), false,
                        err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < ends.count; i++)
            *count += ends.items[i].step;
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status make_streamed_result(struct hslab_pool *pool, struct hslab_table **result,
                                              struct advection *advection, struct hslab_error *err)
{
    size_t count;
    if (count_rows(advection, &count, err))
        return HSLAB_FAILED;
    size_t total;
    advection->first_row = hslab_rank_range(advection->world, count, &total).begin;

    const struct hslab_table *shown = &advection->overlay.table;
    const enum hslab_status status =
        hslab_table_new(pool, result, shown->name, total, shown->chosen, shown->chosen_count, err);
    if (hslab_agree(advection->world, status, err))
        return HSLAB_FAILED;
    hslab_table_inherit_facts(*result, shown);
    (*result)->reader = advection;
    (*result)->stream = stream_batches;
    return HSLAB_OK;
}

/* Whether all the blocks of a mesh can stay loaded, allowing for their ghost cells. */
static bool stays_loaded(const struct hslab_mesh *mesh, const struct hslab_trace_params *tracing)
{
    size_t cells = 0;
    for (size_t b = 0; b < mesh->block_count; b++)
        cells = hslab_saturating_sum(cells, hslab_box_volume(&mesh->blocks[b].box));
    return cells < tracing->memory / (2 * tracing->field_count * sizeof(double));
}

/* Collective. */
static void plan_batches(struct advection *advection, size_t bytes, bool mesh_stays_loaded)
{
    const size_t steps = advection->params.paths ? advection->params.steps : 0;
    const size_t point_bytes = hslab_saturating_sum(POINT_BYTES + VERTEX_BYTES,
                                                    hslab_saturating_product(steps, VERTEX_BYTES));
    advection->batch_rows = hslab_max(hslab_max(bytes, LEAST_BATCH_BYTES) / point_bytes, 1);
    if (mesh_stays_loaded && !advection->params.paths)
        advection->batch_rows = hslab_min(advection->batch_rows, USUAL_BATCH_ROWS);

    const struct hslab_range own = hslab_table_share(advection->world, advection->positions.table);
    advection->batch_count = hslab_ceil_div(own.end - own.begin, advection->batch_rows);
    hslab_all_reduce(advection->world, &advection->batch_count, 1, HSLAB_MAX);
}

static enum hslab_status start_advection(struct hslab_pool *pool, struct advection *advection,
                                         struct hslab_table *points, const struct hslab_mesh *mesh,
                                         struct hslab_error *err)
{
    const struct hslab_advect_params *params = &advection->params;
    advection->batch_pool = hslab_subpool(pool, err);
    if (!advection->batch_pool)
        return HSLAB_FAILED;
    return hslab_find_points_in_mesh(&advection->positions, points, params->position, mesh, err) ||
           start_result(&advection->overlay, advection->world, &advection->positions, params, err);
}

enum hslab_status hslab_advect(struct hslab_pool *pool, struct hslab_table **result,
                               const struct hslab_world *world, struct hslab_mesh *mesh,
                               struct hslab_table *points, const struct hslab_advect_params *params,
                               size_t memory, struct hslab_error *err)
{
    if (hslab_table_apply_filter(world, points, err))
        return HSLAB_FAILED;
    if (!isfinite(params->dt))
        return hslab_misuse(err, "--dt needs a finite number");
    struct advection *advection;
    if (hslab_agree(world, HSLAB_NEW(pool, advection, 1, err), err))
        return HSLAB_FAILED;
    advection->world = world;
    advection->params = *params;

    struct hslab_trace_params tracing = {
        .dt = params->dt,
        .steps = params->steps,
        .memory = memory / 2,
    };
    enum hslab_status status = find_fields(pool, &tracing, mesh, params->velocity, err) ||
                               start_advection(pool, advection, points, mesh, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    /* Make the positions float64, while the overlay has no rows. */
    const double no_points[3] = {0};
    hslab_overlay_repeat(&advection->overlay, world, NULL, 0);
    status = hslab_overlay_move(&advection->overlay, &advection->positions, no_points, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (hslab_tracer_create(pool, &advection->tracer, world, mesh, &advection->positions, &tracing,
                            err))
        return HSLAB_FAILED;

    plan_batches(advection, memory / 2, stays_loaded(mesh, &tracing));
    if (advection->batch_count > 1)
        return make_streamed_result(pool, result, advection, err);
    *result = &advection->overlay.table;
    return show_batch(advection, 0, err);
}
