/* Turning the pairs that a search has found into the rows of a table. */
#pragma once

#include "particle/near/search.h"

/* Put all the rows into a sink, a bounded number at a time. They have the first chosen_count of the
 * particles' chosen columns, and then the added ones. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_stream_pairs(struct hslab_search *search,
                                                     const struct hslab_near_pairs *pairs,
                                                     size_t chosen_count, struct hslab_sink sink,
                                                     struct hslab_error *err);
