/* Opening one part of a product, on a rank that has only been told of it. */
#pragma once

#include "events/events.h"
#include "format/parts/deferred.h"

/*
 * Give the table of a part, which has its description, shards and extents, a reader. opened is as
 * for hslab_table_defer().
 */
HSLAB_NODISCARD enum hslab_status hslab_defer_event_part(
    const struct hslab_events *events, const struct hslab_part *part, const char *product,
    struct hslab_turns *turns, struct hslab_table *opened, struct hslab_error *err);
