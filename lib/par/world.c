#include "par/world.h"

#include <stdlib.h>
#include <time.h>

#include "base/number.h"
#include "kernel/kernel.h"
#include "par/collective.h"
#include "par/transport.h"

/* SLURM_PROCID and SLURM_NTASKS are not here: plain batch scripts see them too. */
static const char *const launcher_marks[] = {"PMI_RANK", "PMI_FD", "PMI_PORT", "PMIX_RANK",
                                             "OMPI_COMM_WORLD_SIZE"};
static const char *const task_counts[] = {"SLURM_STEP_NUM_TASKS", "PMI_SIZE",
                                          "OMPI_COMM_WORLD_SIZE"};

static struct hslab_pool job_pool;
static bool initialised;

static bool launched(void)
{
    for (size_t i = 0; i < HSLAB_LENGTH(launcher_marks); i++)
        if (getenv(launcher_marks[i]))
            return true;
    return false;
}

/* A launcher from another MPI starts copies that each believe they are alone. */
static enum hslab_status check_alone(struct hslab_error *err)
{
    for (size_t i = 0; i < HSLAB_LENGTH(task_counts); i++) {
        const char *text = getenv(task_counts[i]);
        size_t tasks;
        if (text && hslab_parse_count(text, &tasks) && tasks > 1)
            return hslab_fail(err,
                              "%s is %zu, but MPI connected no other rank: use the launcher of "
                              "hslab's MPI, or set HSLAB_SERIAL=1 for independent copies",
                              task_counts[i], tasks);
    }
    return HSLAB_OK;
}

static void free_communicator(void *object)
{
    struct hslab_transport *transport = object;
    if (transport->comm != MPI_COMM_NULL)
        MPI_Comm_free(&transport->comm);
}

static enum hslab_status new_transport(struct hslab_pool *pool, struct hslab_transport **transport,
                                       size_t size, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *transport, 1, err))
        return HSLAB_FAILED;
    (*transport)->comm = MPI_COMM_NULL;
    return HSLAB_NEW(pool, (*transport)->requests, 2 * size, err) ||
           hslab_defer(pool, free_communicator, *transport, err);
}

/* Make world the ranks of comm, which pool then owns. Collective. */
static enum hslab_status take_over(struct hslab_pool *pool, struct hslab_world *world,
                                   MPI_Comm comm, struct hslab_error *err)
{
    struct hslab_transport bare = {.comm = comm}, *transport = NULL;
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    world->rank = (size_t)rank;
    world->size = (size_t)size;
    world->transport = &bare; /* enough to agree with */
    const enum hslab_status status =
        hslab_agree(world, new_transport(pool, &transport, world->size, err), err);
    world->transport = NULL;
    if (status) {
        MPI_Comm_free(&comm);
        return HSLAB_FAILED;
    }
    transport->comm = comm;
    world->transport = size > 1 ? transport : NULL;
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status select_kernels(const struct hslab_world *world, struct hslab_error *err)
{
    enum hslab_isa isa = HSLAB_BASELINE;
    if (hslab_agree(world, hslab_isa_detect(&isa, err), err))
        return HSLAB_FAILED;
    size_t lowest = isa;
    hslab_all_reduce(world, &lowest, 1, HSLAB_MIN);
    hslab_isa_select((enum hslab_isa)lowest);
    return HSLAB_OK;
}

enum hslab_status hslab_world_adopt(struct hslab_pool *pool, struct hslab_world *world,
                                    MPI_Comm comm, struct hslab_error *err)
{
    MPI_Comm own, node;
    int node_size;
    *world = HSLAB_ALONE;
    MPI_Comm_dup(comm, &own);
    MPI_Comm_set_errhandler(own, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_split_type(own, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &node_size);
    MPI_Comm_free(&node);
    if (take_over(pool, world, own, err))
        return HSLAB_FAILED;
    world->node_size = (size_t)node_size;
    world->one_node = world->node_size == world->size;
    return select_kernels(world, err);
}

enum hslab_status hslab_world_create(struct hslab_pool *pool, const struct hslab_world **world,
                                     MPI_Comm comm, struct hslab_error *err)
{
    struct hslab_world made = HSLAB_ALONE, *kept = NULL;
    if ((comm == MPI_COMM_NULL ? select_kernels(&made, err)
                               : hslab_world_adopt(pool, &made, comm, err)) ||
        hslab_agree(&made, HSLAB_NEW(pool, kept, 1, err), err))
        return HSLAB_FAILED;
    *kept = made;
    *world = kept;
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
    const bool independent = serial && !strcmp(serial, "1");
    *world = HSLAB_ALONE;
    initialised = !independent && launched();
    if (initialised)
        MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &(int){0});
    return (initialised ? hslab_world_adopt(&job_pool, world, MPI_COMM_WORLD, err)
                        : select_kernels(world, err)) ||
           (!independent && world->size == 1 && check_alone(err));
}

void hslab_world_stop(struct hslab_world *world)
{
    hslab_barrier(world); /* MPI_Finalize would spin while waiting */
    hslab_pool_release(&job_pool);
    /*
     * Over TCP, MPICH 4.0 on UCX hangs in MPI_Finalize if a rank answers another's farewell while
     * it is still in the barrier, and so is not heard when it says its own. Let all of them leave
     * that first.
     */
    if (world->transport && !world->one_node)
        nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    if (initialised)
        MPI_Finalize();
    world->transport = NULL;
}

enum hslab_status hslab_world_split(struct hslab_pool *pool, const struct hslab_world *world,
                                    size_t count, struct hslab_world *gang, size_t *index,
                                    struct hslab_error *err)
{
    MPI_Comm comm;
    *gang = *world;
    for (*index = 0; hslab_share(world->size, *index, count).end <= world->rank;)
        ++*index;
    if (count == 1)
        return HSLAB_OK;
    MPI_Comm_split(world->transport->comm, (int)*index, 0, &comm);
    return hslab_agree(world, take_over(pool, gang, comm, err), err);
}
