/*
 * Opening a set by its catalogue, which the main file has in every layout but flat; see
 * ../layouts/layout.h. A flat file is read like a user's own, by format/events/walk.h.
 */
#pragma once

#include "events/events.h"
#include "events/layouts/layout.h"

/* Add a part for each wanted product of a source, and open the companions that those need. */
HSLAB_NODISCARD enum hslab_status hslab_read_catalogue(struct hslab_events *events,
                                                       struct hslab_event_source *source,
                                                       enum hslab_layout layout,
                                                       struct hslab_error *err);
