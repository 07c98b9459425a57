/* What the files of lib/par share about MPI. No other layer includes this header. */
#pragma once

#include <mpi.h>

#include "par/world.h"

/* MPI counts are ints, so longer data goes in pieces of this many bytes. */
#define HSLAB_PIECE HSLAB_GIB

/* The size of the piece of some data that starts at an offset. */
static inline int hslab_piece_size(size_t bytes, size_t offset)
{
    return (int)hslab_min(bytes - offset, HSLAB_PIECE);
}

/* One tag for each kind of message between two ranks, so that kinds never meet. */
enum { HSLAB_SPAN_TAG = 1, HSLAB_COUNT_TAG, HSLAB_SHIPMENT_TAG };

/* The MPI side of a world. */
struct hslab_transport {
    MPI_Comm comm;
    MPI_Request *requests; /* two for each rank, so that communication never allocates */
};

/* Paces a loop that polls MPI. Zero it to start, and again whenever the loop makes progress. */
struct hslab_backoff {
    double idle_since; /* by MPI_Wtime(); 0 before the first pause */
};

/* Give up the processor after a poll that found nothing: the longer the wait so far, the longer. */
void hslab_back_off(struct hslab_backoff *backoff);

/* Complete the requests, like MPI_Waitall(), but sleeping between polls. */
void hslab_wait(MPI_Request *requests, size_t count);
