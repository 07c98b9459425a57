#include "par/collective.h"

#include <limits.h>

#include "par/transport.h"

enum { SWAP_TAG = 1, ANNOUNCE_TAG };

static void broadcast_from(const struct hslab_world *world, size_t root, void *data, size_t bytes)
{
    for (size_t done = 0; world->transport && done < bytes; done += HSLAB_PIECE) {
        MPI_Request request;
        MPI_Ibcast((char *)data + done, (int)hslab_min(bytes - done, HSLAB_PIECE), MPI_BYTE,
                   (int)root, world->transport->comm, &request);
        hslab_wait(&request, 1);
    }
}

bool hslab_any_failed(const struct hslab_world *world, bool failed, struct hslab_error *err)
{
    size_t first = hslab_fault_noted(err) || failed ? world->rank : world->size;
    hslab_all_reduce(world, &first, 1, HSLAB_MIN);
    if (first < world->size)
        broadcast_from(world, first, err, sizeof *err);
    return first < world->size;
}

void hslab_barrier(const struct hslab_world *world)
{
    if (!world->transport)
        return;
    MPI_Request request;
    MPI_Ibarrier(world->transport->comm, &request);
    hslab_wait(&request, 1);
}

void hslab_broadcast(const struct hslab_world *world, void *data, size_t bytes)
{
    broadcast_from(world, 0, data, bytes);
}

enum hslab_status hslab_broadcast_text(struct hslab_pool *pool, const struct hslab_world *world,
                                       const char **text, struct hslab_error *err)
{
    size_t length = world->rank ? 0 : strlen(*text);
    char *copy;
    hslab_broadcast(world, &length, sizeof length);
    if (hslab_agree(world, HSLAB_NEW(pool, copy, length + 1, err), err))
        return HSLAB_FAILED;
    if (!world->rank)
        memcpy(copy, *text, length);
    hslab_broadcast(world, copy, length);
    *text = copy;
    return HSLAB_OK;
}

static void flip_signs(uint64_t *words, size_t n)
{
    for (size_t i = 0; i < n; i++)
        words[i] ^= (uint64_t)1 << 63;
}

void hslab_all_reduce(const struct hslab_world *world, void *words, size_t n,
                      enum hslab_operation operation)
{
    const MPI_Op operations[] = {MPI_SUM, MPI_MIN, MPI_MAX};
    const bool compares = operation != HSLAB_SUM;
    if (!world->transport)
        return;
    /* MPICH 4.0 compares unsigned integers as if they were signed, so give it signed ones. */
    flip_signs(words, compares ? n : 0);
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, words, (int)n, compares ? MPI_INT64_T : MPI_UINT64_T,
                   operations[operation], world->transport->comm, &request);
    hslab_wait(&request, 1);
    flip_signs(words, compares ? n : 0);
}

void hslab_all_least(const struct hslab_world *world, void *doubles, size_t n)
{
    /* Adding 0 leaves one kind of zero, so that the ranks' order cannot choose between two. */
    for (size_t i = 0; i < n; i++)
        ((double *)doubles)[i] += 0.0;
    if (!world->transport)
        return;
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, doubles, (int)n, MPI_DOUBLE, MPI_MIN, world->transport->comm,
                   &request);
    hslab_wait(&request, 1);
}

void hslab_exclusive_scan(const struct hslab_world *world, size_t *values, size_t n)
{
    if (world->transport) {
        MPI_Request request;
        MPI_Iexscan(MPI_IN_PLACE, values, (int)n, MPI_UINT64_T, MPI_SUM, world->transport->comm,
                    &request);
        hslab_wait(&request, 1);
    }
    if (!world->rank)
        memset(values, 0, n * sizeof *values);
}

