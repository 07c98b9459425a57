/* Writing the SQLite file in which the sqlite layout keeps its extents. */
#pragma once

#include "events/index/index.h"

/* Create the database at path. If sync is true, wait until it is on the disk. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_write_event_database(const char *path,
                                                             struct hslab_event_index *index,
                                                             bool sync, struct hslab_error *err);
