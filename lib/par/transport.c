/*
 * Waiting without spinning. MPI's blocking calls spin, which starves other ranks and stages on the
 * same cores, so lib/par makes non-blocking calls and polls them here. A waiting rank only yields
 * at first, when the answer is probably near. Later it sleeps for a fraction of the time that it
 * has already waited, which bounds the delay that sleeping adds.
 */
#include "par/transport.h"

#include <math.h>
#include <sched.h>
#include <time.h>

#define YIELD_SECONDS 200e-6
#define SLEEP_FRACTION 0.0625
#define LONGEST_SLEEP_SECONDS 4e-3

/* A poll that takes longer than this was moving data, and the next one probably will too. */
#define BUSY_POLL_SECONDS 20e-6

void hslab_back_off(struct hslab_backoff *backoff)
{
    const double now = MPI_Wtime();
    if (backoff->idle_since == 0)
        backoff->idle_since = now;
    const double waited = now - backoff->idle_since;
    if (waited < YIELD_SECONDS) {
        sched_yield();
        return;
    }

    const double seconds = fmin(waited * SLEEP_FRACTION, LONGEST_SLEEP_SECONDS);
    const struct timespec duration = {.tv_nsec = (long)(seconds * 1e9)};
    nanosleep(&duration, NULL);
}

static void wait_for_one(MPI_Request *request)
{
    struct hslab_backoff backoff = {0};
    for (;;) {
        const double start = MPI_Wtime();
        int done;
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
        if (done)
            return;
        if (MPI_Wtime() - start > BUSY_POLL_SECONDS)
            backoff = (struct hslab_backoff){0};
        hslab_back_off(&backoff);
    }
}

void hslab_wait(MPI_Request *requests, size_t count)
{
    for (size_t i = 0; i < count; i++)
        wait_for_one(&requests[i]);
}
