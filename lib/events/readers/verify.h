/*
 * Checking a set against itself. Whatever it stores twice has to agree: extents, key columns,
 * region references, the numbers of events, and the list of events. Every value has to be readable.
 */
#pragma once

#include "events/index/index.h"

/* Read everything, and fail at the first disagreement. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_verify_events(const struct hslab_world *world,
                                                      struct hslab_event_index *index,
                                                      struct hslab_error *err);
