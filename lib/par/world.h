/*
 * A world is the set of ranks that work together: an MPI communicator, or this process alone with
 * no MPI at all. Code that is written on a world is the same for both. Typically each rank takes
 * its share of the work, and the ranks then combine what they found:
 *
 *     const struct hslab_range mine = hslab_my_share(world, row_count);
 *     size_t matches = 0;
 *     for (size_t row = mine.begin; row < mine.end; row++)
 *         if (is_match(row))
 *             matches++;
 *     hslab_all_reduce(world, &matches, 1, HSLAB_SUM);
 *
 * A function whose comment says "Collective" must be called by every rank of the world, in the same
 * order, and returns the same status on all of them. par/collective.h has the basic ones, and shows
 * how to fail without leaving other ranks waiting. A rank that waits sleeps, which leaves its core
 * to the earlier stages of a pipe.
 */
#pragma once

#include "base/pool.h"

struct hslab_world {
    size_t rank, size; /* this rank's index, and the number of ranks */
    size_t node_size;  /* how many ranks of the whole job are on this node */
    size_t node_rank;  /* this rank's index among those */
    size_t node_cores; /* in the CPU sets of those ranks together; 0 if unknown */
    bool one_node;     /* whether the whole job is on this node */
    bool one_thread;   /* whether a program has started MPI with no room for our threads */
    bool gpu_aware;    /* whether MPI is handed the memory of devices */
    struct hslab_transport *transport; /* the communicator; NULL if the process is alone */

    /* Called by hslab_report_progress(), unless it is NULL. */
    void (*progress)(void *context, const char *activity, size_t done, size_t total);
    void *progress_context;
};

/* The world of this process alone. One rank can use it to call a collective function by itself. */
#define HSLAB_ALONE ((struct hslab_world){.size = 1, .node_size = 1, .one_node = true})

/*
 * Make the world of a program. If a launcher such as mpiexec started several ranks, this
 * initialises MPI; otherwise the process is alone. It also selects the best vector kernels that
 * every rank has. Call hslab_world_stop() even after a failure. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_world_start(struct hslab_world *world,
                                                    struct hslab_error *err);

/* Fail unless every rank runs the same tool with the same arguments. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_world_check_command(const struct hslab_world *world,
                                                            const char *tool, int argc, char **argv,
                                                            struct hslab_error *err);

/* Wait for all the ranks, and finalise MPI if hslab_world_start() initialised it. Collective. */
void hslab_world_stop(struct hslab_world *world);

/*
 * Make a world from a duplicate of the caller's communicator, and select the vector kernels. The
 * world lasts as long as pool. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_world_adopt(struct hslab_pool *pool,
                                                    struct hslab_world *world, MPI_Comm comm,
                                                    struct hslab_error *err);

/*
 * Divide the world into count gangs: smaller worlds of consecutive ranks, sized as by
 * hslab_share(). count is at most world->size. Sets *gang to this rank's gang, which lasts as long
 * as pool, and *index to the gang's number. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_world_split(struct hslab_pool *pool,
                                                    const struct hslab_world *world, size_t count,
                                                    struct hslab_world *gang, size_t *index,
                                                    struct hslab_error *err);

/* Tell the user, if progress is shown, that done of total units are finished. Not collective. */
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
