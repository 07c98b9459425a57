/* What the files of lib/par share about MPI. No other layer includes this. */
#pragma once

#include <mpi.h>

#include "par/world.h"

/* MPI counts are ints, so longer data goes in pieces. */
#define HSLAB_PIECE HSLAB_GIB

struct hslab_transport {
    MPI_Comm comm;
    MPI_Request *requests; /* two for each rank, so that communication never allocates */
};

/* Paces a loop that polls. Zero it to start, and again when something has happened. */
struct hslab_patience {
    double since;
};

void hslab_pause(struct hslab_patience *patience);

/* Complete the requests, sleeping between polls. */
void hslab_wait(MPI_Request *requests, size_t count);
