/*
 * Dividing the particles among the ranks by where they are. Each rank is a block, and holds a tree
 * of the particles in one box of space. Particles with no finite position are left out.
 */
#pragma once

#include "par/blocks.h"
#include "particle/groups/cuts.h"
#include "particle/near/tree.h"

struct hslab_regions {
    struct hslab_blocks blocks;
    struct hslab_cuts cuts;
    struct hslab_routing *routing; /* to the blocks; it is free for other plans */
    struct hslab_tree tree;        /* this rank's */
    struct hslab_bounds *boxes;    /* by block: around its particles */
    size_t particle_count;         /* in all the trees */
};

/* *regions must not move afterwards. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_regions_create(struct hslab_pool *pool,
                                                       struct hslab_regions *regions,
                                                       struct hslab_search *search,
                                                       struct hslab_error *err);

/* The block in whose box a position is. */
static inline uint32_t hslab_region_of(const struct hslab_regions *regions, const double *x)
{
    bool unused;
    return hslab_box_of_point(&regions->cuts, x, &unused);
}
