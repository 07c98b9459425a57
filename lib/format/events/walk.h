/*
 * Finding the products of an event file that has no catalogue, by walking through its groups. At
 * any depth, a group of columns is a product, and so is any dataset that is not one of those
 * columns. Its name is its path.
 */
#pragma once

#include "events/events.h"

/* Add a part for each table in a user's file that is wanted, or that helps to index those. */
HSLAB_NODISCARD enum hslab_status hslab_read_user_events(struct hslab_events *events,
                                                         struct hslab_event_source *source,
                                                         struct hslab_error *err);

/* The same for a file in hslab's flat layout. */
HSLAB_NODISCARD enum hslab_status hslab_read_flat_events(struct hslab_events *events,
                                                         struct hslab_event_source *source,
                                                         struct hslab_error *err);
