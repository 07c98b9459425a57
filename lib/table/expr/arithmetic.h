/* Computing one node of an expression from the values of its arguments. */
#pragma once

#include "table/expr/node.h"

/*
 * Fill node->buffer with n values, for a node whose arguments have theirs. Returns false if an
 * integer overflows.
 */
HSLAB_NODISCARD bool hslab_node_compute(const struct hslab_node *node, size_t n);
