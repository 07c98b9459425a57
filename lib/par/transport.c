#include "par/transport.h"

#include <math.h>
#include <sched.h>
#include <time.h>

/*
 * MPI's blocking calls spin, which starves other ranks and stages on the same cores. Yield at
 * first, when the answer is probably near; then sleep for a fraction of the time already waited,
 * which bounds the delay that sleeping adds.
 */
#define YIELD_SECONDS 200e-6
#define SLEEP_FRACTION 0.0625
#define LONGEST_SLEEP 4e-3

void hslab_pause(struct hslab_patience *patience)
{
    const double now = MPI_Wtime();
    if (patience->since == 0)
        patience->since = now;
    const double waited = now - patience->since;
    if (waited < YIELD_SECONDS) {
        sched_yield();
        return;
    }
    const double seconds = fmin(waited * SLEEP_FRACTION, LONGEST_SLEEP);
    nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
}

void hslab_wait(MPI_Request *requests, size_t count)
{
    /* A poll that took long was moving data, and the next one probably will too. */
    const double busy_poll = 20e-6;
    struct hslab_patience patience = {0};
    for (size_t i = 0; i < count;) {
        const double start = MPI_Wtime();
        int done;
        MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE);
        if (done || MPI_Wtime() - start > busy_poll)
            patience.since = 0;
        if (done)
            i++;
        else
            hslab_pause(&patience);
    }
}
