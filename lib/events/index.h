/* The index of a set of events: its keys in ascending order, and the rows that each has. */
#pragma once

#include "events/events.h"
#include "par/world.h"

/* Rows [begin, end) of a product belong to the event with this place among the keys. */
struct hslab_extent {
    size_t event, begin, end;
};

/* A rank's stretch of a longer list. */
struct hslab_stretch {
    size_t first, count, total;
};

/* This rank's part of the index. */
struct hslab_event_index {
    struct hslab_event_key *keys;
    struct hslab_stretch events;
    struct hslab_extent **extents; /* by product, in order of event */
    struct hslab_stretch *stretches;
};

/*
 * The events are the distinct keys of all products. Rows need not be in order, nor an event's rows
 * together, but an event that two sources have is an error. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_index_events(struct hslab_pool *pool,
                                                     struct hslab_event_index *index,
                                                     const struct hslab_world *world,
                                                     struct hslab_events *events,
                                                     struct hslab_error *err);
