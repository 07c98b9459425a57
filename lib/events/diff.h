/*
 * Comparing the content of two sets of events, whatever their layouts. An index shows rows in order
 * of key, so equal content means equal tables of keys, of extents and of rows.
 */
#pragma once

#include "events/index/index.h"
#include "par/collective.h"

/*
 * Give every rank a text, in pool, with one line for the first difference in the lists of events,
 * one for the attributes of the roots, and one for the first difference in each product. The text
 * is empty if there is none. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_diff_events(
    struct hslab_pool *pool, struct hslab_span *lines, const struct hslab_world *world,
    struct hslab_event_index *first, struct hslab_event_index *second, struct hslab_error *err);
