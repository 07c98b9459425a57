#include "par/collective.h"

#include <limits.h>

#include "par/transport.h"

static void broadcast_from(const struct hslab_world *world, size_t root, void *data, size_t bytes)
{
    if (!world->transport)
        return;
    for (size_t offset = 0; offset < bytes; offset += HSLAB_PIECE) {
        MPI_Request request;
        MPI_Ibcast((char *)data + offset, hslab_piece_size(bytes, offset), MPI_BYTE, (int)root,
                   world->transport->comm, &request);
        hslab_wait(&request, 1);
    }
}

bool hslab_any_failed(const struct hslab_world *world, bool failed, struct hslab_error *err)
{
    /* A recorded fault replaces *err, because it is the cause of any failure that followed it. */
    if (hslab_fault_noted(err))
        failed = true;

    size_t lowest_failed = failed ? world->rank : world->size;
    hslab_all_reduce(world, &lowest_failed, 1, HSLAB_MIN);
    if (lowest_failed == world->size)
        return false;
    broadcast_from(world, lowest_failed, err, sizeof *err);
    return true;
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
    size_t length = world->rank == 0 ? strlen(*text) : 0;
    hslab_broadcast(world, &length, sizeof length);

    char *copy;
    const enum hslab_status status = HSLAB_NEW(pool, copy, length + 1, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    if (world->rank == 0)
        memcpy(copy, *text, length);
    hslab_broadcast(world, copy, length);
    *text = copy;
    return HSLAB_OK;
}

static void reduce_in_place(const struct hslab_world *world, void *values, size_t n,
                            MPI_Datatype type, MPI_Op operation)
{
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, (int)n, type, operation, world->transport->comm, &request);
    hslab_wait(&request, 1);
}

/* Turn unsigned integers into signed ones that have the same order, or turn them back. */
static void flip_sign_bits(uint64_t *words, size_t n)
{
    for (size_t i = 0; i < n; i++)
        words[i] ^= (uint64_t)1 << 63;
}

void hslab_all_reduce(const struct hslab_world *world, void *words, size_t n,
                      enum hslab_operation operation)
{
    if (!world->transport)
        return;
    if (operation == HSLAB_SUM) {
        reduce_in_place(world, words, n, MPI_UINT64_T, MPI_SUM);
        return;
    }

    /* MPICH 4.0 compares unsigned integers as if they were signed, so give it signed ones. */
    flip_sign_bits(words, n);
    reduce_in_place(world, words, n, MPI_INT64_T, operation == HSLAB_MIN ? MPI_MIN : MPI_MAX);
    flip_sign_bits(words, n);
}

bool hslab_on_any_rank(const struct hslab_world *world, bool condition)
{
    size_t ranks = condition ? 1 : 0;
    hslab_all_reduce(world, &ranks, 1, HSLAB_SUM);
    return ranks > 0;
}

bool hslab_all_equal(const struct hslab_world *world, uint64_t value)
{
    /* The greatest complement is the complement of the least value, so one call finds both ends. */
    uint64_t greatest[] = {value, ~value};
    hslab_all_reduce(world, greatest, HSLAB_LENGTH(greatest), HSLAB_MAX);
    return greatest[0] == ~greatest[1];
}

void hslab_all_least(const struct hslab_world *world, void *doubles, size_t n)
{
    /* Adding 0 turns -0 into +0. Otherwise the order of the ranks would choose between the two. */
    double *values = doubles;
    for (size_t i = 0; i < n; i++)
        values[i] += 0.0;
    if (world->transport)
        reduce_in_place(world, values, n, MPI_DOUBLE, MPI_MIN);
}

void hslab_exclusive_scan(const struct hslab_world *world, size_t *values, size_t n)
{
    if (world->transport) {
        MPI_Request request;
        MPI_Iexscan(MPI_IN_PLACE, values, (int)n, MPI_UINT64_T, MPI_SUM, world->transport->comm,
                    &request);
        hslab_wait(&request, 1);
    }
    if (world->rank == 0)
        memset(values, 0, n * sizeof *values); /* MPI leaves them undefined */
}

struct hslab_range hslab_rank_range(const struct hslab_world *world, size_t n, size_t *total)
{
    *total = n;
    hslab_all_reduce(world, total, 1, HSLAB_SUM);
    size_t first = n;
    hslab_exclusive_scan(world, &first, 1);
    return (struct hslab_range){.begin = first, .end = first + n};
}

/* Join the ranks' spans in all. sizes and offsets are zeroed, with room for each rank. */
static void gather_spans(const struct hslab_world *world, struct hslab_span mine, void *all,
                         int *sizes, int *offsets)
{
    const int size = (int)mine.bytes;
    MPI_Request request;
    MPI_Iallgather(&size, 1, MPI_INT, sizes, 1, MPI_INT, world->transport->comm, &request);
    hslab_wait(&request, 1);

    for (size_t rank = 1; rank < world->size; rank++)
        offsets[rank] = offsets[rank - 1] + sizes[rank - 1];
    MPI_Iallgatherv(mine.data, size, MPI_BYTE, all, sizes, offsets, MPI_BYTE,
                    world->transport->comm, &request);
    hslab_wait(&request, 1);
}

