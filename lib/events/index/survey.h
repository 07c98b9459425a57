/*
 * The first step in building an index: the ranks share out the parts, and go through their runs.
 *
 * In nearly every product each part is in order of key, and the parts only have to be put end to
 * end. The runs are then the product's extents, so the first pass writes them straight to the
 * index's scratch file. It also notes which events each source has. A second pass goes through only
 * the products that turned out not to be in order, and collects their runs for sorting.
 */
#pragma once

#include "events/index/unsorted.h"

/*
 * Give segments to the products that are in order, and set index->keys_offset to the end of their
 * extents in the scratch file. Fill *unsorted, in pool, with the runs of the other products and
 * with mentions of all the events. The runs of one key in one product are in order of row there.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_survey_sources(struct hslab_pool *pool,
                                                       struct hslab_unsorted_runs *unsorted,
                                                       struct hslab_event_index *index,
                                                       size_t memory, struct hslab_error *err);
