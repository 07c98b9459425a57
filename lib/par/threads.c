#include "par/threads.h"

#include <stdatomic.h>

#include "par/host/limits.h"

/* OpenMP ends the process if it cannot start a thread, so a slip of the finger must not ask. */
#define MOST_THREADS 1024

static size_t chosen_threads; /* for the whole process, as its threads are */

void hslab_choose_threads(size_t threads)
{
    chosen_threads = hslab_min(threads, MOST_THREADS);
}

size_t hslab_thread_count(const struct hslab_world *world)
{
    if (world->one_thread)
        return 1;
    if (chosen_threads > 0)
        return hslab_min(chosen_threads, hslab_thread_limit());
    size_t threads = (size_t)omp_get_max_threads(); /* by default, the cores in this rank's set */
    if (getenv("OMP_NUM_THREADS"))
        return threads;

    /* Ranks that are not bound have the same set, and have to share it. */
    size_t node_cores = hslab_node_core_limit();
    if (world->node_cores > 0)
        node_cores = hslab_min(node_cores, world->node_cores);
    threads = hslab_min(threads, node_cores / world->node_size);
    return hslab_max(hslab_min(threads, hslab_thread_limit()), 1);
}

/* What the threads of one hslab_parallel_for() share. */
struct loop {
    hslab_task *task;
    void *context;
    atomic_size_t next; /* the first item after 0 that no thread has taken */
    atomic_size_t end;  /* the number of items, or the first that is known to have failed */
    struct hslab_error *err;
};

static void record_failure(struct loop *loop, size_t item, const struct hslab_error *failure)
{
#pragma omp critical(loop_failure)
    if (item < loop->end) {
        loop->end = item;
        *loop->err = *failure;
    }
}

static void run_item(struct loop *loop, size_t item, size_t thread)
{
    struct hslab_error failure;
    if (loop->task(loop->context, item, thread, &failure))
        record_failure(loop, item, &failure);
}

static void take_items(struct loop *loop, size_t thread)
{
    if (thread == 0 && loop->end > 0)
        run_item(loop, 0, thread);
    for (size_t item = loop->next++; item < loop->end; item = loop->next++)
        run_item(loop, item, thread);
}

enum hslab_status hslab_parallel_for(size_t threads, size_t count, hslab_task *task, void *context,
                                     struct hslab_error *err)
{
    struct loop loop = {.task = task, .context = context, .next = 1, .end = count, .err = err};
    threads = hslab_min(threads, count);
    if (threads <= 1 || omp_in_parallel()) {
        take_items(&loop, 0);
    } else {
#pragma omp parallel num_threads((int)threads)
        take_items(&loop, hslab_thread());
    }
    return loop.end < count ? HSLAB_FAILED : HSLAB_OK;
}
