/* Finding the blocks of a mesh by place: by arithmetic in an array, else in a tree for each level.
 */
#pragma once

#include "mesh/mesh.h"

/*
 * Make a finished mesh searchable, and check what all algorithms assume: blocks lie in the domain,
 * do not overlap on a level, and cover whole cells of the level below. Unless the mesh is partial,
 * blocks must also lie within the level below, and level 0 must cover the domain.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_index(struct hslab_mesh *mesh,
                                                   struct hslab_error *err);

/* The state of a search. Its members are private. */
struct hslab_block_search {
    const struct hslab_mesh *mesh;
    struct hslab_link_search links;
    struct hslab_box tiles; /* in an array: the blocks to find, counted in tiles along each axis */
    int64_t tile[3];        /* the next of them */
};

/* Start a search for the blocks of a level that overlap a box. */
void hslab_mesh_search(struct hslab_block_search *search, const struct hslab_mesh *mesh,
                       size_t level, const struct hslab_box *box);

/* Set *block to the next block that the search finds, or return false if there are no more. */
bool hslab_mesh_next(struct hslab_block_search *search, size_t *block);

/* The finest block that covers a cell of the finest level, or block_count if no block does. */
size_t hslab_mesh_block_at(const struct hslab_mesh *mesh, const int64_t *cell);
