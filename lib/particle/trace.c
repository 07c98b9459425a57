#include "particle/trace.h"

#include "mesh/cursor.h"
#include "mesh/rows.h"
#include "par/blocks.h"
#include "par/blocks/routing.h"
#include "par/sort.h"
#include "par/threads.h"
#include "particle/follow.h"

/* A rank is overloaded if it has half as much again as the mean, and this many steps besides. */
#define LEAST_EXCESS_STEPS 10000

struct hslab_tracer {
    struct hslab_flow flow;
    struct hslab_positions *positions;
    struct hslab_blocks rows; /* a block for each row, to look up its rank */
    struct hslab_blocks blocks;
    size_t started; /* how many rows have been, on all ranks, for the progress line */

    /* The blocks that are loaded. When they take too much memory, all are dropped at once. */
    struct hslab_ghost_filler filler;
    struct hslab_pool *cache;
    size_t cached_bytes;

    /* The rest is for one call of hslab_trace(), and is in its pool. */
    struct hslab_pool *pool;
    bool paths;
    struct hslab_routing *routing;

    /* The particles that wait for the next round, and the block that each needs. */
    struct hslab_particle *waiting;
    uint32_t *destinations;
    size_t waiting_count;

    struct hslab_vertices found; /* on this rank, of any rank's rows */
};

static enum hslab_status add_waiting(struct hslab_tracer *tracer,
                                     const struct hslab_particle *particle, struct hslab_error *err)
{
    const size_t n = tracer->waiting_count;
    if (HSLAB_GROW(tracer->pool, tracer->waiting, n, err) ||
        HSLAB_GROW(tracer->pool, tracer->destinations, n, err))
        return HSLAB_FAILED;
    tracer->waiting[n] = *particle;
    tracer->destinations[n] = (uint32_t)particle->block;
    tracer->waiting_count++;
    return HSLAB_OK;
}

static bool is_cache_full(const struct hslab_tracer *tracer)
{
    return tracer->cached_bytes > tracer->flow.params.memory;
}

/* Load a block, unless it is loaded. */
static enum hslab_status load_block(struct hslab_tracer *tracer, size_t block,
                                    struct hslab_error *err)
{
    if (tracer->flow.lookups[block])
        return HSLAB_OK;
    if (is_cache_full(tracer)) {
        hslab_pool_release(tracer->cache);
        memset(tracer->flow.lookups, 0, tracer->blocks.count * sizeof(void *));
        tracer->cached_bytes = 0;
    }

    struct hslab_lookup *lookups;
    if (HSLAB_NEW(tracer->cache, lookups, tracer->flow.params.field_count, err))
        return HSLAB_FAILED;
    for (size_t f = 0; f < tracer->flow.params.field_count; f++) {
        struct hslab_buffer values = {0};
        if (hslab_lookup_open(&lookups[f], &tracer->filler, tracer->flow.params.fields[f], block,
                              HSLAB_SAMPLE_LINEAR, tracer->cache, &values, err))
            return HSLAB_FAILED;
        tracer->cached_bytes += values.bytes;
    }
    tracer->flow.lookups[block] = lookups;
    return HSLAB_OK;
}

