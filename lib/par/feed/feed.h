/*
 * A feed carries packets from ranks that go on with their work to ranks that wait for them. The
 * last ranks of a world are its receivers, and the others its senders. A sender waits only when it
 * has several packets that no receiver has taken, so neither side's memory grows.
 */
#pragma once

#include "par/collective.h"

struct hslab_feed;

/* There must be at least one receiver and one sender. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_feed_create(struct hslab_pool *pool,
                                                    struct hslab_feed **feed,
                                                    const struct hslab_world *world,
                                                    size_t receivers, size_t longest_packet,
                                                    struct hslab_error *err);

/* For senders. */

/* Room for the next packet. This waits until there is some. */
void *hslab_feed_room(struct hslab_feed *feed);

/* Start to send the first bytes of that room, not 0, to a receiver. Those are numbered from 0. */
void hslab_feed_send(struct hslab_feed *feed, size_t receiver, size_t bytes);

/* Let MPI move the packets that are on their way, without waiting for them. */
void hslab_feed_advance(struct hslab_feed *feed);

/* Wait until the packets have been taken, and tell the receivers that there are no more. */
void hslab_feed_end(struct hslab_feed *feed);

/* For receivers: wait for a packet, which lasts until the next call. It is empty at the end. */
struct hslab_span hslab_feed_receive(struct hslab_feed *feed);
