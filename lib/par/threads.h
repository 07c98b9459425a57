/* OpenMP threads within a rank. No result depends on how many there are. */
#pragma once

#include <omp.h>
#include <stdlib.h>

#include "par/world.h"

/* How many threads to use: $OMP_NUM_THREADS, or else this rank's share of the job's cores. */
size_t hslab_thread_count(const struct hslab_world *world);

/* The index of the calling thread in its parallel region, from 0. */
static inline size_t hslab_thread(void)
{
    return (size_t)omp_get_thread_num();
}
