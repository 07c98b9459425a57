/* Merging the pairs that the ranks have found among their own particles. */
#pragma once

#include "particle/near/search.h"

/*
 * Add a run on every rank, with an even share of all the pairs of some points. rows has the
 * particles that this rank has found, in order of point and then of row, and starts says where
 * those of each point start among them. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_share_out_pairs(
    struct hslab_pool *pool, struct hslab_near_pairs *pairs, const struct hslab_search *search,
    struct hslab_range points, const size_t *starts, const struct hslab_paged *rows,
    struct hslab_error *err);
