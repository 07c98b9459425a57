/* Loading event files into the model of events/events.h. No rows are read. */
#pragma once

#include "events/events.h"

/* Fill in events, whose pool, operands and options have been set. Collective over its world. */
HSLAB_NODISCARD enum hslab_status hslab_events_load(struct hslab_events *events,
                                                    struct hslab_error *err);
