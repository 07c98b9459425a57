/*
 * Each stage of Runge-Kutta takes the velocity from the finest block at its own point, so a path
 * does not depend on blocks or ranks. A particle goes on for as long as its rank has those blocks
 * ready, and is then routed to the next.
 */
#include "particle/advect.h"

#include "mesh/cursor.h"
#include "mesh/rows.h"
#include "mesh/sample/sample.h"
#include "par/blocks.h"
#include "table/hdf5/write.h"
#include "table/overlay.h"
#include "table/scan.h"

enum stop { MOVING, DONE, OUTSIDE, NO_POSITION, NO_VELOCITY };

static const char stop_names[][12] = {"moving", "done", "outside", "no-position", "no-velocity"};

struct vertex {
    size_t row, step, stop;
    double x[3];
};

struct particle {
    struct vertex at;
    size_t stage;
    double sum[3];   /* of the stages' weighted velocities */
    double place[3]; /* of the next stage, in cells */
};

struct tracer {
    struct hslab_pool *pool, *cache;
    const struct hslab_advect_params *params;
    struct hslab_ghost_filler halo;
    struct hslab_positions positions;
    size_t fields[4], field_count; /* the velocities, then perhaps a mask */
    struct hslab_blocks blocks;
    struct hslab_routing *routing;
    struct hslab_lookup **ready; /* by local block */
    size_t cached, most_cached;

    struct particle *moving;
    uint32_t *destinations;
    size_t moving_count;
    struct vertex *vertices;
    size_t vertex_count;
};

static enum hslab_status record(struct tracer *t, const struct vertex *at, enum stop stop,
                                struct hslab_error *err)
{
    if (HSLAB_GROW(t->pool, t->vertices, t->vertex_count, err))
        return HSLAB_FAILED;
    t->vertices[t->vertex_count] = *at;
    t->vertices[t->vertex_count++].stop = stop;
    return HSLAB_OK;
}

static enum hslab_status make_ready(struct tracer *t, size_t block, struct hslab_error *err)
{
    struct hslab_lookup **lookups = &t->ready[block - t->blocks.local.begin];
    if (*lookups)
        return HSLAB_OK;
    if (t->cached > t->most_cached) {
        hslab_pool_release(t->cache);
        memset(t->ready, 0, hslab_blocks_held(&t->blocks) * sizeof(void *));
        t->cached = 0;
    }
    if (HSLAB_NEW(t->cache, *lookups, t->field_count, err))
        return HSLAB_FAILED;
    for (size_t f = 0; f < t->field_count; f++) {
        struct hslab_buffer room = {0};
        if (hslab_lookup_open(*lookups + f, &t->halo, t->fields[f], block, HSLAB_SAMPLE_LINEAR,
                              t->cache, &room, err))
            return HSLAB_FAILED;
        t->cached += room.bytes;
    }
    return HSLAB_OK;
}

static void wrap(const struct hslab_mesh *mesh, double *x)
{
    for (size_t a = 0; a < mesh->dimensions; a++)
        if (mesh->periodic[a] && !(x[a] >= mesh->left[a] && x[a] < mesh->right[a]))
            x[a] =
                mesh->left[a] + hslab_wrapped(x[a] - mesh->left[a], mesh->right[a] - mesh->left[a]);
}

/* Take the velocity at the particle's place, and set its next one, as a position. */
static enum stop take_stage(const struct tracer *t, struct particle *p,
                            const struct hslab_lookup *lookups)
{
    const size_t d = t->halo.mesh->dimensions;
    const double dt = t->params->dt;
    double v[4] = {0};
    HSLAB_ASSUME(d <= 3);
    for (size_t f = 0; f < t->field_count; f++)
        hslab_lookup_sample(&lookups[f], p->place, 1, &v[f], 1);
    if (t->field_count > d && v[d] == 0)
        return OUTSIDE;
    if (p->at.step == t->params->steps)
        return DONE;
    if (!hslab_is_finite_point(v, d))
        return NO_VELOCITY;
    for (size_t a = 0; a < d; a++) {
        p->sum[a] = p->stage ? p->sum[a] + (p->stage < 3 ? 2 : 1) * v[a] : v[a];
        p->place[a] = p->at.x[a] + (p->stage == 3   ? dt * (p->sum[a] / 6)
                                    : p->stage == 2 ? dt * v[a]
                                                    : dt / 2 * v[a]);
    }
    p->stage = (p->stage + 1) % 4;
    return MOVING;
}

