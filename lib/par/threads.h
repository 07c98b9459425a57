/* Threads within a rank. No result depends on how many there are. */
#pragma once

#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

#include "par/world.h"

/* As $OMP_NUM_THREADS says, or else this rank's share of its node's cores. */
static inline size_t hslab_thread_count(const struct hslab_world *world)
{
    const size_t allowed = (size_t)omp_get_max_threads(),
                 cores = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    return getenv("OMP_NUM_THREADS") ? allowed
                                     : hslab_max(hslab_min(allowed, cores / world->node_size), 1);
}

static inline size_t hslab_thread(void)
{
    return (size_t)omp_get_thread_num();
}
