/* Applying an operator or a function to nodes, and working out the type of the result. */
#pragma once

#include "table/expr/node.h"

/*
 * Add a node that applies the function with a name. The arguments beyond its arity are NULL.
 * Returns NULL on failure, and also if it is given NULL for an argument that it needs.
 */
struct hslab_node *hslab_node_apply(struct hslab_table *table, const char *name,
                                    struct hslab_node *a, struct hslab_node *b,
                                    struct hslab_node *c, struct hslab_error *err);
