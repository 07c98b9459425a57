/* Connected components of a graph whose nodes are numbered through the ranks. */
#pragma once

#include "par/blocks.h"

struct hslab_forest {
    struct hslab_blocks nodes; /* as blocks, so that each has its rank */
    uint64_t *parents;         /* by local node; never above it. A root is its own */

    /* Private. */
    struct hslab_pool *pool;
    struct hslab_blocks ranks;
    struct hslab_routing *routing;
    uint32_t *owners;
    uint64_t *asked;
    size_t *inner, inner_count; /* local nodes that may be parents, and are not roots */
    struct hslab_buffer arrived;
};

/* Make count roots on this rank. *forest must not move afterwards. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_forest_create(struct hslab_pool *pool,
                                                      struct hslab_forest *forest,
                                                      const struct hslab_world *world, size_t count,
                                                      struct hslab_error *err);

/* Replace each of n nodes by its entry in values, which each rank has for its own. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_forest_fetch(struct hslab_forest *forest,
                                                     const uint64_t *values, uint64_t *nodes,
                                                     size_t n, struct hslab_error *err);

/*
 * Join the two nodes of each edge, overwriting the edges. Every node's parent is then the lowest
 * node of its component. Nodes may have parents beforehand, if each of those is a root or the first
 * end of an edge that its own rank gives. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_forest_join(struct hslab_forest *forest,
                                                    uint64_t (*edges)[2], size_t n,
                                                    struct hslab_error *err);

/*
 * After that, replace each parent by its component's number, counting from 0 in order of their
 * lowest nodes, or by -1 if it has fewer than least nodes. excluded is NULL, or marks local roots
 * that get -1 too. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_forest_number(struct hslab_forest *forest, size_t least,
                                                      const bool *excluded,
                                                      struct hslab_error *err);

/* Union-find in one process, halving paths. The lower root wins. */
static inline uint32_t hslab_find_root(uint32_t *parents, uint32_t node)
{
    for (; parents[node] != node; node = parents[node])
        parents[node] = parents[parents[node]];
    return node;
}

static inline void hslab_unite(uint32_t *parents, uint32_t a, uint32_t b)
{
    a = hslab_find_root(parents, a);
    b = hslab_find_root(parents, b);
    parents[a < b ? b : a] = a < b ? a : b;
}
