#include "particle/deposit/send.h"

#include "par/blocks/routing.h"
#include "par/threads.h"

struct hslab_sending_lane {
    uint32_t *destinations; /* of each particle and copy, for all the lane's batches */
    size_t count;           /* of those */
    size_t sent;            /* how many of them have gone in earlier steps */
    struct hslab_sum sums[HSLAB_WEIGHT_SUMS];
    struct hslab_routing *routing;

    /* For each batch of a step: its particles, and a copy for each further slab that one reaches.
     */
    struct hslab_grid_particle *particles;
    size_t packed;
};

enum hslab_status hslab_sender_start(struct hslab_pool *pool, struct hslab_particle_sender *sender,
                                     const struct hslab_world *world,
                                     const struct hslab_positions *positions,
                                     const struct hslab_column *weight,
                                     const struct hslab_spreading *spreading, size_t threads,
                                     size_t memory, struct hslab_error *err)
{
    const struct hslab_range rows = hslab_table_share(world, positions->table);
    const size_t fitting = memory / (4 * HSLAB_LANE_STEP * sizeof(struct hslab_grid_particle));
    const size_t lanes =
        hslab_lane_count(positions->table->rows / world->size, hslab_min(threads, fitting));
    *sender = (struct hslab_particle_sender){
        .world = world,
        .positions = positions,
        .spreading = spreading,
        .memory = memory,
    };
    const size_t bytes = spreading->reach * (rows.end - rows.begin) * sizeof(uint32_t);
    if (hslab_lanes_start(pool, &sender->lanes, positions, weight, rows, lanes, err) ||
        HSLAB_NEW(pool, sender->sending, lanes, err) ||
        hslab_paged_create(pool, &sender->destinations, bytes, memory / 4, err))
        return HSLAB_FAILED;

    const size_t step_rows = hslab_min(hslab_lane_length(&sender->lanes), HSLAB_LANE_STEP);
    for (size_t l = 0; l < lanes; l++) {
        if (HSLAB_BULK(pool, sender->sending[l].particles, spreading->reach * step_rows, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Work out where the rows of a batch are on the grid. */
static enum hslab_status place_particles(const struct hslab_particle_sender *sender,
                                         const struct hslab_lane_batch *batch,
                                         struct hslab_grid_particle *particles,
                                         struct hslab_error *err)
{
    const struct hslab_table *table = sender->positions->table;
    double low[3] = {0};
    double period[3] = {1, 1, 1};
    double cells_per_length[3] = {0};
    HSLAB_ASSUME(sender->positions->dimensions <= 3);
    for (size_t axis = 0; axis < sender->positions->dimensions; axis++) {
        low[axis] = table->box_low[axis];
        period[axis] = table->period[axis];
        cells_per_length[axis] = (double)sender->spreading->size / period[axis];
    }

    for (size_t i = 0; i < batch->count; i++) {
        const double *x = batch->points[i];
        const struct hslab_grid_particle particle = {
            .place = {hslab_wrapped(x[0] - low[0], period[0]) * cells_per_length[0],
                      hslab_wrapped(x[1] - low[1], period[1]) * cells_per_length[1],
                      hslab_wrapped(x[2] - low[2], period[2]) * cells_per_length[2]},
            .weight = batch->weights ? batch->weights[i] : 1,
        };
        if (!isfinite(particle.place[0] + particle.place[1] + particle.place[2] + particle.weight))
            return hslab_fail(
                err, "%s: row %zu has no finite position or weight; leave it out with --where",
                table->name, batch->first + i);
        particles[i] = particle;
    }
    return HSLAB_OK;
}

static void sum_weights(struct hslab_sum *sums, const struct hslab_lane_batch *batch)
{
    const size_t n = batch->count;
    const double *weights = batch->weights;
    if (!weights) {
        const double count = (double)n;
        for (size_t s = 0; s < HSLAB_WEIGHT_SUMS; s++)
            hslab_sum_add(&sums[s], &count, 1);
        return;
    }

    double terms[HSLAB_LANE_BATCH];
    hslab_sum_add(&sums[HSLAB_WEIGHTS], weights, n);
    for (size_t i = 0; i < n; i++)
        terms[i] = fabs(weights[i]);
    hslab_sum_add(&sums[HSLAB_WEIGHT_SIZES], terms, n);
    for (size_t i = 0; i < n; i++)
        terms[i] = weights[i] * weights[i];
    hslab_sum_add(&sums[HSLAB_WEIGHT_SQUARES], terms, n);
}

/* The visitor of the first pass. */
static enum hslab_status address_batch(void *context, const struct hslab_lane_batch *batch,
                                       struct hslab_error *err)
{
    const struct hslab_particle_sender *sender = context;
    struct hslab_sending_lane *lane = &sender->sending[batch->lane];
    if (place_particles(sender, batch, lane->particles, err))
        return HSLAB_FAILED;
    if (sender->summing)
        sum_weights(lane->sums, batch);

    uint32_t *destinations = lane->destinations + lane->count;
    const size_t count =
        hslab_find_slabs(sender->spreading, lane->particles, batch->count, destinations);
    if (sender->world->size > 1)
        hslab_add_bands(sender->spreading, lane->particles, count, destinations);
    lane->count += count;
    return HSLAB_OK;
}

enum hslab_status hslab_sender_address(struct hslab_particle_sender *sender, struct hslab_sum *sums,
                                       struct hslab_error *err)
{
    struct hslab_lanes *lanes = &sender->lanes;
    uint32_t *room = sender->destinations.data;
    for (size_t l = 0; l < lanes->count; l++) {
        const size_t earlier_rows = lanes->items[l].rows.begin - lanes->items[0].rows.begin;
        sender->sending[l].destinations = room + sender->spreading->reach * earlier_rows;
        sender->sending[l].count = 0;
        sender->sending[l].sent = 0;
    }
    sender->summing = sums != NULL;
    if (hslab_agree(sender->world, hslab_lanes_visit(lanes, address_batch, sender, err), err))
        return HSLAB_FAILED;
    if (!sums)
        return HSLAB_OK;

    for (size_t s = 0; s < HSLAB_WEIGHT_SUMS; s++) {
        sums[s] = (struct hslab_sum){0};
        for (size_t l = 0; l < lanes->count; l++)
            hslab_sum_merge(&sums[s], &sender->sending[l].sums[s]);
    }
    hslab_all_reduce(sender->world, sums, HSLAB_WEIGHT_SUMS * HSLAB_SUM_WORDS, HSLAB_SUM);
    return HSLAB_OK;
}

/* Close the gaps between the lanes' destinations, and return how many there are in all. */
static size_t join_destinations(struct hslab_particle_sender *sender)
{
    size_t total = 0;
    for (size_t l = 0; l < sender->lanes.count; l++) {
        struct hslab_sending_lane *lane = &sender->sending[l];
        uint32_t *place = (uint32_t *)sender->destinations.data + total;
        if (place != lane->destinations)
            memmove(place, lane->destinations, lane->count * sizeof *place);
        lane->destinations = place;
        total += lane->count;
    }
    return total;
}

/* Make room for the particles that will come to this rank's tasks. Collective. */
static enum hslab_status lay_out_arrivals(struct hslab_pool *pool,
                                          struct hslab_particle_sender *sender,
                                          struct hslab_error *err)
{
    const struct hslab_blocks *tasks = &sender->tasks.blocks;
    const size_t held = hslab_blocks_held(tasks);
    struct hslab_deposit_arrivals *arrivals = &sender->arrivals;
    size_t *counts;
    enum hslab_status status = HSLAB_NEW(pool, counts, tasks->count, err) ||
                               HSLAB_NEW(pool, arrivals->starts, held + 1, err) ||
                               HSLAB_NEW(pool, sender->next, held, err);
    if (hslab_agree(sender->world, status, err))
        return HSLAB_FAILED;
    for (size_t l = 0; l < sender->lanes.count; l++) {
        const uint32_t *destinations = sender->sending[l].destinations;
        const size_t n = sender->sending[l].count;
        for (size_t i = 0; i < n; i++)
            counts[destinations[i]]++;
    }
    hslab_all_reduce(sender->world, counts, tasks->count, HSLAB_SUM);

    arrivals->first_task = tasks->local.begin;
    for (size_t t = 0; t < held; t++) {
        sender->next[t] = arrivals->starts[t];
        arrivals->starts[t + 1] = arrivals->starts[t] + counts[arrivals->first_task + t];
    }
    const size_t bytes = arrivals->starts[held] * sizeof(struct hslab_grid_particle);
    status = hslab_paged_create(pool, &arrivals->particles, bytes, sender->memory, err);
    return hslab_agree(sender->world, status, err);
}

/* The visitor of the second pass, which makes the particles and copies in the order of the first.
 */
static enum hslab_status pack_batch(void *context, const struct hslab_lane_batch *batch,
                                    struct hslab_error *err)
{
    const struct hslab_particle_sender *sender = context;
    struct hslab_sending_lane *lane = &sender->sending[batch->lane];
    struct hslab_grid_particle *particles = lane->particles + lane->packed;
    if (place_particles(sender, batch, particles, err))
        return HSLAB_FAILED;

    uint32_t unused[HSLAB_MOST_REACH * HSLAB_LANE_BATCH]; /* the destinations are known already */
    lane->packed += hslab_find_slabs(sender->spreading, particles, batch->count, unused);
    return HSLAB_OK;
}

/* A task: hand what a lane has packed to its routing. */
static enum hslab_status hand_over(void *context, size_t l, size_t thread, struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct hslab_particle_sender *sender = context;
    struct hslab_sending_lane *lane = &sender->sending[l];
    hslab_routing_add(lane->routing, lane->particles, 0, lane->packed);
    lane->sent += lane->packed;
    lane->packed = 0;
    return HSLAB_OK;
}

/* A task: add what the routings have brought for one local task to its arrivals. */
static enum hslab_status take_in(void *context, size_t t, size_t thread, struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct hslab_particle_sender *sender = context;
    struct hslab_grid_particle *particles = sender->arrivals.particles.data;
    const size_t task = sender->arrivals.first_task + t;
    for (size_t l = 0; l < sender->lanes.count; l++) {
        const struct hslab_routing *routing = sender->sending[l].routing;
        hslab_routing_take(routing, task, particles + sender->next[t]);
        sender->next[t] += hslab_routing_arrivals(routing, task);
    }
    return HSLAB_OK;
}

/* Send what the lanes have packed. Collective. */
static enum hslab_status send_packed(struct hslab_particle_sender *sender, struct hslab_error *err)
{
    const size_t lanes = sender->lanes.count;
    for (size_t l = 0; l < lanes; l++) {
        const struct hslab_sending_lane *lane = &sender->sending[l];
        if (hslab_routing_plan(lane->routing, lane->destinations + lane->sent, lane->packed, err))
            return HSLAB_FAILED;
        if (hslab_routing_start(lane->routing, sizeof *lane->particles, err))
            return HSLAB_FAILED;
    }
    if (hslab_agree(sender->world, hslab_parallel_for(lanes, lanes, hand_over, sender, err), err))
        return HSLAB_FAILED;
    for (size_t l = 0; l < lanes; l++)
        hslab_routing_finish(sender->sending[l].routing);

    const size_t tasks = hslab_blocks_held(&sender->tasks.blocks);
    return hslab_agree(sender->world, hslab_parallel_for(lanes, tasks, take_in, sender, err), err);
}

enum hslab_status hslab_sender_send(struct hslab_pool *pool, struct hslab_particle_sender *sender,
                                    const struct hslab_blocks *slabs, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = sender->world;
    const size_t shared_out = world->size > 1 ? join_destinations(sender) : 0;
    if (hslab_plan_tasks(pool, &sender->tasks, slabs, sender->destinations.data, shared_out, err))
        return HSLAB_FAILED;
    if (lay_out_arrivals(pool, sender, err))
        return HSLAB_FAILED;
    for (size_t l = 0; l < sender->lanes.count; l++) {
        if (hslab_routing_create(&local, &sender->sending[l].routing, &sender->tasks.blocks, err))
            return HSLAB_FAILED;
    }

    size_t steps = hslab_ceil_div(hslab_lane_length(&sender->lanes), HSLAB_LANE_STEP);
    hslab_all_reduce(world, &steps, 1, HSLAB_MAX);
    size_t done = 0;
    for (size_t step = 0; step < steps; step++) {
        if (hslab_agree(world, hslab_lanes_step(&sender->lanes, &done, pack_batch, sender, err),
                        err))
            return HSLAB_FAILED;
        if (send_packed(sender, err))
            return HSLAB_FAILED;
        hslab_paged_drop(&sender->destinations);
        hslab_paged_drop(&sender->arrivals.particles);
    }
    return HSLAB_OK;
}
