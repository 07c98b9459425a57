/* The default for --memory. */
#pragma once

#include <stddef.h>

/* A rank's share of three quarters of the memory that the node, or this job on it, may use. */
size_t hslab_default_memory(size_t ranks_on_node);
