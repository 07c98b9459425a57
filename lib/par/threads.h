/* OpenMP threads within a rank. No result depends on how many there are. */
#pragma once

#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

#include "par/world.h"

/* How many threads to use: $OMP_NUM_THREADS, or else this rank's share of its node's cores. */
static inline size_t hslab_thread_count(const struct hslab_world *world)
{
    const size_t allowed = (size_t)omp_get_max_threads();
    if (getenv("OMP_NUM_THREADS"))
        return allowed;
    const size_t cores = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    return hslab_max(hslab_min(allowed, cores / world->node_size), 1);
}

/* The index of the calling thread in its parallel region, from 0. */
static inline size_t hslab_thread(void)
{
    return (size_t)omp_get_thread_num();
}
