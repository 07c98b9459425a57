/*
 * Cutting space into boxes that hold about equal numbers of points, wherever those crowd. A plane
 * cuts space in two, and further planes cut the halves, as in a k-d tree. The boxes are numbered
 * from 0, with those below a plane first.
 */
#pragma once

#include "base/pool.h"

struct hslab_cuts {
    double reach; /* a point is near a box if it is this near along every axis */

    /* Private. Node 1 is the root, and the halves of node i are 2i and 2i + 1. */
    size_t depth;
    struct hslab_space_cut {
        double place; /* infinite if the node is not cut */
        size_t axis;
    } * nodes;
    uint32_t *boxes; /* by leaf; the first leaf is node 2^depth */
};

/*
 * Cut space into box_count boxes, by n sample points of three coordinates, which this reorders. A
 * crowd that is not much wider than reach is left whole, so some boxes may stay empty.
 */
HSLAB_NODISCARD enum hslab_status hslab_cut_space(struct hslab_pool *pool, struct hslab_cuts *cuts,
                                                  double (*samples)[3], size_t n, size_t box_count,
                                                  double reach, struct hslab_error *err);

/* The box of a point. *near is set if it may be near an earlier box. It is hot, so has no branch.
 */
static inline uint32_t hslab_box_of_point(const struct hslab_cuts *cuts, const double *x,
                                          bool *near)
{
    size_t node = 1;
    bool just_above = false;
    for (size_t level = 0; level < cuts->depth; level++) {
        const double height = x[cuts->nodes[node].axis] - cuts->nodes[node].place;
        just_above |= (height >= 0) & (height <= cuts->reach);
        node = 2 * node + (height >= 0);
    }
    *near = just_above;
    return cuts->boxes[node - ((size_t)1 << cuts->depth)];
}

/* List the boxes before a point's own that it is near, and return how many there are. */
size_t hslab_earlier_boxes_near(const struct hslab_cuts *cuts, const double *x, uint32_t *boxes);