/* Go on from a position in p->place, until the particle stops or has to be routed. */
static enum hslab_status follow(struct tracer *t, struct particle p, uint32_t block,
                                struct hslab_error *err)
{
    const struct hslab_mesh *mesh = t->halo.mesh;
    while (hslab_blocks_holds(&t->blocks, block) && t->ready[block - t->blocks.local.begin]) {
        const enum stop stop = take_stage(t, &p, t->ready[block - t->blocks.local.begin]);
        if (stop)
            return record(t, &p.at, stop, err);
        if (!p.stage) {
            if (t->params->paths && record(t, &p.at, MOVING, err))
                return HSLAB_FAILED;
            wrap(mesh, p.place);
            memcpy(p.at.x, p.place, sizeof p.at.x);
            p.at.step++;
        }
        hslab_mesh_place(mesh, p.place, 1, &block);
    }
    if (block == t->blocks.count)
        return record(t, &p.at, hslab_is_finite_point(p.at.x, 3) ? OUTSIDE : NO_POSITION, err);
    if (HSLAB_GROW(t->pool, t->moving, t->moving_count, err) ||
        HSLAB_GROW(t->pool, t->destinations, t->moving_count, err))
        return HSLAB_FAILED;
    t->moving[t->moving_count] = p;
    t->destinations[t->moving_count++] = block;
    return HSLAB_OK;
}

