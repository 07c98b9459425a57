/* The tables through which an index is read: its keys, and each product's extents and rows. */
#pragma once

#include "events/index/index.h"

/* While an index is built: give its tables, which have their lengths, their columns. */
HSLAB_NODISCARD enum hslab_status hslab_index_open_tables(struct hslab_event_index *index,
                                                          struct hslab_error *err);
