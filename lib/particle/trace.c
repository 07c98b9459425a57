#include "particle/trace.h"

#include "mesh/cursor.h"
#include "mesh/rows.h"
#include "mesh/sample/sample.h"
#include "par/blocks.h"
#include "par/blocks/routing.h"

#define STAGES 4

/* A point in the middle of a step. */
struct particle {
    struct hslab_vertex start; /* where the step began */
    size_t stage;              /* the next one to take, from 0 */
    double velocity_sum[3];    /* of the stages so far, with weights 1, 2, 2 and 1 */
    double place[3];           /* where the next stage samples, as hslab_mesh_place() gives it */
};

struct tracer {
    struct hslab_pool *pool;
    struct hslab_trace_params params;
    struct hslab_mesh *mesh;
    struct hslab_blocks blocks;
    struct hslab_routing *routing;

    /* The blocks that are loaded. When they take too much memory, all are dropped at once. */
    struct hslab_ghost_filler filler;
    struct hslab_pool *cache;
    struct hslab_lookup **lookups; /* by local block: a lookup for each field, or NULL */
    size_t cached_bytes;
    size_t most_cached_bytes;

    /* The particles that wait for the next round, and the block that each needs. */
    struct particle *waiting;
    uint32_t *destinations;
    size_t waiting_count;

    struct hslab_vertices found; /* on this rank, of any rank's rows */
};

static enum hslab_status add_vertex(struct tracer *tracer, const struct hslab_vertex *vertex,
                                    enum hslab_stop stop, struct hslab_error *err)
{
    struct hslab_vertices *found = &tracer->found;
    if (HSLAB_GROW(tracer->pool, found->items, found->count, err))
        return HSLAB_FAILED;
    found->items[found->count] = *vertex;
    found->items[found->count].stop = stop;
    found->count++;
    return HSLAB_OK;
}

static enum hslab_status add_waiting(struct tracer *tracer, const struct particle *particle,
                                     uint32_t block, struct hslab_error *err)
{
    const size_t n = tracer->waiting_count;
    if (HSLAB_GROW(tracer->pool, tracer->waiting, n, err) ||
        HSLAB_GROW(tracer->pool, tracer->destinations, n, err))
        return HSLAB_FAILED;
    tracer->waiting[n] = *particle;
    tracer->destinations[n] = block;
    tracer->waiting_count++;
    return HSLAB_OK;
}

/* A block's lookups, or NULL unless this rank owns the block and has it loaded. */
static const struct hslab_lookup *loaded_block(const struct tracer *tracer, size_t block)
{
    if (!hslab_blocks_holds(&tracer->blocks, block))
        return NULL;
    return tracer->lookups[block - tracer->blocks.local.begin];
}

/* Load one of this rank's blocks, unless it is loaded. */
static enum hslab_status load_block(struct tracer *tracer, size_t block, struct hslab_error *err)
{
    if (loaded_block(tracer, block))
        return HSLAB_OK;
    if (tracer->cached_bytes > tracer->most_cached_bytes) {
        hslab_pool_release(tracer->cache);
        memset(tracer->lookups, 0, hslab_blocks_held(&tracer->blocks) * sizeof(void *));
        tracer->cached_bytes = 0;
    }

    struct hslab_lookup *lookups;
    if (HSLAB_NEW(tracer->cache, lookups, tracer->params.field_count, err))
        return HSLAB_FAILED;
    for (size_t f = 0; f < tracer->params.field_count; f++) {
        struct hslab_buffer values = {0};
        if (hslab_lookup_open(&lookups[f], &tracer->filler, tracer->params.fields[f], block,
                              HSLAB_SAMPLE_LINEAR, tracer->cache, &values, err))
            return HSLAB_FAILED;
        tracer->cached_bytes += values.bytes;
    }
    tracer->lookups[block - tracer->blocks.local.begin] = lookups;
    return HSLAB_OK;
}

/* Bring a position back into the mesh along its periodic axes. */
static void wrap_position(const struct hslab_mesh *mesh, double *x)
{
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const double left = mesh->left[axis];
        const double right = mesh->right[axis];
        const bool inside = x[axis] >= left && x[axis] < right;
        if (mesh->periodic[axis] && !inside)
            x[axis] = left + hslab_wrapped(x[axis] - left, right - left);
    }
}