/* Follow n particles through the blocks that are loaded. Each then stops or waits. */
static enum hslab_status follow(struct hslab_tracer *tracer, struct hslab_particle *particles,
                                size_t n, struct hslab_error *err)
{
    struct hslab_vertices *found = &tracer->found;
    if (hslab_follow(tracer->pool, tracer->paths ? found : NULL, &tracer->flow, particles, n, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        const struct hslab_vertex *start = &particles[i].start;
        const enum hslab_status status = start->stop == HSLAB_STOP_MOVING
                                             ? add_waiting(tracer, &particles[i], err)
                                             : hslab_add_vertex(tracer->pool, found, start, err);
        if (status)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Make a particle of each of some rows, and follow it through the blocks that are loaded. */
static enum hslab_status start_particles(struct hslab_tracer *tracer, struct hslab_range rows,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t dimensions = tracer->positions->dimensions;
    const size_t n = rows.end - rows.begin;
    double *points;
    struct hslab_particle *particles;
    if (hslab_positions_load(&local, &points, tracer->positions, rows, false, err) ||
        HSLAB_BULK(&local, particles, n, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < n; i++) {
        struct hslab_particle *particle = &particles[i];
        *particle = (struct hslab_particle){.start.row = rows.begin + i};
        memcpy(particle->start.x, points + i * dimensions, dimensions * sizeof *points);
        memcpy(particle->place, particle->start.x, sizeof particle->place);
        uint32_t block;
        hslab_mesh_place(tracer->flow.mesh, particle->place, 1, &block);
        particle->block = block;
    }
    return follow(tracer, particles, n, err);
}

/* Follow n particles that have come here in order of block, as many at once as can have theirs. */
static enum hslab_status follow_all(struct hslab_tracer *tracer, struct hslab_particle *particles,
                                    size_t n, struct hslab_error *err)
{
    size_t end = 0;
    while (end < n) {
        const size_t first = end;
        do {
            if (load_block(tracer, particles[end].block, err))
                return HSLAB_FAILED;
            end++;
        } while (end < n && (tracer->flow.lookups[particles[end].block] || !is_cache_full(tracer)));
        if (follow(tracer, particles + first, end - first, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* How many particles the planned routing brings to this rank. */
static size_t count_arrivals(const struct hslab_tracer *tracer)
{
    size_t count = 0;
    for (size_t block = tracer->blocks.local.begin; block < tracer->blocks.local.end; block++)
        count += hslab_routing_arrivals(tracer->routing, block);
    return count;
}

static enum hslab_status follow_arrivals(struct hslab_tracer *tracer, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_particle *arrivals;
    if (HSLAB_BULK(&local, arrivals, count_arrivals(tracer), err))
        return HSLAB_FAILED;
    size_t count = 0;
    for (size_t block = tracer->blocks.local.begin; block < tracer->blocks.local.end; block++) {
        hslab_routing_take(tracer->routing, block, arrivals + count);
        count += hslab_routing_arrivals(tracer->routing, block);
    }
    return follow_all(tracer, arrivals, count, err);
}

/* Send the waiting particles to the owners of their blocks, and follow them there. Collective. */
static enum hslab_status run_routed_round(struct hslab_tracer *tracer, struct hslab_error *err)
{
    if (hslab_routing_send(tracer->routing, tracer->waiting, sizeof *tracer->waiting, err))
        return HSLAB_FAILED;
    tracer->waiting_count = 0;
    return hslab_agree(tracer->blocks.world, follow_arrivals(tracer, err), err);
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

    struct hslab_particle *arrivals = hslab_sort_take_all(&local, sort, err);
    const enum hslab_status status =
        arrivals ? follow_all(tracer, arrivals, sort->arrivals, err) : HSLAB_FAILED;
    return hslab_agree(world, status, err);
}

/* Whether the routing that is planned for so many particles overloads a rank. Collective. */
static bool overloads_a_rank(const struct hslab_tracer *tracer, size_t moving)
{
    const struct hslab_world *world = tracer->blocks.world;
    size_t most = count_arrivals(tracer);
    hslab_all_reduce(world, &most, 1, HSLAB_MAX);

    const size_t mean = hslab_ceil_div(moving, world->size);
    const size_t excess = most - hslab_min(mean + mean / 2, most);
    return hslab_saturating_product(excess, tracer->flow.params.steps) > LEAST_EXCESS_STEPS;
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
    tracer->flow.lookups = hslab_alloc(pool, mesh->block_count, sizeof(void *), err);
    return HSLAB_CHECK_POINTER(tracer->flow.lookups);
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
    tracer->flow.params = *params;
    tracer->flow.mesh = mesh;
    tracer->flow.threads = hslab_thread_count(world);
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
