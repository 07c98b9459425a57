/* Computing one node of an expression from the values of its arguments. */
#pragma once

#include <math.h>

#include "table/expr/node.h"

/* Whether a condition holds. Any number but 0 does, except a missing one. */
static inline bool hslab_is_true(double value, bool masked)
{
    return masked ? fabs(value) > 0 : value != 0;
}

/*
 * Fill node->buffer with n values, for a node whose arguments have theirs. Returns false if an
 * integer overflows.
 */
HSLAB_NODISCARD bool hslab_node_compute(const struct hslab_node *node, size_t n);