/*
 * Add one component of a stage's velocity to the weighted sum. Returns how far from the step's
 * start the next stage samples or, after the last stage, where the step ends.
 */
static double stage_displacement(size_t stage, double velocity, double dt, double *sum)
{
    switch (stage) {
    case 0:
        *sum = velocity;
        return dt / 2 * velocity;
    case 1:
        *sum += 2 * velocity;
        return dt / 2 * velocity;
    case 2:
        *sum += 2 * velocity;
        return dt * velocity;
    default:
        *sum += velocity;
        return dt * (*sum / 6);
    }
}

/*
 * Sample the velocity at the particle's place. Unless the particle stops, leave in its place the
 * position of the next stage, which the caller has to turn into a place.
 */
static enum hslab_stop take_stage(const struct tracer *tracer, struct particle *particle,
                                  const struct hslab_lookup *lookups)
{
    const struct hslab_trace_params *params = &tracer->params;
    const size_t dimensions = tracer->mesh->dimensions;
    HSLAB_ASSUME(dimensions <= 3);
    double samples[4] = {0};
    for (size_t f = 0; f < params->field_count; f++)
        hslab_lookup_sample(&lookups[f], particle->place, 1, &samples[f], 1);

    const bool has_mask = params->field_count > dimensions;
    if (has_mask && samples[dimensions] == 0)
        return HSLAB_STOP_OUTSIDE;
    if (particle->start.step == params->steps)
        return HSLAB_STOP_DONE;
    if (!hslab_is_finite_point(samples, dimensions))
        return HSLAB_STOP_NO_VELOCITY;

    for (size_t axis = 0; axis < dimensions; axis++) {
        const double displacement = stage_displacement(particle->stage, samples[axis], params->dt,
                                                       &particle->velocity_sum[axis]);
        particle->place[axis] = particle->start.x[axis] + displacement;
    }
    particle->stage = (particle->stage + 1) % STAGES;
    return HSLAB_STOP_MOVING;
}

/* Move a particle, whose place is in a block, until it stops or has to wait for the next round. */
static enum hslab_status follow(struct tracer *tracer, struct particle particle, uint32_t block,
                                struct hslab_error *err)
{
    const struct hslab_lookup *lookups = loaded_block(tracer, block);
    while (lookups) {
        const enum hslab_stop stop = take_stage(tracer, &particle, lookups);
        if (stop != HSLAB_STOP_MOVING)
            return add_vertex(tracer, &particle.start, stop, err);

        if (particle.stage == 0) { /* a step is complete */
            if (tracer->params.paths && add_vertex(tracer, &particle.start, HSLAB_STOP_MOVING, err))
                return HSLAB_FAILED;
            wrap_position(tracer->mesh, particle.place);
            memcpy(particle.start.x, particle.place, sizeof particle.start.x);
            particle.start.step++;
        }
        hslab_mesh_place(tracer->mesh, particle.place, 1, &block);
        lookups = loaded_block(tracer, block);
    }

    if (block != tracer->blocks.count)
        return add_waiting(tracer, &particle, block, err);
    if (!hslab_is_finite_point(particle.start.x, 3))
        return add_vertex(tracer, &particle.start, HSLAB_STOP_NO_POSITION, err);
    return add_vertex(tracer, &particle.start, HSLAB_STOP_OUTSIDE, err);
}

