/*
 * Loading event files into the model of events/events.h. Each operand gets the reader that suits
 * it: the catalogue's, for a set that hslab wrote, or a walk through its groups. No rows are read.
 */
#pragma once

#include "events/events.h"

/* Fill in events, whose pool, operands and options have been set. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_events_load(struct hslab_events *events,
                                                    struct hslab_error *err);
