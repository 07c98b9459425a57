/*
 * A world is the set of ranks that work together: this process alone, or an MPI communicator.
 * Algorithms written on it never ask which.
 *
 * A collective call is made by every rank, in the same order, and returns the same status on all.
 * After local work that can fail, and before the next collective call, ranks call hslab_agree().
 * Waiting ranks sleep, so they leave their cores to the stages before them in a pipe.
 */
#pragma once

#include "base/pool.h"

struct hslab_world {
    size_t rank, size;
    size_t node_size;                  /* ranks of the whole job on this node */
    bool one_node;                     /* whether every rank is */
    struct hslab_transport *transport; /* NULL without MPI */

    /* Told how far the work has come, if not NULL. */
    void (*progress)(void *context, const char *activity, size_t done, size_t total);
    void *progress_context;
};

#define HSLAB_ALONE ((struct hslab_world){.size = 1, .node_size = 1, .one_node = true})

/*
 * Join the ranks that a launcher started, or be alone, without MPI, if none did. Also selects the
 * best vector kernels that every rank has. Call hslab_world_stop() even after a failure.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_world_start(struct hslab_world *world,
                                                    struct hslab_error *err);
void hslab_world_stop(struct hslab_world *world);

/* The same on a duplicate of a caller's communicator, which lasts as long as pool. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_world_adopt(struct hslab_pool *pool,
                                                    struct hslab_world *world, MPI_Comm comm,
                                                    struct hslab_error *err);

/*
 * Divide the ranks into count <= size gangs of consecutive ranks, as hslab_share() does, and give
 * this rank's gang and its index. The gang lasts as long as pool. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_world_split(struct hslab_pool *pool,
                                                    const struct hslab_world *world, size_t count,
                                                    struct hslab_world *gang, size_t *index,
                                                    struct hslab_error *err);

static inline void hslab_report_progress(const struct hslab_world *world, const char *activity,
                                         size_t done, size_t total)
{
    if (world->progress)
        world->progress(world->progress_context, activity, done, total);
}

/* This rank's share of n consecutive items. */
static inline struct hslab_range hslab_my_share(const struct hslab_world *world, size_t n)
{
    return hslab_share(n, world->rank, world->size);
}