enum hslab_status hslab_all_gather(struct hslab_pool *pool, const struct hslab_world *world,
                                   struct hslab_span mine, struct hslab_span *all,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    all->bytes = mine.bytes;
    hslab_all_reduce(world, &all->bytes, 1, HSLAB_SUM);
    if (all->bytes > INT_MAX)
        return hslab_fail(err, "%zu bytes are too many to give to every rank", all->bytes);

    int *sizes_and_offsets = NULL;
    char *joined = NULL;
    const enum hslab_status status = HSLAB_NEW(&local, sizes_and_offsets, 2 * world->size, err) ||
                                     HSLAB_NEW(pool, joined, all->bytes, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    all->data = joined;

    if (world->transport)
        gather_spans(world, mine, joined, sizes_and_offsets, sizes_and_offsets + world->size);
    else if (mine.bytes > 0)
        memcpy(joined, mine.data, mine.bytes);
    return HSLAB_OK;
}

/* Start to send and receive the piece at an offset of each span. Returns the number of requests. */
static size_t start_pieces(const struct hslab_world *world, const struct hslab_span *out,
                           const struct hslab_span *in, size_t offset)
{
    const MPI_Comm comm = world->transport->comm;
    MPI_Request *requests = world->transport->requests;
    size_t count = 0;

    /* Each rank starts with its neighbours, so that the ranks do not all call on the same one. */
    for (size_t step = 1; step < world->size; step++) {
        const size_t from = (world->rank + world->size - step) % world->size;
        const size_t to = (world->rank + step) % world->size;
        if (in[from].bytes > offset)
            MPI_Irecv((char *)in[from].data + offset, hslab_piece_size(in[from].bytes, offset),
                      MPI_BYTE, (int)from, HSLAB_SPAN_TAG, comm, &requests[count++]);
        if (out[to].bytes > offset)
            MPI_Isend((char *)out[to].data + offset, hslab_piece_size(out[to].bytes, offset),
                      MPI_BYTE, (int)to, HSLAB_SPAN_TAG, comm, &requests[count++]);
    }
    return count;
}

void hslab_exchange_spans(const struct hslab_world *world, const struct hslab_span *out,
                          const struct hslab_span *in)
{
    if (!world->transport)
        return;
    for (size_t offset = 0;; offset += HSLAB_PIECE) {
        const size_t count = start_pieces(world, out, in, offset);
        if (count == 0)
            return;
        hslab_wait(world->transport->requests, count);
    }
}

/* Receive counts from any rank into in, until the request completes. */
static void receive_counts_until(MPI_Request *request, MPI_Comm comm, size_t *in,
                                 struct hslab_backoff *backoff)
{
    for (;;) {
        MPI_Status status;
        int arrived;
        MPI_Iprobe(MPI_ANY_SOURCE, HSLAB_COUNT_TAG, comm, &arrived, &status);
        if (arrived)
            MPI_Recv(&in[status.MPI_SOURCE], 1, MPI_UINT64_T, status.MPI_SOURCE, HSLAB_COUNT_TAG,
                     comm, MPI_STATUS_IGNORE);

        int done;
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
        if (done)
            return;
        if (!arrived)
            hslab_back_off(backoff);
    }
}

/*
 * No rank knows how many messages will come to it. This is Hoefler, Siebert and Lumsdaine's
 * non-blocking consensus: a rank enters a barrier once its synchronous sends have been received,
 * and goes on receiving until the barrier completes. By then every message has been received.
 */
void hslab_exchange_counts(const struct hslab_world *world, const size_t *out, size_t *in)
{
    memset(in, 0, world->size * sizeof *in);
    in[world->rank] = out[world->rank];
    if (!world->transport)
        return;

    /* A rank that is still receiving in the previous call must not get this call's messages. */
    hslab_barrier(world);

    const MPI_Comm comm = world->transport->comm;
    MPI_Request *sends = world->transport->requests;
    size_t send_count = 0;
    for (size_t rank = 0; rank < world->size; rank++) {
        if (rank != world->rank && out[rank] != 0)
            MPI_Issend(&out[rank], 1, MPI_UINT64_T, (int)rank, HSLAB_COUNT_TAG, comm,
                       &sends[send_count++]);
    }

    struct hslab_backoff backoff = {0};
    for (size_t i = 0; i < send_count; i++)
        receive_counts_until(&sends[i], comm, in, &backoff);

    MPI_Request barrier;
    MPI_Ibarrier(comm, &barrier);
    receive_counts_until(&barrier, comm, in, &backoff);
}
