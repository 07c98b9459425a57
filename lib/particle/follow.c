#include "particle/follow.h"

#include "par/threads.h"

#define STAGES 4
#define TASK_STEPS ((size_t)1 << 10) /* that a task's particles take, if they go all the way */
#define THREAD_TASKS 4               /* the fewest that are worth a thread */

/* The vertices that one thread's particles have left behind. */
struct trail {
    struct hslab_pool *pool;
    struct hslab_vertices vertices;
    char gap[64]; /* keeps the next thread's trail out of the same cache line */
};

struct following {
    const struct hslab_flow *flow;
    struct hslab_particle *particles;
    size_t count;
    size_t task_particles;
    struct trail *trails; /* by thread, or NULL if they are not wanted */
};

enum hslab_status hslab_add_vertex(struct hslab_pool *pool, struct hslab_vertices *list,
                                   const struct hslab_vertex *vertex, struct hslab_error *err)
{
    if (HSLAB_GROW(pool, list->items, list->count, err))
        return HSLAB_FAILED;
    list->items[list->count++] = *vertex;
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
static enum hslab_stop take_stage(const struct hslab_flow *flow, struct hslab_particle *particle,
                                  const struct hslab_lookup *lookups)
{
    const struct hslab_trace_params *params = &flow->params;
    const size_t dimensions = flow->mesh->dimensions;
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

/* Move one particle as far as it can go. trail may be NULL. */
static enum hslab_status follow_one(const struct hslab_flow *flow, struct hslab_particle *particle,
                                    struct trail *trail, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = flow->mesh;
    struct hslab_vertex *start = &particle->start;
    while (particle->block < mesh->block_count) {
        const struct hslab_lookup *lookups = flow->lookups[particle->block];
        if (!lookups)
            return HSLAB_OK;
        start->stop = take_stage(flow, particle, lookups);
        if (start->stop != HSLAB_STOP_MOVING)
            return HSLAB_OK;

        if (particle->stage == 0) { /* a step is complete */
            if (trail && hslab_add_vertex(trail->pool, &trail->vertices, start, err))
                return HSLAB_FAILED;
            wrap_position(mesh, particle->place);
            memcpy(start->x, particle->place, sizeof start->x);
            start->step++;
        }
        uint32_t block;
        hslab_mesh_place(mesh, particle->place, 1, &block);
        particle->block = block;
    }
    start->stop = hslab_is_finite_point(start->x, 3) ? HSLAB_STOP_OUTSIDE : HSLAB_STOP_NO_POSITION;
    return HSLAB_OK;
}

/* A task: follow some consecutive particles. */
static enum hslab_status follow_some(void *context, size_t item, size_t thread,
                                     struct hslab_error *err)
{
    const struct following *following = context;
    const size_t first = item * following->task_particles;
    const size_t end = hslab_min(first + following->task_particles, following->count);

    struct trail *trail = following->trails ? &following->trails[thread] : NULL;
    for (size_t i = first; i < end; i++) {
        /* Another thread's particle may share a cache line with this one, so work on a copy. */
        struct hslab_particle particle = following->particles[i];
        if (follow_one(following->flow, &particle, trail, err))
            return HSLAB_FAILED;
        following->particles[i] = particle;
    }
    return HSLAB_OK;
}

static enum hslab_status start_trails(struct hslab_pool *pool, struct trail **trails,
                                      size_t threads, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *trails, threads, err))
        return HSLAB_FAILED;
    for (size_t t = 0; t < threads; t++) {
        (*trails)[t].pool = hslab_subpool(pool, err);
        if (!(*trails)[t].pool)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_follow(struct hslab_pool *pool, struct hslab_vertices *passed,
                               const struct hslab_flow *flow, struct hslab_particle *particles,
                               size_t n, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct following following = {
        .flow = flow,
        .particles = particles,
        .count = n,
        .task_particles = hslab_ceil_div(TASK_STEPS, hslab_max(flow->params.steps, 1)),
    };
    const size_t tasks = hslab_ceil_div(n, following.task_particles);
    const size_t threads = hslab_min(flow->threads, hslab_max(tasks / THREAD_TASKS, 1));
    if (passed && start_trails(&local, &following.trails, threads, err))
        return HSLAB_FAILED;
    if (hslab_parallel_for(threads, tasks, follow_some, &following, err))
        return HSLAB_FAILED;

    for (size_t t = 0; passed && t < threads; t++) {
        const struct hslab_vertices *vertices = &following.trails[t].vertices;
        for (size_t v = 0; v < vertices->count; v++) {
            if (hslab_add_vertex(pool, passed, &vertices->items[v], err))
                return HSLAB_FAILED;
        }
        hslab_pool_release(following.trails[t].pool);
    }
    return HSLAB_OK;
}
