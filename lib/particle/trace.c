#include "particle/trace.h"

#include "mesh/cursor.h"
#include "mesh/rows.h"
#include "mesh/sample/sample.h"
#include "par/blocks.h"
#include "par/blocks/routing.h"
#include "par/sort.h"

#define STAGES 4

/* A rank is overloaded if it has half as much again as the mean, and this many steps besides. */
#define LEAST_EXCESS_STEPS 10000

/* A point in the middle of a step. */
struct particle {
    struct hslab_vertex start; /* where the step began */
    size_t stage;              /* the next one to take, from 0 */
    double velocity_sum[3];    /* of the stages so far, with weights 1, 2, 2 and 1 */
    double place[3];           /* where the next stage samples, as hslab_mesh_place() gives it */
    size_t block;              /* of that place, while the particle waits */
};

struct hslab_tracer {
    struct hslab_trace_params params;
    struct hslab_mesh *mesh;
    struct hslab_positions *positions;
    struct hslab_blocks rows; /* a block for each row, to look up its rank */
    struct hslab_blocks blocks;
    size_t started; /* how many rows have been, on all ranks, for the progress line */

    /* The blocks that are loaded. When they take too much memory, all are dropped at once. */
    struct hslab_ghost_filler filler;
    struct hslab_pool *cache;
    struct hslab_lookup **lookups; /* by block: a lookup for each field, or NULL */
    size_t cached_bytes;

    /* The rest is for one call of hslab_trace(), and is in its pool. */
    struct hslab_pool *pool;
    bool paths;
    struct hslab_routing *routing;

    /* The particles that wait for the next round, and the block that each needs. */
    struct particle *waiting;
    uint32_t *destinations;
    size_t waiting_count;

    struct hslab_vertices found; /* on this rank, of any rank's rows */
};

