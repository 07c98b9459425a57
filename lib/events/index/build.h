/*
 * Building an index. The survey (survey.h) deals with the products that are already in order. It
 * leaves the runs of the other products, and mentions of all the events. These are partitioned by
 * key into buckets that fit in memory. Each rank then sorts its buckets twice: once to count what
 * they add to the index, and again to write it, when the counts have shown where it goes.
 *
 * The scratch file has, in this order: the survey's extents, the keys of the events, and the
 * extents and stretches of each product that had to be sorted.
 */
#pragma once

#include "events/index/index.h"

/*
 * Index the wanted products of loaded events. The events are the distinct keys in all the products,
 * and those that the sources list. Two sources may have the same event only if they differ in
 * their products; see kinship.h. Neither
 * *index nor *events may move afterwards. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_index_events(struct hslab_pool *pool,
                                                     struct hslab_event_index *index,
                                                     const struct hslab_world *world,
                                                     struct hslab_events *events, size_t memory,
                                                     struct hslab_error *err);
