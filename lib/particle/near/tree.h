/*
 * A k-d tree of particles, which finds the nearest of them. Of particles at the same distance, the
 * one with the lower row counts as nearer, so the answer does not depend on the tree.
 */
#pragma once

#include "particle/near/search.h"

struct hslab_tree_particle {
    double x[3]; /* within the box */
    size_t row;
};

struct hslab_tree {
    struct hslab_space space;
    struct hslab_paged particles; /* of struct hslab_tree_particle */
    size_t count;

    /* Private. Node 1 is the root, and the halves of node i are 2i and 2i + 1. */
    size_t depth;
    struct hslab_paged nodes;
};

/* Given the first three members, reorder the particles and make the nodes. */
HSLAB_NODISCARD enum hslab_status hslab_tree_build(struct hslab_pool *pool, struct hslab_tree *tree,
                                                   size_t threads, size_t memory,
                                                   struct hslab_error *err);

/* The box around the particles, which is empty if there are none. */
struct hslab_bounds hslab_tree_bounds(const struct hslab_tree *tree);

#define HSLAB_NO_PARTICLE SIZE_MAX

struct hslab_candidate {
    double square; /* of its distance */
    size_t row;    /* or HSLAB_NO_PARTICLE for a place that is still to be filled */
};

/* heap has the k nearest so far, with the farthest first. Put a candidate in, if it is nearer. */
void hslab_offer_candidate(struct hslab_candidate *heap, size_t k,
                           struct hslab_candidate candidate);

/* Offer a heap all the particles that could get into it. Several threads may call this at once. */
void hslab_tree_search(const struct hslab_tree *tree, const double *centre,
                       struct hslab_candidate *heap, size_t k);
