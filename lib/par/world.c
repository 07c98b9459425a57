#include "par/world.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

#include "base/random.h"
#include "kernel/kernel.h"
#include "par/collective.h"
#include "par/host/launcher.h"
#include "par/transport.h"

/* What hslab_world_start() leaves for hslab_world_stop(). MPI starts only once in a process. */
static struct hslab_pool process_pool;
static bool mpi_started;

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

/* Set how many ranks of comm share this rank's node, and how many cores they have. Collective. */
static void examine_node(struct hslab_world *world, MPI_Comm comm)
{
    MPI_Comm node;
    int rank, size;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &size);
    world->node_rank = (size_t)rank;
    world->node_size = (size_t)size;

    /* The set stays empty if OpenMP has been told to bind threads, and so has narrowed it. */
    cpu_set_t cores;
    CPU_ZERO(&cores);
    if (!getenv("OMP_PROC_BIND") && !getenv("OMP_PLACES"))
        sched_getaffinity(0, sizeof cores, &cores);
    MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, node);
    world->node_cores = (size_t)CPU_COUNT(&cores);
    MPI_Comm_free(&node);
}

enum hslab_status hslab_world_adopt(struct hslab_pool *pool, struct hslab_world *world,
                                    MPI_Comm comm, struct hslab_error *err)
{
    MPI_Comm duplicate;
    MPI_Comm_dup(comm, &duplicate);
    MPI_Comm_set_errhandler(duplicate, MPI_ERRORS_ARE_FATAL); /* so no result needs checking */

    *world = HSLAB_ALONE;
    examine_node(world, duplicate);
    if (attach_communicator(pool, world, duplicate, err))
        return HSLAB_FAILED;
    world->one_node = world->node_size == world->size;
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

/* Threads take turns to write a file, which may be through MPI-IO. */
static bool threads_may_call_mpi(void)
{
    int level;
    MPI_Query_thread(&level);
    return level >= MPI_THREAD_SERIALIZED;
}

/* Collective. */
static enum hslab_status create_world(struct hslab_pool *pool, const struct hslab_world **world,
                                      MPI_Comm comm, bool gpu_aware, struct hslab_error *err)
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
    in_pool->gpu_aware = gpu_aware;
    in_pool->one_thread = on_stack.size > 1 && !threads_may_call_mpi();
    *world = in_pool;
    return HSLAB_OK;
}

enum hslab_status hslab_world_create(struct hslab_pool *pool, const struct hslab_world **world,
                                     MPI_Comm comm, struct hslab_error *err)
{
    return create_world(pool, world, comm, false, err);
}

enum hslab_status hslab_world_create_gpu_aware(struct hslab_pool *pool,
                                               const struct hslab_world **world, MPI_Comm comm,
                                               struct hslab_error *err)
{
    return create_world(pool, world, comm, true, err);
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
    *world = HSLAB_ALONE;
    struct hslab_launch launch;
    if (hslab_launch_examine(&launch, err))
        return HSLAB_FAILED;

    MPI_Comm comm = MPI_COMM_NULL;
    mpi_started = launch.needs_mpi;
    if (mpi_started) {
        int provided;
        MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
        comm = MPI_COMM_WORLD;
    }
    if (set_up_world(&process_pool, world, comm, err))
        return HSLAB_FAILED;

    if (world->size == 1)
        return hslab_launch_check_alone(&launch, err);
    return HSLAB_OK;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    const size_t length = strlen(text);
    for (size_t i = 0; i <= length; i++)
        hash = hslab_random(hash, (unsigned char)text[i]);
    return hash;
}

enum hslab_status hslab_world_check_command(const struct hslab_world *world, const char *tool,
                                            int argc, char **argv, struct hslab_error *err)
{
    uint64_t hash = hash_text(0, tool);
    for (int i = 1; i < argc; i++)
        hash = hash_text(hash, argv[i]);

    if (hslab_all_equal(world, hash))
        return HSLAB_OK;
    return hslab_fail(err,
                      "the ranks were given different commands: set HSLAB_SERIAL=1 if each is to "
                      "work alone, as in a task farm");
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
