/*
 * Which gang computes which pairs of sets.
 *
 * The G gangs form a circle. At step 0, each pairs its sets among themselves. At step d, gang g
 * receives a copy of the sets of gang g - d, its "visitor", and pairs them with its own. After
 * G / 2 steps any two gangs have met. If G is even they would meet twice at the last step, so then
 * only the lower half of the gangs receive.
 *
 * Gang g holds the sets from first_set[g] up to, but not including, first_set[g + 1].
 */
#pragma once

#include "spectra/spectra.h"

/* What one gang does at one step. */
struct hslab_gang_step {
    size_t number;
    bool receives;  /* whether it computes any pairs */
    size_t visitor; /* the gang whose sets it then pairs with its own; at step 0, itself */
    bool sends;     /* whether its sets visit a gang */
    size_t host;    /* the gang that they then visit */
};

static inline size_t hslab_schedule_steps(size_t gangs)
{
    return gangs / 2 + 1;
}

struct hslab_gang_step hslab_schedule_step(size_t gangs, size_t gang, size_t number);

/* The gang that computes a pair. */
size_t hslab_gang_of_pair(const size_t *first_set, size_t gangs, struct hslab_pair pair);

/* Make the array first_set for sets that are shared out evenly. */
HSLAB_NODISCARD enum hslab_status hslab_share_sets(struct hslab_pool *pool, size_t **first_set,
                                                   size_t sets, size_t gangs,
                                                   struct hslab_error *err);

/*
 * What a gang pairs of one group at one step: each of some own sets with each of some visiting
 * sets. At step 0 those are the same, and each pair is taken once.
 */
struct hslab_pair_tile {
    struct hslab_range own, visiting; /* places among the members of the list of pairs */
    size_t pair_count;
};

/* List a gang's tiles at a step. tiles has room for one for each of its sets. Returns the count. */
size_t hslab_list_tiles(struct hslab_pair_tile *tiles, const struct hslab_pairs *pairs,
                        const size_t *first_set, size_t gang, const struct hslab_gang_step *step);

/* List a gang's pairs: by step, then by tile, then by its own set, then by the visiting set. */
HSLAB_NODISCARD enum hslab_status hslab_schedule(struct hslab_pool *pool, struct hslab_pair **list,
                                                 size_t *count, const struct hslab_pairs *pairs,
                                                 const size_t *first_set, size_t gangs, size_t gang,
                                                 struct hslab_error *err);
