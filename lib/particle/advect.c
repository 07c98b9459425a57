#include "particle/advect.h"

#include "mesh/computed.h"
#include "mesh/cursor.h"
#include "mesh/rows.h"
#include "particle/trace.h"
#include "table/overlay.h"
#include "table/scan.h"

#define STOP_BYTES 12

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
        if (hslab_mesh_find_field(mesh, names.items[axis], &tracing->fields[axis], err))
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
static enum hslab_status make_columns(struct hslab_pool *pool, struct vertex_columns *columns,
                                      const struct hslab_vertices *vertices,
                                      struct hslab_range rows, size_t dimensions,
                                      const struct hslab_advect_params *params,
                                      struct hslab_error *err)
{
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

/* Give the result a row for each vertex. Collective. */
static enum hslab_status fill_result(struct hslab_pool *pool, struct hslab_overlay *overlay,
                                     const struct hslab_world *world,
                                     const struct hslab_positions *positions,
                                     const struct hslab_vertices *vertices,
                                     const struct hslab_advect_params *params,
                                     struct hslab_error *err)
{
    const struct hslab_range rows = hslab_table_share(world, positions->table);
    struct vertex_columns columns = {0};
    enum hslab_status status =
        make_columns(pool, &columns, vertices, rows, positions->dimensions, params, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    hslab_overlay_repeat(overlay, world, columns.rows, vertices->count);
    if (params->paths)
        hslab_overlay_give(overlay, ROW_COLUMN, columns.rows);
    hslab_overlay_give(overlay, STEP_COLUMN, columns.steps);
    hslab_overlay_give(overlay, TIME_COLUMN, columns.times);
    hslab_overlay_give(overlay, STOP_COLUMN, columns.stops);
    status = hslab_overlay_move(overlay, positions, columns.points, err);
    return hslab_agree(world, status, err);
}

enum hslab_status hslab_advect(struct hslab_pool *pool, struct hslab_table **result,
                               const struct hslab_world *world, struct hslab_mesh *mesh,
                               struct hslab_table *points, const struct hslab_advect_params *params,
                               size_t memory, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (hslab_table_apply_filter(world, points, err))
        return HSLAB_FAILED;
    if (!isfinite(params->dt))
        return hslab_misuse(err, "--dt needs a finite number");

    struct hslab_trace_params tracing = {
        .dt = params->dt,
        .steps = params->steps,
        .paths = params->paths,
    };
    struct hslab_positions positions;
    struct hslab_overlay *overlay = NULL;
    enum hslab_status status =
        find_fields(pool, &tracing, mesh, params->velocity, err) ||
        hslab_positions_find(&positions, points, params->position, mesh->dimensions, err) ||
        HSLAB_NEW(pool, overlay, 1, err);
    if (status == HSLAB_OK)
        status = start_result(overlay, world, &positions, params, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    struct hslab_vertices vertices;
    if (hslab_trace(&local, &vertices, world, mesh, &positions, &tracing, memory, err))
        return HSLAB_FAILED;
    *result = &overlay->table;
    return fill_result(pool, overlay, world, &positions, &vertices, params, err);
}
