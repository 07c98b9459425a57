/*
 * Each source of events is examined by one rank, which tells the others what it holds. A rank opens
 * a part of another's source only when it comes to read the part's rows.
 */
#pragma once

#include "events/events.h"

/* Fill in the sources of events, and add all their parts. Collective over events->world. */
HSLAB_NODISCARD enum hslab_status hslab_share_event_sources(struct hslab_events *events,
                                                            struct hslab_error *err);
