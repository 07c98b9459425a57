/*
 * Connected components of a graph that is spread over the ranks, by union-find. The nodes are
 * numbered through the ranks in order. Each has a parent, and the parents lead to the root of the
 * node's component. Create a forest, join its nodes along the edges, and number the components.
 */
#pragma once

#include "par/blocks.h"

/* Where the arrays come from that grow as the nodes do. allocate may be hslab_alloc_paged(). */
struct hslab_forest_memory {
    void *(*allocate)(struct hslab_pool *pool, size_t bytes, size_t most_in_memory,
                      struct hslab_error *err);
    size_t most_in_memory; /* for each array */
};

struct hslab_forest {
    struct hslab_blocks nodes; /* one block for each node, which tells the rank that owns it */
    uint64_t *parents;         /* by local node: a lower node, or for a root the node itself */

    /* Private. */
    struct hslab_pool *pool;
    struct hslab_forest_memory memory;
    struct hslab_blocks ranks;     /* one block for each rank */
    struct hslab_routing *routing; /* carries requests to the ranks that own their nodes */
    uint64_t *outgoing;            /* a batch of requests about the nodes of other ranks */
    uint32_t *owners;              /* by outgoing request: the rank to which it goes */
    uint32_t *merged_into;         /* by request of the batch: the one that goes out for it */
    struct hslab_buffer incoming;  /* the requests that other ranks have sent here */

    /* During a join: the local indices of the nodes that are not roots, but may have children. */
    size_t *inner;
    size_t inner_count;
};

/*
 * Start with count nodes on this rank, each a root. memory is NULL for ordinary memory. *forest
 * must not move afterwards. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_forest_create(struct hslab_pool *pool,
                                                      struct hslab_forest *forest,
                                                      const struct hslab_world *world, size_t count,
                                                      const struct hslab_forest_memory *memory,
                                                      struct hslab_error *err);

/*
 * Replace each of n nodes, which may be on any rank, by its value. Each rank gives the values of
 * its own nodes, by local index. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_forest_fetch(struct hslab_forest *forest,
                                                     const uint64_t *values, uint64_t *nodes,
                                                     size_t n, struct hslab_error *err);

/*
 * Join the two nodes of each of n edges, overwriting the edges. Every node's parent is then the
 * lowest node of its component. The caller may have set parents beforehand, but each such parent
 * must be a root, or else the first end of an edge that the parent's own rank gives. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_forest_join(struct hslab_forest *forest,
                                                    uint64_t (*edges)[2], size_t n,
                                                    struct hslab_error *err);

/*
 * After hslab_forest_join(), replace each node's parent by the number of its component. Components
 * are numbered from 0 in order of their lowest nodes. One with fewer than least nodes gets -1
 * instead, and so does one whose root is marked in excluded (by local node, or NULL). Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_forest_number(struct hslab_forest *forest, size_t least,
                                                      const bool *excluded,
                                                      struct hslab_error *err);

/* The next two are union-find within one process, on a plain array of parents. */

/* The root of a node. Nodes on the way are pointed at their grandparents, to shorten the path. */
static inline uint32_t hslab_find_root(uint32_t *parents, uint32_t node)
{
    while (parents[node] != node) {
        parents[node] = parents[parents[node]];
        node = parents[node];
    }
    return node;
}

/* Merge the components of two nodes. The lower of their roots becomes the root of both. */
static inline void hslab_unite(uint32_t *parents, uint32_t a, uint32_t b)
{
    const uint32_t root_a = hslab_find_root(parents, a);
    const uint32_t root_b = hslab_find_root(parents, b);
    const uint32_t lower = root_a < root_b ? root_a : root_b;
    const uint32_t higher = root_a < root_b ? root_b : root_a;
    parents[higher] = lower;
}
