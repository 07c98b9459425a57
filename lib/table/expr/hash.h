/*
 * hash(A, B ...): a number in [0, 1) that depends only on the values of its arguments, and not on
 * their types. Users split data by it, so it must never change from one release to the next.
 */
#pragma once

#include "table/expr/node.h"

/*
 * Add a node that mixes one more value into a hash. earlier is the hash of the arguments before it,
 * or NULL for the first. Returns NULL on failure, and also if value is NULL.
 */
struct hslab_node *hslab_node_hash(struct hslab_table *table, struct hslab_node *value,
                                   struct hslab_node *earlier, struct hslab_error *err);

/* Fill such a node's buffer from the values of its arguments. */
void hslab_compute_hash(const struct hslab_node *node, size_t n);
