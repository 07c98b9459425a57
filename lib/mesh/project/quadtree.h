/*
 * Sums along a line of sight, kept for each column of cells on the column's own level.
 *
 * The nodes of the tree are square tiles of columns, so that a tree over millions of columns is
 * shallow and its loops are long. The roots cover a region of level 0. A tile has either no
 * children, or all the ratio x ratio tiles of the next level that lie over it. The two axes of the
 * tiles are called sides, to tell them from the three axes of the mesh.
 */
#pragma once

#include "mesh/mesh.h"

#define HSLAB_TILE 16 /* columns along each side of a tile */

/* Set the first five members, and call hslab_quadtree_start(). */
struct hslab_quadtree {
    struct hslab_pool *pool;
    const struct hslab_mesh *mesh;
    size_t across[2]; /* by side, the mesh's axis */
    size_t along;     /* the mesh's axis that is the line of sight */
    size_t channels;  /* how many sums each column has: 1 or 2 */

    /* Private. */
    struct hslab_box region;  /* the columns of level 0, widened to whole tiles */
    struct hslab_tile *roots; /* in C order */
};

/* Make a tree of zeros over the columns that pass through a box of level 0. */
HSLAB_NODISCARD enum hslab_status hslab_quadtree_start(struct hslab_quadtree *tree,
                                                       const struct hslab_box *box,
                                                       struct hslab_error *err);

/* Add tiles for the columns through a box of a level, as far as they lie in the tree's region. */
HSLAB_NODISCARD enum hslab_status hslab_quadtree_refine(struct hslab_quadtree *tree, size_t level,
                                                        struct hslab_box box,
                                                        struct hslab_error *err);

/*
 * Copy the sums of a level's columns from the tree into a patch, or from a patch into the tree. The
 * patch lies in the tree's region, and is one cell deep along the line of sight. Each of its cells
 * has a double for each channel.
 */
HSLAB_NODISCARD enum hslab_status hslab_quadtree_load(struct hslab_quadtree *tree, size_t level,
                                                      const struct hslab_patch *patch,
                                                      struct hslab_error *err);
HSLAB_NODISCARD enum hslab_status hslab_quadtree_store(struct hslab_quadtree *tree, size_t level,
                                                       const struct hslab_patch *patch,
                                                       struct hslab_error *err);

/* A tile with no children, as a visitor sees it. */
struct hslab_leaf {
    size_t level;
    int64_t low[2]; /* the index of its first column, by side */

    /*
     * By channel and column, the integral through all levels: the total of each level's sum times
     * the length of that level's cells. Along an uneven axis, the sums have to include the lengths.
     */
    double integrals[2][HSLAB_TILE][HSLAB_TILE];
};

/*
 * Visit the leaves, except roots that nothing was stored in. The order depends only on how the tree
 * was refined.
 */
void hslab_quadtree_visit(const struct hslab_quadtree *tree,
                          void (*visit)(void *context, const struct hslab_leaf *leaf),
                          void *context);
