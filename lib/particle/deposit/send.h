/*
 * Sending particles to the slabs that they reach. The table is read twice, which is cheaper than
 * holding it: first to find the slabs, so that the routing can be planned, and then to send the
 * particles. They go a step at a time, and each lane of the table has a thread and a routing of its
 * own.
 */
#pragma once

#include "kernel/exact.h"
#include "particle/deposit/helpers.h"
#include "table/points/lanes.h"

/* The sums over all particles: of w, |w| and w^2. */
enum { HSLAB_WEIGHTS, HSLAB_WEIGHT_SIZES, HSLAB_WEIGHT_SQUARES, HSLAB_WEIGHT_SUMS };

struct hslab_particle_sender {
    struct hslab_deposit_tasks tasks;
    struct hslab_deposit_arrivals arrivals; /* once the particles have been sent */

    /* Private. */
    const struct hslab_world *world;
    const struct hslab_positions *positions;
    const struct hslab_spreading *spreading;
    struct hslab_lanes lanes;
    struct hslab_sending_lane *sending; /* by lane */
    struct hslab_paged destinations;    /* room for those of all the lanes */
    size_t *next; /* by local task: where its next particles go among the arrivals */
    size_t memory;
    bool summing; /* whether the first pass adds up the weights */
};

/*
 * Get ready to send this rank's share of a table. weight has no name if every weight is 1. The
 * particles that exceed memory go into scratch files. The positions and the spreading have to last
 * as long as the sender.
 */
HSLAB_NODISCARD enum hslab_status hslab_sender_start(
    struct hslab_pool *pool, struct hslab_particle_sender *sender, const struct hslab_world *world,
    const struct hslab_positions *positions, const struct hslab_column *weight,
    const struct hslab_spreading *spreading, size_t threads, size_t memory,
    struct hslab_error *err);

/*
 * The first pass. Unless sums is NULL, its HSLAB_WEIGHT_SUMS items get the sums over all the ranks.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_sender_address(struct hslab_particle_sender *sender,
                                                       struct hslab_sum *sums,
                                                       struct hslab_error *err);

/* The second pass, which uses up the first. The tasks and arrivals are in pool. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_sender_send(struct hslab_pool *pool,
                                                    struct hslab_particle_sender *sender,
                                                    const struct hslab_blocks *slabs,
                                                    struct hslab_error *err);