/* Make a particle of each of this rank's rows. No block is loaded yet, so none of them moves. */
static enum hslab_status start_particles(struct tracer *tracer, struct hslab_positions *positions,
                                         struct hslab_range rows, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t dimensions = positions->dimensions;
    tracer->cache = hslab_subpool(tracer->pool, err);
    if (!tracer->cache)
        return HSLAB_FAILED;
    tracer->lookups =
        hslab_alloc(tracer->pool, hslab_blocks_held(&tracer->blocks), sizeof(void *), err);
    if (!tracer->lookups)
        return HSLAB_FAILED;
    double *points;
    if (hslab_positions_load(&local, &points, positions, rows, false, err))
        return HSLAB_FAILED;

    for (size_t row = rows.begin; row < rows.end; row++) {
        const double *point = points + (row - rows.begin) * dimensions;
        struct particle particle = {.start.row = row};
        memcpy(particle.start.x, point, dimensions * sizeof *point);
        memcpy(particle.place, particle.start.x, sizeof particle.place);
        uint32_t block;
        hslab_mesh_place(tracer->mesh, particle.place, 1, &block);
        if (follow(tracer, particle, block, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Follow the particles that this round has sent to this rank's blocks. */
static enum hslab_status follow_arrivals(struct tracer *tracer, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct particle *arrivals;
    if (HSLAB_BULK(&local, arrivals, hslab_routing_most_arrivals(tracer->routing), err))
        return HSLAB_FAILED;

    tracer->waiting_count = 0;
    for (size_t block = tracer->blocks.local.begin; block < tracer->blocks.local.end; block++) {
        const size_t n = hslab_routing_arrivals(tracer->routing, block);
        hslab_routing_take(tracer->routing, block, arrivals);
        if (n > 0 && load_block(tracer, block, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < n; i++) {
            if (follow(tracer, arrivals[i], (uint32_t)block, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* Send and follow particles until all have stopped. There are total on all ranks. Collective. */
static enum hslab_status run_rounds(struct tracer *tracer, size_t total, struct hslab_error *err)
{
    const struct hslab_world *world = tracer->blocks.world;
    for (;;) {
        size_t moving = tracer->waiting_count;
        hslab_all_reduce(world, &moving, 1, HSLAB_SUM);
        hslab_report_progress(world, "advecting", total - moving, total);
        if (moving == 0)
            return HSLAB_OK;

        if (hslab_routing_plan(tracer->routing, tracer->destinations, tracer->waiting_count, err))
            return HSLAB_FAILED;
        if (hslab_routing_send(tracer->routing, tracer->waiting, sizeof *tracer->waiting, err))
            return HSLAB_FAILED;
        const enum hslab_status status = follow_arrivals(tracer, err);
        if (hslab_agree(world, status, err))
            return HSLAB_FAILED;
    }
}

/* Send each vertex to the rank that has its row. This rank has row_count rows. Collective. */
static enum hslab_status send_to_owners(struct hslab_pool *pool, struct hslab_vertices *received,
                                        const struct hslab_world *world,
                                        const struct hslab_vertices *found, size_t row_count,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_blocks rows;  /* a block for each row, to look up its rank */
    struct hslab_blocks ranks; /* a block for each rank, to route to */
    struct hslab_routing *routing;
    if (hslab_blocks_create(&local, &rows, world, row_count, err))
        return HSLAB_FAILED;
    if (hslab_blocks_create(&local, &ranks, world, 1, err))
        return HSLAB_FAILED;
    if (hslab_routing_create(&local, &routing, &ranks, err))
        return HSLAB_FAILED;

    uint32_t *owners;
    enum hslab_status status = HSLAB_BULK(&local, owners, found->count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < found->count; i++)
        owners[i] = (uint32_t)hslab_blocks_rank_of(&rows, found->items[i].row);
    if (hslab_routing_plan(routing, owners, found->count, err))
        return HSLAB_FAILED;
    if (hslab_routing_send(routing, found->items, sizeof *found->items, err))
        return HSLAB_FAILED;

    received->count = hslab_routing_arrivals(routing, world->rank);
    status = HSLAB_BULK(pool, received->items, received->count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    hslab_routing_take(routing, world->rank, received->items);
    return HSLAB_OK;
}

enum hslab_status hslab_trace(struct hslab_pool *pool, struct hslab_vertices *vertices,
                              const struct hslab_world *world, struct hslab_mesh *mesh,
                              struct hslab_positions *positions,
                              const struct hslab_trace_params *params, size_t memory,
                              struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct tracer tracer = {
        .pool = &local,
        .params = *params,
        .mesh = mesh,
        .filler = {.pool = &local, .mesh = mesh},
        .most_cached_bytes = memory / 2,
    };
    hslab_mesh_allow_cache(mesh, memory / 16);
    if (hslab_blocks_share(&local, &tracer.blocks, world, mesh->block_count, err))
        return HSLAB_FAILED;
    if (hslab_routing_create(&local, &tracer.routing, &tracer.blocks, err))
        return HSLAB_FAILED;

    const struct hslab_range rows = hslab_table_share(world, positions->table);
    const enum hslab_status status = start_particles(&tracer, positions, rows, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (run_rounds(&tracer, positions->table->rows, err))
        return HSLAB_FAILED;
    return send_to_owners(pool, vertices, world, &tracer.found, rows.end - rows.begin, err);
}
