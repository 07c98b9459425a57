/*
 * Sharing a deposit's work by load. Usually each particle goes to the owner of its slab. But in a
 * zoom run a few slabs have nearly all the particles. The slabs of a rank that would be overloaded
 * are then cut into pieces, which other ranks add up. They send the owner only the cells' sums.
 *
 * A task is a slab or a piece of one. Each rank has the tasks of its own slabs, and then its
 * pieces.
 */
#pragma once

#include "par/blocks.h"
#include "particle/deposit/spread.h"
#include "pipe/paged.h"

struct hslab_deposit_tasks {
    struct hslab_blocks blocks;

    /* Private. */
    struct hslab_pool *pool;
    const struct hslab_blocks *slabs;
    bool has_pieces;            /* on any rank */
    size_t *piece_slabs;        /* the slab of each of this rank's pieces */
    struct hslab_routing *help; /* takes the sums of the pieces to their slabs */
};

/* The particles that have come to this rank's tasks. */
struct hslab_deposit_arrivals {
    struct hslab_paged particles; /* of struct hslab_grid_particle, in order of task */
    size_t first_task;
    size_t *starts; /* by local task: its first particle; then their end */
};

/* Add a task's particles to the sums of its slab. */
void hslab_add_arrivals(const struct hslab_deposit_arrivals *arrivals, size_t task,
                        const struct hslab_spreading *spreading, int64_t *cells,
                        size_t first_plane);

/*
 * Turn the slabs of n particles into addresses, which also say in which band along y each one is.
 * Pieces are made of neighbouring bands, so that they have few cells in common.
 */
void hslab_add_bands(const struct hslab_spreading *spreading,
                     const struct hslab_grid_particle *particles, size_t n, uint32_t *slabs);

/*
 * Make the tasks, and replace the destination of each of n particles by its task. On one rank the
 * destinations are slabs, and are not looked at; on several they are addresses. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_plan_tasks(struct hslab_pool *pool,
                                                   struct hslab_deposit_tasks *tasks,
                                                   const struct hslab_blocks *slabs,
                                                   uint32_t *destinations, size_t n,
                                                   struct hslab_error *err);

/* The task of one of this rank's slabs. */
size_t hslab_task_of_slab(const struct hslab_deposit_tasks *tasks, size_t slab);

/*
 * Add up the particles that have come to this rank's pieces, and send the sums to the
 * slabs. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_help_slabs(struct hslab_deposit_tasks *tasks,
                                                   const struct hslab_deposit_arrivals *arrivals,
                                                   const struct hslab_spreading *spreading,
                                                   struct hslab_error *err);

/* Add the sums that have been sent for one of this rank's slabs to its cells. */
HSLAB_NODISCARD enum hslab_status hslab_add_help(const struct hslab_deposit_tasks *tasks,
                                                 size_t slab, int64_t *cells,
                                                 struct hslab_error *err);
