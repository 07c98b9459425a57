#include "particle/deposit/send.h"

#include "par/blocks/routing.h"

/* A batch's particles, and then a copy of a particle for each further slab that it reaches. */
#define MOST_COPIES (HSLAB_MOST_REACH * HSLAB_LANE_BATCH)

struct hslab_sending_lane {
    uint32_t *destinations; /* of each particle and copy, for all the lane's batches */
    size_t count;           /* of those */
    size_t packed;          /* how many of them the routing has been given */
    struct hslab_sum sums[HSLAB_WEIGHT_SUMS];
    struct hslab_grid_particle particles[MOST_COPIES];
};

enum hslab_status hslab_sender_start(struct hslab_pool *pool, struct hslab_particle_sender *sender,
                                     const struct hslab_world *world,
                                     const struct hslab_positions *positions,
                                     const struct hslab_column *weight,
                                     const struct hslab_spreading *spreading, size_t threads,
                                     struct hslab_error *err)
{
    const struct hslab_range rows = hslab_table_share(world, positions->table);
    const size_t lanes = hslab_lane_count(positions->table->rows / world->size, threads);
    *sender = (struct hslab_particle_sender){
        .world = world,
        .positions = positions,
        .spreading = spreading,
    };
    return hslab_lanes_start(pool, &sender->lanes, positions, weight, rows, lanes, err) ||
           HSLAB_NEW(pool, sender->sending, lanes, err) ||
           HSLAB_BULK(pool, sender->destinations, HSLAB_MOST_REACH * (rows.end - rows.begin), err);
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
    for (size_t l = 0; l < lanes->count; l++) {
        const size_t earlier_rows = lanes->items[l].rows.begin - lanes->items[0].rows.begin;
        sender->sending[l].destinations = sender->destinations + HSLAB_MOST_REACH * earlier_rows;
        sender->sending[l].count = 0;
        sender->sending[l].packed = 0;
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
        uint32_t *place = sender->destinations + total;
        if (place != lane->destinations)
            memmove(place, lane->destinations, lane->count * sizeof *place);
        lane->destinations = place;
        total += lane->count;
    }
    return total;
}

/* Choose the task of each particle, and plan each lane's routing. Collective. */
static enum hslab_status plan_routings(struct hslab_pool *pool,
                                       struct hslab_particle_sender *sender,
                                       const struct hslab_blocks *slabs, struct hslab_error *err)
{
    const size_t shared_out = sender->world->size > 1 ? join_destinations(sender) : 0;
    if (hslab_plan_tasks(pool, &sender->tasks, slabs, sender->destinations, shared_out, err))
        return HSLAB_FAILED;

    struct hslab_deposit_arrivals *arrivals = &sender->arrivals;
    *arrivals = (struct hslab_deposit_arrivals){.count = sender->lanes.count};
    arrivals->routings = hslab_alloc(pool, arrivals->count, sizeof(void *), err);
    if (hslab_agree(sender->world, HSLAB_CHECK_POINTER(arrivals->routings), err))
        return HSLAB_FAILED;

    for (size_t l = 0; l < arrivals->count; l++) {
        const struct hslab_sending_lane *lane = &sender->sending[l];
        if (hslab_routing_create(pool, &arrivals->routings[l], &sender->tasks.blocks, err))
            return HSLAB_FAILED;
        struct hslab_routing *routing = arrivals->routings[l];
        if (hslab_routing_plan(routing, lane->destinations, lane->count, err))
            return HSLAB_FAILED;
        if (hslab_routing_start(routing, sizeof(struct hslab_grid_particle), err))
            return HSLAB_FAILED;
        arrivals->most = hslab_max(arrivals->most, hslab_routing_most_arrivals(routing));
    }
    return HSLAB_OK;
}

/* The visitor of the second pass: hand the particles and copies over in the order of the first. */
static enum hslab_status pack_batch(void *context, const struct hslab_lane_batch *batch,
                                    struct hslab_error *err)
{
    const struct hslab_particle_sender *sender = context;
    struct hslab_sending_lane *lane = &sender->sending[batch->lane];
    if (place_particles(sender, batch, lane->particles, err))
        return HSLAB_FAILED;

    uint32_t unused[MOST_COPIES]; /* the routing has the destinations already */
    const size_t count = hslab_find_slabs(sender->spreading, lane->particles, batch->count, unused);
    hslab_routing_add(sender->arrivals.routings[batch->lane], lane->particles, lane->packed, count);
    lane->packed += count;
    return HSLAB_OK;
}

enum hslab_status hslab_sender_send(struct hslab_pool *pool, struct hslab_particle_sender *sender,
                                    const struct hslab_blocks *slabs, struct hslab_error *err)
{
    if (plan_routings(pool, sender, slabs, err))
        return HSLAB_FAILED;
    const enum hslab_status status = hslab_lanes_visit(&sender->lanes, pack_batch, sender, err);
    if (hslab_agree(sender->world, status, err))
        return HSLAB_FAILED;
    for (size_t l = 0; l < sender->arrivals.count; l++)
        hslab_routing_finish(sender->arrivals.routings[l]);
    return HSLAB_OK;
}
