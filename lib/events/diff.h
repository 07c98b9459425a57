/* Checking a set against itself, and against another. */
#pragma once

#include "events/index/index.h"
#include "par/collective.h"

/* Read everything, and fail at the first thing that disagrees with another. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_verify_events(const struct hslab_world *world,
                                                      struct hslab_event_index *index,
                                                      struct hslab_error *err);

/*
 * Give a line of text, in pool, for the list of events and for each product in which two sets
 * differ. It is empty if their content is the same. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_diff_events(struct hslab_pool *pool,
                                                    const struct hslab_world *world,
                                                    struct hslab_event_index *sets,
                                                    struct hslab_span *lines,
                                                    struct hslab_error *err);
