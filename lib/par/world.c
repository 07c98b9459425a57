#include "par/world.h"

#include <stdlib.h>
#include <time.h>

#include "base/number.h"
#include "kernel/kernel.h"
#include "par/collective.h"
#include "par/transport.h"

/*
 * Environment variables that show that a launcher started this process. SLURM_PROCID and
 * SLURM_NTASKS are in neither list, because plain batch scripts see them too.
 */
static const char *const launcher_variables[] = {"PMI_RANK", "PMI_FD", "PMI_PORT", "PMIX_RANK",
                                                 "OMPI_COMM_WORLD_SIZE"};

/* Environment variables in which a launcher says how many processes it started. */
static const char *const task_count_variables[] = {"SLURM_STEP_NUM_TASKS", "PMI_SIZE",
                                                   "OMPI_COMM_WORLD_SIZE"};

/* What hslab_world_start() leaves for hslab_world_stop(). MPI starts only once in a process. */
static struct hslab_pool process_pool;
static bool mpi_started;

static bool started_by_launcher(void)
{
    for (size_t i = 0; i < HSLAB_LENGTH(launcher_variables); i++) {
        if (getenv(launcher_variables[i]))
            return true;
    }
    return false;
}

/*
 * Fail if this process, which is alone, is one of several that a launcher started. The launcher of
 * a different MPI does that, and each copy would then do the whole job.
 */
static enum hslab_status check_really_alone(struct hslab_error *err)
{
    for (size_t i = 0; i < HSLAB_LENGTH(task_count_variables); i++) {
        const char *text = getenv(task_count_variables[i]);
        size_t tasks;
        if (!text || !hslab_parse_count(text, &tasks))
            continue;
        if (tasks > 1)
            return hslab_fail(err,
                              "%s is %zu, but MPI connected no other rank: use the launcher of "
                              "hslab's MPI, or set HSLAB_SERIAL=1 for independent copies",
                              task_count_variables[i], tasks);
    }
    return HSLAB_OK;
}

static void free_communicator(void *object)
{
    struct hslab_transport *transport = object;
    if (transport->comm != MPI_COMM_NULL)
        MPI_Comm_free(&transport->comm);
}

/* A transport with no communicator yet. The pool will free the communicator that it is given. */
static enum hslab_status new_transport(struct hslab_pool *pool, struct hslab_transport **transport,
                                       size_t ranks, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *transport, 1, err))
        return HSLAB_FAILED;
    (*transport)->comm = MPI_COMM_NULL;
    return HSLAB_NEW(pool, (*transport)->requests, 2 * ranks, err) ||
           hslab_defer(pool, free_communicator, *transport, err);
}

/*
 * Set the rank, size and transport of a world from comm. The pool then owns comm; on failure it is
 * freed at once. Collective.
 */
static enum hslab_status attach_communicator(struct hslab_pool *pool, struct hslab_world *world,
                                             MPI_Comm comm, struct hslab_error *err)
{
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    world->rank = (size_t)rank;
    world->size = (size_t)size;

    struct hslab_transport *transport = NULL;
    enum hslab_status status = new_transport(pool, &transport, world->size, err);

    /* Agreeing on that allocation needs a transport already, though only its communicator. */
    struct hslab_transport temporary = {.comm = comm};
    world->transport = &temporary;
    status = hslab_agree(world, status, err);
    world->transport = NULL;
    if (status) {
        MPI_Comm_free(&comm);
        return HSLAB_FAILED;
    }

    transport->comm = comm;
    if (size > 1)
        world->transport = transport;
    return HSLAB_OK;
}

/* Use the best instruction set that every rank has, so that all of them round alike. Collective. */
static enum hslab_status select_kernels(const struct hslab_world *world, struct hslab_error *err)
{
    enum hslab_isa isa = HSLAB_BASELINE;
    const enum hslab_status status = hslab_isa_detect(&isa, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    size_t lowest = isa;
    hslab_all_reduce(world, &lowest, 1, HSLAB_MIN);
    hslab_isa_select((enum hslab_isa)lowest);
    return HSLAB_OK;
}

/* How many ranks of comm share this rank's node. Collective. */
static size_t count_ranks_on_node(MPI_Comm comm)
{
    MPI_Comm node;
    int size;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &size);
    MPI_Comm_free(&node);
    return (size_t)size;
}

