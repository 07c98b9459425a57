/* The tables through which an index is read: its keys, and each product's extents and rows. */
#pragma once

#include "events/index/index.h"

/* The last step of building an index: give its tables, which have their lengths, their columns. */
HSLAB_NODISCARD enum hslab_status hslab_index_open_tables(struct hslab_event_index *index,
                                                          struct hslab_error *err);
