/*
 * Opening a set by its catalogue, which the main file has in every layout but flat; see
 * ../layouts/layout.h. A flat file is read like a user's own, by format/events/walk.h.
 */
#pragma once

#include "events/events.h"

/* Add a part for each wanted product of a source, and open the companions that those need. */
HSLAB_NODISCARD enum hslab_status hslab_read_catalogue(struct hslab_events *events,
                                                       struct hslab_event_source *source,
                                                       struct hslab_error *err);

/* If a source has a catalogue, have it take its extents from there. */
void hslab_use_catalogue(struct hslab_event_source *source);

/* Open the keys of all the events of a source. *list is NULL if the source has no catalogue. */
HSLAB_NODISCARD enum hslab_status hslab_open_event_list(struct hslab_pool *pool,
                                                        struct hslab_dataset **list,
                                                        const struct hslab_event_source *source,
                                                        struct hslab_error *err);