enum hslab_status hslab_world_adopt(struct hslab_pool *pool, struct hslab_world *world,
                                    MPI_Comm comm, struct hslab_error *err)
{
    MPI_Comm duplicate;
    MPI_Comm_dup(comm, &duplicate);
    MPI_Comm_set_errhandler(duplicate, MPI_ERRORS_ARE_FATAL); /* so no result needs checking */
    const size_t node_size = count_ranks_on_node(duplicate);

    *world = HSLAB_ALONE;
    if (attach_communicator(pool, world, duplicate, err))
        return HSLAB_FAILED;
    world->node_size = node_size;
    world->one_node = node_size == world->size;
    return select_kernels(world, err);
}

/* Make world the ranks of comm or, for MPI_COMM_NULL, this process alone. Collective. */
static enum hslab_status set_up_world(struct hslab_pool *pool, struct hslab_world *world,
                                      MPI_Comm comm, struct hslab_error *err)
{
    if (comm != MPI_COMM_NULL)
        return hslab_world_adopt(pool, world, comm, err);
    *world = HSLAB_ALONE;
    return select_kernels(world, err);
}

enum hslab_status hslab_world_create(struct hslab_pool *pool, const struct hslab_world **world,
                                     MPI_Comm comm, struct hslab_error *err)
{
    /* The world starts on the stack, so that the ranks can agree on whether it can be allocated. */
    struct hslab_world on_stack;
    if (set_up_world(pool, &on_stack, comm, err))
        return HSLAB_FAILED;

    struct hslab_world *in_pool = NULL;
    const enum hslab_status status = HSLAB_NEW(pool, in_pool, 1, err);
    if (hslab_agree(&on_stack, status, err))
        return HSLAB_FAILED;
    *in_pool = on_stack;
    *world = in_pool;
    return HSLAB_OK;
}

size_t hslab_world_rank(const struct hslab_world *world)
{
    return world->rank;
}

size_t hslab_world_size(const struct hslab_world *world)
{
    return world->size;
}

enum hslab_status hslab_world_start(struct hslab_world *world, struct hslab_error *err)
{
    const char *serial = getenv("HSLAB_SERIAL");
    const bool independent = serial && strcmp(serial, "1") == 0;

    /* Starting MPI takes tens of milliseconds, so a process that is alone does without. */
    MPI_Comm comm = MPI_COMM_NULL;
    mpi_started = !independent && started_by_launcher();
    if (mpi_started) {
        int provided;
        MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
        comm = MPI_COMM_WORLD;
    }
    if (set_up_world(&process_pool, world, comm, err))
        return HSLAB_FAILED;

    if (world->size == 1 && !independent)
        return check_really_alone(err);
    return HSLAB_OK;
}

void hslab_world_stop(struct hslab_world *world)
{
    hslab_barrier(world); /* MPI_Finalize would spin while waiting */
    hslab_pool_release(&process_pool);

    /*
     * Over TCP, MPICH 4.0 on UCX hangs in MPI_Finalize if a rank that is still in the barrier
     * answers another rank's request to disconnect: its own request later gets no answer. So give
     * all the ranks a tenth of a second to leave the barrier.
     */
    if (world->transport && !world->one_node) {
        const struct timespec delay = {.tv_nsec = 100000000};
        nanosleep(&delay, NULL);
    }
    if (mpi_started)
        MPI_Finalize();
    world->transport = NULL;
}

enum hslab_status hslab_world_split(struct hslab_pool *pool, const struct hslab_world *world,
                                    size_t count, struct hslab_world *gang, size_t *index,
                                    struct hslab_error *err)
{
    size_t mine = 0;
    while (hslab_share(world->size, mine, count).end <= world->rank)
        mine++;
    *index = mine;
    *gang = *world;
    if (count == 1)
        return HSLAB_OK;

    MPI_Comm comm;
    MPI_Comm_split(world->transport->comm, (int)mine, 0, &comm);
    const enum hslab_status status = attach_communicator(pool, gang, comm, err);
    return hslab_agree(world, status, err); /* so far only each gang has agreed */
}
