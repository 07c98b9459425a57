/*
 * Parents that are made from their children. Some codes store only the leaves of a tree of blocks,
 * and others store parents whose values may be out of date. Every algorithm expects levels that
 * nest, so such a mesh gets parents that are marked as averaged, which read.c then computes.
 */
#pragma once

#include "mesh/mesh.h"

/*
 * For a mesh whose blocks have one shape, and whose ratios are 2: append the parents that are
 * missing. Fails if a leaf has children, or if a parent lacks some of them.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_add_parents(struct hslab_mesh *mesh,
                                                         struct hslab_error *err);

/* Running sums for the cells of a parent. Both patches hold doubles, which start as 0. */
struct hslab_parent_sums {
    struct hslab_patch values; /* of value times volume */
    struct hslab_patch volumes;
};

/* Add the values of a child block to the sums. Work space comes from pool. */
HSLAB_NODISCARD enum hslab_status hslab_add_child(struct hslab_pool *pool,
                                                  const struct hslab_parent_sums *sums,
                                                  const struct hslab_mesh *mesh,
                                                  const struct hslab_block *child,
                                                  const struct hslab_patch *values,
                                                  struct hslab_type type, struct hslab_error *err);

/* Store the means as a type, in the order of the sums. It overwrites sums->values. */
void hslab_store_means(const struct hslab_parent_sums *sums, struct hslab_type type, void *out);
