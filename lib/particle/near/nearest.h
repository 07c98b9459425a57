/* Finding the particles that are nearest to each point. */
#pragma once

#include "particle/near/search.h"

/*
 * Add k pairs for each point to a list that has none yet, or fewer if there are fewer particles.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_find_nearest(struct hslab_pool *pool,
                                                     struct hslab_near_pairs *pairs,
                                                     struct hslab_search *search, size_t k,
                                                     struct hslab_error *err);
