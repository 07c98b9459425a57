/*
 * Reading what one source of events holds. Each operand gets the reader that suits it: the
 * catalogue's, for a set that hslab wrote, or a walk through its groups. No rows are read.
 */
#pragma once

#include "events/events.h"

/* Fill in a source, which has only its pool and file, and add its parts to events. */
HSLAB_NODISCARD enum hslab_status hslab_examine_event_source(struct hslab_events *events,
                                                             struct hslab_event_source *source,
                                                             struct hslab_error *err);
