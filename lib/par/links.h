/* Which blocks lie near a place: a tree over their bounding boxes. Nothing here is collective. */
#pragma once

#include "base/pool.h"

struct hslab_link {
    struct hslab_bounds bounds;
    size_t id;
};

struct hslab_links {
    struct hslab_link *leaves;
    struct hslab_bounds *nodes;
    size_t count;
};

/* Build the tree over count leaves, which it reorders and goes on using. */
HSLAB_NODISCARD enum hslab_status hslab_links_create(struct hslab_pool *pool,
                                                     struct hslab_links *links,
                                                     struct hslab_link *leaves, size_t count,
                                                     struct hslab_error *err);

/* A search in progress. */
struct hslab_link_search {
    const struct hslab_links *links;
    struct hslab_bounds bounds;
    struct hslab_link_branch {
        size_t node, begin, end;
    } stack[64];
    size_t depth;
};

void hslab_links_search(struct hslab_link_search *search, const struct hslab_links *links,
                        const struct hslab_bounds *bounds);

/*
 * The id of one more leaf that overlaps the bounds, and does not only touch them. Returns false
 * when there is none.
 */
bool hslab_links_next(struct hslab_link_search *search, size_t *id);