enum hslab_status hslab_all_gather(struct hslab_pool *pool, const struct hslab_world *world,
                                   struct hslab_span mine, struct hslab_span *all,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    int *sizes = NULL;
    all->bytes = mine.bytes;
    hslab_all_reduce(world, &all->bytes, 1, HSLAB_SUM);
    if (all->bytes > INT_MAX)
        return hslab_fail(err, "%zu bytes are too many to give to every rank", all->bytes);
    if (hslab_agree(world,
                    HSLAB_NEW(&local, sizes, 2 * world->size, err) ||
                        HSLAB_CHECK_POINTER(all->data = hslab_alloc(pool, all->bytes, 1, err)),
                    err))
        return HSLAB_FAILED;
    if (!world->transport) {
        if (mine.bytes)
            memcpy(all->data, mine.data, mine.bytes);
        return HSLAB_OK;
    }
    int *offsets = sizes + world->size, size = (int)mine.bytes;
    MPI_Request request;
    MPI_Iallgather(&size, 1, MPI_INT, sizes, 1, MPI_INT, world->transport->comm, &request);
    hslab_wait(&request, 1);
    for (size_t r = 1; r < world->size; r++)
        offsets[r] = offsets[r - 1] + sizes[r - 1];
    MPI_Iallgatherv(mine.data, size, MPI_BYTE, all->data, sizes, offsets, MPI_BYTE,
                    world->transport->comm, &request);
    hslab_wait(&request, 1);
    return HSLAB_OK;
}

void hslab_exchange_spans(const struct hslab_world *world, const struct hslab_span *out,
                          const struct hslab_span *in)
{
    if (!world->transport)
        return;
    MPI_Request *requests = world->transport->requests;
    for (size_t done = 0, count = 1; count; done += HSLAB_PIECE) {
        count = 0;
        /* Each rank starts with its neighbours, so that no rank is everyone's first. */
        for (size_t step = 1; step < world->size; step++) {
            const size_t from = (world->rank + world->size - step) % world->size;
            const size_t to = (world->rank + step) % world->size;
            if (in[from].bytes > done)
                MPI_Irecv((char *)in[from].data + done,
                          (int)hslab_min(in[from].bytes - done, HSLAB_PIECE), MPI_BYTE, (int)from,
                          SWAP_TAG, world->transport->comm, &requests[count++]);
            if (out[to].bytes > done)
                MPI_Isend((char *)out[to].data + done,
                          (int)hslab_min(out[to].bytes - done, HSLAB_PIECE), MPI_BYTE, (int)to,
                          SWAP_TAG, world->transport->comm, &requests[count++]);
        }
        hslab_wait(requests, count);
    }
}

/*
 * Hoefler, Siebert and Lumsdaine's non-blocking consensus: a rank enters a barrier once its
 * synchronous sends have been received, and listens until the barrier completes.
 */
void hslab_exchange_counts(const struct hslab_world *world, const size_t *out, size_t *in)
{
    memset(in, 0, world->size * sizeof *in);
    in[world->rank] = out[world->rank];
    if (!world->transport)
        return;
    const MPI_Comm comm = world->transport->comm;
    MPI_Request *requests = world->transport->requests;
    size_t pending = 0;
    hslab_barrier(world); /* a rank still listening in the previous call must not hear this one */
    for (size_t r = 0; r < world->size; r++)
        if (r != world->rank && out[r])
            MPI_Issend(&out[r], 1, MPI_UINT64_T, (int)r, ANNOUNCE_TAG, comm, &requests[pending++]);

    struct hslab_patience patience = {0};
    for (bool in_barrier = false; pending || !in_barrier;) {
        if (!pending) {
            MPI_Ibarrier(comm, &requests[pending++]);
            in_barrier = true;
        }
        MPI_Status status;
        int arrived, done;
        MPI_Iprobe(MPI_ANY_SOURCE, ANNOUNCE_TAG, comm, &arrived, &status);
        if (arrived)
            MPI_Recv(&in[status.MPI_SOURCE], 1, MPI_UINT64_T, status.MPI_SOURCE, ANNOUNCE_TAG, comm,
                     MPI_STATUS_IGNORE);
        MPI_Test(&requests[pending - 1], &done, MPI_STATUS_IGNORE);
        pending -= done != 0;
        if (!arrived && !done)
            hslab_pause(&patience);
    }
}

struct hslab_range hslab_rank_range(const struct hslab_world *world, size_t n, size_t *total)
{
    size_t first = *total = n;
    hslab_all_reduce(world, total, 1, HSLAB_SUM);
    hslab_exclusive_scan(world, &first, 1);
    return (struct hslab_range){first, first + n};
}