static enum hslab_status release(struct tracer *t, struct hslab_range mine, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t d = t->positions.dimensions;
    double *points;
    if (HSLAB_CHECK_POINTER(
            t->ready = hslab_alloc(t->pool, hslab_blocks_held(&t->blocks), sizeof(void *), err)) ||
        hslab_positions_load(&local, &points, &t->positions, mine, false, err))
        return HSLAB_FAILED;
    for (size_t row = mine.begin; row < mine.end; row++, points += d) {
        struct particle p = {{row}};
        uint32_t block;
        memcpy(p.at.x, points, d * sizeof *points);
        memcpy(p.place, p.at.x, sizeof p.place);
        hslab_mesh_place(t->halo.mesh, p.place, 1, &block);
        if (follow(t, p, block, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status move_arrivals(struct tracer *t, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct particle *arrived;
    t->moving_count = 0;
    if (HSLAB_BULK(&local, arrived, hslab_routing_most_arrivals(t->routing), err))
        return HSLAB_FAILED;
    for (size_t b = t->blocks.local.begin; b < t->blocks.local.end; b++) {
        const size_t n = hslab_routing_arrivals(t->routing, b);
        hslab_routing_take(t->routing, b, arrived);
        for (size_t i = 0; i < n; i++)
            if (make_ready(t, b, err) || follow(t, arrived[i], (uint32_t)b, err))
                return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status trace(struct tracer *t, struct hslab_error *err)
{
    const struct hslab_world *world = t->blocks.world;
    for (;;) {
        size_t left = t->moving_count;
        hslab_all_reduce(world, &left, 1, HSLAB_SUM);
        hslab_report_progress(world, "advecting", t->positions.table->rows - left,
                              t->positions.table->rows);
        if (!left)
            return HSLAB_OK;
        if (hslab_routing_plan(t->routing, t->destinations, t->moving_count, err) ||
            hslab_routing_send(t->routing, t->moving, sizeof *t->moving, err) ||
            hslab_agree(world, move_arrivals(t, err), err))
            return HSLAB_FAILED;
    }
}

/* Send the vertices to the ranks whose rows they are of. Collective. */
static enum hslab_status send_home(struct tracer *t, struct hslab_range mine,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = t->blocks.world;
    struct hslab_blocks rows, ranks;
    struct hslab_routing *routing;
    uint32_t *homes = NULL;
    if (hslab_blocks_create(&local, &rows, world, mine.end - mine.begin, err) ||
        hslab_blocks_create(&local, &ranks, world, 1, err) ||
        hslab_routing_create(&local, &routing, &ranks, err) ||
        hslab_agree(world, HSLAB_BULK(&local, homes, t->vertex_count, err), err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < t->vertex_count; i++)
        homes[i] = (uint32_t)hslab_blocks_rank_of(&rows, t->vertices[i].row);
    if (hslab_routing_plan(routing, homes, t->vertex_count, err) ||
        hslab_routing_send(routing, t->vertices, sizeof *t->vertices, err) ||
        hslab_agree(world,
                    HSLAB_BULK(t->pool, t->vertices,
                               t->vertex_count = hslab_routing_arrivals(routing, world->rank), err),
                    err))
        return HSLAB_FAILED;
    hslab_routing_take(routing, world->rank, t->vertices);
    return HSLAB_OK;
}

/* Put the vertices in order of row and step, as the columns of the result. */
static enum hslab_status tabulate(const struct tracer *t, struct hslab_overlay *result,
                                  struct hslab_range mine, size_t *sources, struct hslab_error *err)
{
    const size_t n = t->vertex_count, d = t->positions.dimensions;
    size_t *starts, *steps;
    double *points, *times;
    char(*stops)[sizeof *stop_names];
    if (HSLAB_NEW(t->pool, starts, mine.end - mine.begin + 1, err) ||
        HSLAB_BULK(t->pool, steps, n, err) || HSLAB_BULK(t->pool, points, n * d, err) ||
        HSLAB_BULK(t->pool, times, n, err) || HSLAB_BULK(t->pool, stops, n, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++)
        starts[t->vertices[i].row - mine.begin + 1]++;
    for (size_t i = 0; i < mine.end - mine.begin; i++)
        starts[i + 1] += starts[i];
    for (const struct vertex *v = t->vertices; v < t->vertices + n; v++) {
        const size_t i = starts[v->row - mine.begin] + (t->params->paths ? v->step : 0);
        sources[i] = v->row;
        steps[i] = v->step;
        times[i] = (double)v->step * t->params->dt;
        memcpy(stops[i], stop_names[v->stop], sizeof *stops);
        memcpy(points + i * d, v->x, d * sizeof *points);
    }
    const void *const added[] = {stops, times, steps, sources};
    for (size_t back = 0; back < 3U + t->params->paths; back++)
        hslab_overlay_give(result, back, added[back]);
    return hslab_overlay_move(result, &t->positions, points, err);
}

static enum hslab_status prepare(struct tracer *t, struct hslab_overlay *result,
                                 struct hslab_table *points, struct hslab_error *err)
{
    const struct hslab_advect_params *params = t->params;
    struct hslab_mesh *mesh = t->halo.mesh;
    struct hslab_names names = {0};
    mesh->table->chosen_count = 0;
    if (!isfinite(params->dt))
        return hslab_misuse(err, "--dt needs a finite number");
    if ((!mesh->ghost_width && hslab_mesh_need_whole(mesh, "advection needs", err)) ||
        hslab_mesh_choose(mesh, err) ||
        hslab_names_split(t->pool, &names, params->velocity, ',', err))
        return HSLAB_FAILED;
    if (names.count != mesh->dimensions)
        return hslab_fail(err, "%s: has %zu dimensions, but --velocity %s has %zu fields",
                          mesh->name, mesh->dimensions, params->velocity, names.count);
    for (; t->field_count < names.count; t->field_count++)
        if (hslab_mesh_find_field(mesh, names.items[t->field_count], &t->fields[t->field_count],
                                  err))
            return HSLAB_FAILED;
    return (hslab_mesh_is_narrowed(mesh) &&
            hslab_mesh_add_mask(mesh, HSLAB_SELECTED, &t->fields[t->field_count++], err)) ||
           HSLAB_CHECK_POINTER(t->cache = hslab_subpool(t->pool, err)) ||
           hslab_positions_find(&t->positions, points, params->position, mesh->dimensions, err) ||
           hslab_positions_include(&t->positions, err) ||
           hslab_overlay_start(result, t->blocks.world, points, params->prefix, err) ||
           (params->paths &&
            hslab_overlay_add(result, hslab_column("row", HSLAB_I64, 1), NULL, err)) ||
           hslab_overlay_add(result, hslab_column("step", HSLAB_I64, 1), NULL, err) ||
           hslab_overlay_add(result, hslab_column("time", HSLAB_F64, 1), NULL, err) ||
           hslab_overlay_add(result, hslab_column("stop", HSLAB_RAW(sizeof *stop_names), 1), NULL,
                             err);
}

enum hslab_status hslab_advect(struct hslab_output *out, struct hslab_mesh *mesh,
                               struct hslab_table *points, const struct hslab_advect_params *params,
                               size_t memory, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct tracer t = {&local, .params = params, .halo = {&local, mesh}, .most_cached = memory / 2};
    struct hslab_overlay result;
    size_t *sources = NULL;
    if (hslab_table_apply_filter(world, points, err) ||
        hslab_blocks_share(&local, &t.blocks, world, mesh->block_count, err) ||
        hslab_routing_create(&local, &t.routing, &t.blocks, err) ||
        hslab_agree(world, prepare(&t, &result, points, err), err))
        return HSLAB_FAILED;
    const struct hslab_range mine = hslab_table_share(world, points);
    hslab_mesh_allow_cache(mesh, memory / 16);
    if (hslab_agree(world, release(&t, mine, err), err) || trace(&t, err) ||
        send_home(&t, mine, err) ||
        hslab_agree(world, HSLAB_BULK(&local, sources, t.vertex_count, err), err))
        return HSLAB_FAILED;
    hslab_overlay_repeat(&result, world, sources, t.vertex_count);
    return hslab_agree(world, tabulate(&t, &result, mine, sources, err), err) ||
           hslab_table_save(out, &result.table, err);
}