static enum hslab_status add_vertex(struct hslab_tracer *tracer, const struct hslab_vertex *vertex,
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

static enum hslab_status add_waiting(struct hslab_tracer *tracer, const struct particle *particle,
                                     uint32_t block, struct hslab_error *err)
{
    const size_t n = tracer->waiting_count;
    if (HSLAB_GROW(tracer->pool, tracer->waiting, n, err) ||
        HSLAB_GROW(tracer->pool, tracer->destinations, n, err))
        return HSLAB_FAILED;
    tracer->waiting[n] = *particle;
    tracer->waiting[n].block = block;
    tracer->destinations[n] = block;
    tracer->waiting_count++;
    return HSLAB_OK;
}

/* A block's lookups, or NULL unless this rank has it loaded. */
static const struct hslab_lookup *loaded_block(const struct hslab_tracer *tracer, size_t block)
{
    return block < tracer->blocks.count ? tracer->lookups[block] : NULL;
}

/* Load a block, unless it is loaded. */
static enum hslab_status load_block(struct hslab_tracer *tracer, size_t block,
                                    struct hslab_error *err)
{
    if (loaded_block(tracer, block))
        return HSLAB_OK;
    if (tracer->cached_bytes > tracer->params.memory) {
        hslab_pool_release(tracer->cache);
        memset(tracer->lookups, 0, tracer->blocks.count * sizeof(void *));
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
    tracer->lookups[block] = lookups;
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
static enum hslab_stop take_stage(const struct hslab_tracer *tracer, struct particle *particle,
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
static enum hslab_status follow(struct hslab_tracer *tracer, struct particle particle,
                                uint32_t block, struct hslab_error *err)
{
    const struct hslab_lookup *lookups = loaded_block(tracer, block);
    while (lookups) {
        const enum hslab_stop stop = take_stage(tracer, &particle, lookups);
        if (stop != HSLAB_STOP_MOVING)
            return add_vertex(tracer, &particle.start, stop, err);

        if (particle.stage == 0) { /* a step is complete */
            if (tracer->paths && add_vertex(tracer, &particle.start, HSLAB_STOP_MOVING, err))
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

/* Make a particle of each of some rows, and follow it through the blocks that are loaded. */
static enum hslab_status start_particles(struct hslab_tracer *tracer, struct hslab_range rows,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t dimensions = tracer->positions->dimensions;
    double *points;
    if (hslab_positions_load(&local, &points, tracer->positions, rows, false, err))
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

/* Follow n particles that have come here, which are in order of block. */
static enum hslab_status follow_all(struct hslab_tracer *tracer, const struct particle *particles,
                                    size_t n, struct hslab_error *err)
{
    for (size_t i = 0; i < n; i++) {
        const size_t block = particles[i].block;
        if (load_block(tracer, block, err) || follow(tracer, particles[i], (uint32_t)block, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Send the waiting particles to the owners of their blocks, and follow them there. Collective. */
static enum hslab_status run_routed_round(struct hslab_tracer *tracer, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (hslab_routing_send(tracer->routing, tracer->waiting, sizeof *tracer->waiting, err))
        return HSLAB_FAILED;
    tracer->waiting_count = 0;

    struct particle *arrivals;
    enum hslab_status status =
        HSLAB_BULK(&local, arrivals, hslab_routing_most_arrivals(tracer->routing), err);
    const struct hslab_range blocks = tracer->blocks.local;
    for (size_t block = blocks.begin; status == HSLAB_OK && block < blocks.end; block++) {
        hslab_routing_take(tracer->routing, block, arrivals);
        status = follow_all(tracer, arrivals, hslab_routing_arrivals(tracer->routing, block), err);
    }
    return hslab_agree(tracer->blocks.world, status, err);
}

/* Share the waiting particles evenly, in order of block, and follow them. Collective. */
static enum hslab_status run_sorted_round(struct hslab_tracer *tracer, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = tracer->blocks.world;
    const size_t n = tracer->waiting_count;
    uint64_t *keys;
    if (hslab_agree(world, HSLAB_BULK(&local, keys, n, err), err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++)
        keys[i] = tracer->destinations[i];

    struct hslab_sort *sort;
    if (hslab_sort_words(&local, &sort, world, keys, 1, n, HSLAB_TIES_SPREAD, err))
        return HSLAB_FAILED;
    if (hslab_sort_carry(sort, tracer->waiting, sizeof *tracer->waiting, err))
        return HSLAB_FAILED;
    tracer->waiting_count = 0;

    const struct particle *arrivals = hslab_sort_take_all(&local, sort, err);
    const enum hslab_status status =
        arrivals ? follow_all(tracer, arrivals, sort->arrivals, err) : HSLAB_FAILED;
    return hslab_agree(world, status, err);
}

/* Whether the routing that is planned for so many particles overloads a rank. Collective. */
static bool overloads_a_rank(const struct hslab_tracer *tracer, size_t moving)
{
    const struct hslab_world *world = tracer->blocks.world;
    size_t most = 0;
    for (size_t block = tracer->blocks.local.begin; block < tracer->blocks.local.end; block++)
        most += hslab_routing_arrivals(tracer->routing, block);
    hslab_all_reduce(world, &most, 1, HSLAB_MAX);

    const size_t mean = hslab_ceil_div(moving, world->size);
    const size_t excess = most - hslab_min(mean + mean / 2, most);
    return hslab_saturating_product(excess, tracer->params.steps) > LEAST_EXCESS_STEPS;
}

/* Send and follow particles until all have stopped. This rank has started count. Collective. */
static enum hslab_status run_rounds(struct hslab_tracer *tracer, size_t count,
                                    struct hslab_error *err)
{
    const struct hslab_world *world = tracer->blocks.world;
    hslab_all_reduce(world, &count, 1, HSLAB_SUM);
    tracer->started = tracer->started % hslab_max(tracer->rows.count, 1) + count;
    for (;;) {
        size_t moving = tracer->waiting_count;
        hslab_all_reduce(world, &moving, 1, HSLAB_SUM);
        hslab_report_progress(world, "advecting", tracer->started - moving, tracer->rows.count);
        if (moving == 0)
            return HSLAB_OK;

        if (hslab_routing_plan(tracer->routing, tracer->destinations, tracer->waiting_count, err))
            return HSLAB_FAILED;
        enum hslab_status status;
        if (overloads_a_rank(tracer, moving))
            status = run_sorted_round(tracer, err);
        else
            status = run_routed_round(tracer, err);
        if (status)
            return HSLAB_FAILED;
    }
}

/* Send each vertex that was found to the rank that has its row. Collective. */
static enum hslab_status send_to_owners(struct hslab_pool *pool, struct hslab_vertices *received,
                                        const struct hslab_tracer *tracer, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = tracer->rows.world;
    const struct hslab_vertices *found = &tracer->found;
    struct hslab_blocks ranks; /* a block for each rank, to route to */
    struct hslab_routing *routing;
    if (hslab_blocks_create(&local, &ranks, world, 1, err))
        return HSLAB_FAILED;
    if (hslab_routing_create(&local, &routing, &ranks, err))
        return HSLAB_FAILED;

    uint32_t *owners;
    enum hslab_status status = HSLAB_BULK(&local, owners, found->count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < found->count; i++)
        owners[i] = (uint32_t)hslab_blocks_rank_of(&tracer->rows, found->items[i].row);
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

static enum hslab_status allocate_tracer(struct hslab_pool *pool, struct hslab_tracer **created,
                                         const struct hslab_mesh *mesh, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *created, 1, err))
        return HSLAB_FAILED;
    struct hslab_tracer *tracer = *created;
    tracer->cache = hslab_subpool(pool, err);
    if (!tracer->cache)
        return HSLAB_FAILED;
    tracer->lookups = hslab_alloc(pool, mesh->block_count, sizeof(void *), err);
    return HSLAB_CHECK_POINTER(tracer->lookups);
}

enum hslab_status hslab_tracer_create(struct hslab_pool *pool, struct hslab_tracer **created,
                                      const struct hslab_world *world, struct hslab_mesh *mesh,
                                      struct hslab_positions *positions,
                                      const struct hslab_trace_params *params,
                                      struct hslab_error *err)
{
    if (hslab_agree(world, allocate_tracer(pool, created, mesh, err), err))
        return HSLAB_FAILED;
    struct hslab_tracer *tracer = *created;
    tracer->params = *params;
    tracer->mesh = mesh;
    tracer->positions = positions;
    tracer->filler = (struct hslab_ghost_filler){.pool = pool, .mesh = mesh};
    hslab_mesh_allow_cache(mesh, params->memory / 8);

    const struct hslab_range rows = hslab_table_share(world, positions->table);
    if (hslab_blocks_create(pool, &tracer->rows, world, rows.end - rows.begin, err))
        return HSLAB_FAILED;
    return hslab_blocks_share(pool, &tracer->blocks, world, mesh->block_count, err);
}

/* Trace rows, with the tracer's pool set. Collective. */
static enum hslab_status trace_rows(struct hslab_pool *pool, struct hslab_vertices *vertices,
                                    struct hslab_tracer *tracer, struct hslab_range rows,
                                    struct hslab_error *err)
{
    tracer->waiting = NULL;
    tracer->destinations = NULL;
    tracer->waiting_count = 0;
    tracer->found = (struct hslab_vertices){0};
    if (hslab_routing_create(tracer->pool, &tracer->routing, &tracer->blocks, err))
        return HSLAB_FAILED;
    if (hslab_agree(tracer->blocks.world, start_particles(tracer, rows, err), err))
        return HSLAB_FAILED;
    if (run_rounds(tracer, rows.end - rows.begin, err))
        return HSLAB_FAILED;
    return send_to_owners(pool, vertices, tracer, err);
}

enum hslab_status hslab_trace(struct hslab_pool *pool, struct hslab_vertices *vertices,
                              struct hslab_tracer *tracer, struct hslab_range rows, bool paths,
                              struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    tracer->pool = &local;
    tracer->paths = paths;
    const enum hslab_status status = trace_rows(pool, vertices, tracer, rows, err);
    tracer->pool = NULL;
    return status;
}
