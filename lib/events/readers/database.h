/* Reading the extents of the sqlite layout from its database. */
#pragma once

#include "events/events.h"

/* Open the database at path, until pool is released, and have a source take its extents from it. */
HSLAB_NODISCARD enum hslab_status hslab_use_event_database(struct hslab_pool *pool,
                                                           struct hslab_event_source *source,
                                                           const char *path,
                                                           struct hslab_error *err);
