#include "par/threads.h"

#include "par/host/limits.h"

size_t hslab_thread_count(const struct hslab_world *world)
{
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
