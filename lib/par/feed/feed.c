#include "par/feed/feed.h"

#include "par/transport.h"

#define SLOTS 8 /* the packets that a sender can have on their way */

struct hslab_feed {
    MPI_Comm comm; /* its own, so that two feeds do not mix */
    size_t senders, receivers;
    size_t longest_packet;
    char *slots; /* a receiver has just one */

    MPI_Request requests[SLOTS]; /* null for a slot that is free */
    size_t next_slot;
    size_t ended_senders;
};

static void release_feed(void *object)
{
    struct hslab_feed *feed = object;
    int finalised;
    MPI_Finalized(&finalised);
    if (finalised || feed->comm == MPI_COMM_NULL)
        return;
    hslab_wait(feed->requests, SLOTS);
    MPI_Comm_free(&feed->comm);
}

static enum hslab_status allocate(struct hslab_pool *pool, struct hslab_feed **result, size_t slots,
                                  size_t longest_packet, struct hslab_error *err)
{
    if (longest_packet > HSLAB_PIECE)
        return hslab_misuse(err, "a row of over 1 GiB cannot be sent to a writer");
    struct hslab_feed *feed;
    if (HSLAB_NEW(pool, feed, 1, err) || HSLAB_BULK(pool, feed->slots, slots * longest_packet, err))
        return HSLAB_FAILED;
    feed->comm = MPI_COMM_NULL;
    feed->longest_packet = longest_packet;
    for (size_t i = 0; i < SLOTS; i++)
        feed->requests[i] = MPI_REQUEST_NULL;
    *result = feed;
    return hslab_defer(pool, release_feed, feed, err);
}

enum hslab_status hslab_feed_create(struct hslab_pool *pool, struct hslab_feed **feed,
                                    const struct hslab_world *world, size_t receivers,
                                    size_t longest_packet, struct hslab_error *err)
{
    const size_t senders = world->size - receivers;
    const size_t slots = world->rank < senders ? SLOTS : 1;
    if (hslab_agree(world, allocate(pool, feed, slots, longest_packet, err), err))
        return HSLAB_FAILED;
    (*feed)->senders = senders;
    (*feed)->receivers = receivers;
    MPI_Comm_dup(world->transport->comm, &(*feed)->comm);
    return HSLAB_OK;
}

void *hslab_feed_room(struct hslab_feed *feed)
{
    hslab_wait(&feed->requests[feed->next_slot], 1);
    return feed->slots + feed->next_slot * feed->longest_packet;
}

/* The send is synchronous, since MPI could otherwise pile up packets on a slow receiver. */
void hslab_feed_send(struct hslab_feed *feed, size_t receiver, size_t bytes)
{
    const size_t slot = feed->next_slot;
    MPI_Issend(feed->slots + slot * feed->longest_packet, (int)bytes, MPI_BYTE,
               (int)(feed->senders + receiver), 0, feed->comm, &feed->requests[slot]);
    feed->next_slot = (slot + 1) % SLOTS;
}

void hslab_feed_advance(struct hslab_feed *feed)
{
    for (size_t i = 0; i < SLOTS; i++) {
        MPI_Request *oldest = &feed->requests[(feed->next_slot + i) % SLOTS];
        int done = true;
        if (*oldest != MPI_REQUEST_NULL)
            MPI_Test(oldest, &done, MPI_STATUS_IGNORE);
        if (!done)
            return;
    }
}

/* An empty packet is the end. It cannot overtake the others. */
void hslab_feed_end(struct hslab_feed *feed)
{
    for (size_t receiver = 0; receiver < feed->receivers; receiver++) {
        hslab_feed_room(feed);
        hslab_feed_send(feed, receiver, 0);
    }
    hslab_wait(feed->requests, SLOTS);
}

struct hslab_span hslab_feed_receive(struct hslab_feed *feed)
{
    struct hslab_backoff backoff = {0};
    while (feed->ended_senders < feed->senders) {
        int found;
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, 0, feed->comm, &found, &status);
        if (!found) {
            hslab_back_off(&backoff);
            continue;
        }

        int bytes;
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        MPI_Irecv(feed->slots, bytes, MPI_BYTE, status.MPI_SOURCE, 0, feed->comm, feed->requests);
        hslab_wait(feed->requests, 1);
        if (bytes > 0)
            return (struct hslab_span){.data = feed->slots, .bytes = (size_t)bytes};
        feed->ended_senders++;
        backoff = (struct hslab_backoff){0};
    }
    return (struct hslab_span){0};
}
