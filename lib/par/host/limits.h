/*
 * How much of its node a process may use. A batch system, a container and a login node each say so
 * in their own way: by a control group, by Slurm's variables or by ulimit.
 */
#pragma once

#include <stddef.h>

/* The default for --memory: what one of the ranks on a node may use for its work. */
size_t hslab_default_memory(size_t ranks_on_node);

/* How many cores the job may keep busy on this node, beyond its CPU set; SIZE_MAX if any. */
size_t hslab_node_core_limit(void);

/* How many threads' stacks and heaps fit under this process's ulimit; at least 1. */
size_t hslab_thread_limit(void);
