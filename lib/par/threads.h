/* OpenMP threads within a rank. No result depends on how many there are. */
#pragma once

#include <omp.h>
#include <stdlib.h>

#include "par/world.h"

/* Set the number of threads, as --threads does, or with 0 go back to the default. */
void hslab_choose_threads(size_t threads);

/* How many threads to use. By default $OMP_NUM_THREADS, or this rank's share of the job's cores. */
size_t hslab_thread_count(const struct hslab_world *world);

/* How many of those to use for some work, if a thread is worth starting for least_each of it. */
static inline size_t hslab_threads_for(const struct hslab_world *world, size_t work,
                                       size_t least_each)
{
    return hslab_max(hslab_min(hslab_thread_count(world), work / least_each), 1);
}

/*
 * One item of a loop that threads share. thread is below the loop's number of threads, and no two
 * items with the same thread run at once, so it can index buffers and partial results. A task may
 * not allocate from a pool that another thread uses. Only one task at a time may call HDF5 or MPI.
 */
typedef enum hslab_status hslab_task(void *context, size_t item, size_t thread,
                                     struct hslab_error *err);

/*
 * Run task for each item from 0 to count - 1, on at most this many threads. Each thread takes the
 * next item when it is free, so an item should be worth some tens of microseconds. A loop of one
 * item, and a loop within a task, start no thread. Item 0 always runs on the calling thread.
 *
 * After a failure, later items may be left out. The error is that of the first item that fails,
 * as it would be on one thread.
 */
HSLAB_NODISCARD enum hslab_status hslab_parallel_for(size_t threads, size_t count, hslab_task *task,
                                                     void *context, struct hslab_error *err);

/* The index of the calling thread in its parallel region, from 0. */
static inline size_t hslab_thread(void)
{
    return (size_t)omp_get_thread_num();
}
