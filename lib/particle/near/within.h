/* Finding the particles within the radius of each point. */
#pragma once

#include "particle/near/search.h"

/* Add the pairs to a list that has none yet. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_find_within(struct hslab_pool *pool,
                                                    struct hslab_near_pairs *pairs,
                                                    struct hslab_search *search,
                                                    struct hslab_error *err);
