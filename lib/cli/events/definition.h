/* Checking a user's definition of a set of events, and copying it. */
#pragma once

#include "cli/events/writer.h"

/* Fill in a zeroed writer, short of starting its spool. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_define_events(
    struct hslab_pool *pool, struct hslab_event_writer *writer, const struct hslab_world *world,
    const struct hslab_events_definition *definition, struct hslab_error *err);
