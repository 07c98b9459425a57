/*
 * Sums along an axis, kept for each column of cells at its own level. The nodes are square tiles of
 * columns, so that a tree over millions of columns is shallow and its loops are long.
 */
#pragma once

#include "mesh/mesh.h"

#define HSLAB_TILE 16

/* A tile's columns: [channel][along the first axis][along the second]. */
typedef double hslab_tile_sums[2][HSLAB_TILE][HSLAB_TILE];

/* Set the first five members, and call hslab_quadtree_start(). */
struct hslab_quadtree {
    struct hslab_pool *pool;
    const struct hslab_mesh *mesh;
    size_t across[2], along; /* axes of the mesh */
    size_t channels;         /* sums in each column: 1 or 2 */

    struct hslab_box region; /* of level 0, widened to whole tiles */
    struct hslab_tile *roots;
};

/* Make a tree of zeros over the columns through a box of level 0. */
HSLAB_NODISCARD enum hslab_status hslab_quadtree_start(struct hslab_quadtree *tree,
                                                       const struct hslab_box *box,
                                                       struct hslab_error *err);

/* Give the tree those columns through a box of a level that lie in its region. */
HSLAB_NODISCARD enum hslab_status hslab_quadtree_refine(struct hslab_quadtree *tree, size_t level,
                                                        struct hslab_box box,
                                                        struct hslab_error *err);

/*
 * Copy the sums of columns that the tree has to a patch, whose cells hold the channels side by
 * side, or with store from it.
 */
HSLAB_NODISCARD enum hslab_status hslab_quadtree_copy(struct hslab_quadtree *tree, size_t level,
                                                      const struct hslab_patch *patch, bool store,
                                                      struct hslab_error *err);

/* A tile with none under it. */
struct hslab_leaf {
    size_t level;
    int64_t low[2];            /* its first column */
    hslab_tile_sums integrals; /* over all levels, each level's sums times its cells' length */
};

/* Visit the leaves, in an order that depends only on how the tree was refined. */
void hslab_quadtree_visit(const struct hslab_quadtree *tree,
                          void (*visit)(void *context, const struct hslab_leaf *leaf),
                          void *context);
