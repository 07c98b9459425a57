/*
 * A tree of bounding boxes, which finds the blocks that overlap a given box. Nothing here is
 * collective. A search gives one block at a time:
 *
 *     struct hslab_link_search search;
 *     size_t id;
 *     hslab_links_search(&search, &links, &box);
 *     while (hslab_links_next(&search, &id))
 *         visit(id);
 */
#pragma once

#include "base/pool.h"

/* A leaf of the tree: a box, and the caller's number for it. */
struct hslab_link {
    struct hslab_bounds bounds;
    size_t id;
};

struct hslab_links {
    struct hslab_link *leaves;
    struct hslab_bounds *nodes; /* for each inner node, the box around its leaves */
    size_t count;               /* of leaves */
};

/* Build the tree over count leaves, which it reorders and goes on using. */
HSLAB_NODISCARD enum hslab_status hslab_links_create(struct hslab_pool *pool,
                                                     struct hslab_links *links,
                                                     struct hslab_link *leaves, size_t count,
                                                     struct hslab_error *err);

/* A node of the tree, and the leaves [begin, end) under it. */
struct hslab_link_branch {
    size_t node, begin, end;
};

/* A search in progress. */
struct hslab_link_search {
    const struct hslab_links *links;
    struct hslab_bounds bounds;
    struct hslab_link_branch stack[64]; /* the branches that are still to be searched */
    size_t depth;                       /* how many are on the stack */
};

/* Start a search for the leaves that overlap bounds. */
void hslab_links_search(struct hslab_link_search *search, const struct hslab_links *links,
                        const struct hslab_bounds *bounds);

/*
 * Set *id to that of the next leaf that overlaps the bounds. A leaf that only touches them does not
 * count. Returns false when there are no more.
 */
bool hslab_links_next(struct hslab_link_search *search, size_t *id);
