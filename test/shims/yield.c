/*
 * Preloaded into every test, this has MPICH on UCX give up the core when a poll finds nothing, as
 * Open MPI does by itself when ranks outnumber cores. hslab's own waits sleep, but MPICH spins
 * while it makes communicators, which is half the time of a small job on 7 ranks and 2 cores.
 */
#include <dlfcn.h>
#include <sched.h>

__attribute__((visibility("default"))) unsigned ucp_worker_progress(void *worker)
{
    static unsigned (*progress)(void *);
    if (!progress)
        progress = (unsigned (*)(void *))dlsym(RTLD_NEXT, "ucp_worker_progress");
    const unsigned events = progress(worker);
    if (!events)
        sched_yield();
    return events;
}
