/* Turning the pairs that a search has found into the rows of a table. */
#pragma once

#include "particle/near/search.h"

/* The columns that follow the particles' chosen ones. The last is there only if radii has a name.
 */
enum {
    HSLAB_PAIR_POINT,
    HSLAB_PAIR_RADIUS,
    HSLAB_PAIR_OFFSET,
    HSLAB_PAIR_REACH,
    HSLAB_PAIR_COLUMNS
};

static inline size_t hslab_pair_column_count(const struct hslab_search *search)
{
    return search->radii.name ? HSLAB_PAIR_COLUMNS : HSLAB_PAIR_REACH;
}

/* Put all the rows into a sink, a bounded number at a time. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_stream_pairs(struct hslab_search *search,
                                                     const struct hslab_pairs *pairs,
                                                     struct hslab_sink sink,
                                                     struct hslab_error *err);
