/* Reading the extents of the sqlite layout from its database. */
#pragma once

#include "events/events.h"

/* A visit_extents() for a source that has a database, which is opened unless it is open. */
HSLAB_NODISCARD enum hslab_status hslab_visit_database_extents(const struct hslab_events *events,
                                                               const struct hslab_product *product,
                                                               const struct hslab_part *part,
                                                               struct hslab_extent_visitor visitor,
                                                               struct hslab_error *err);
