/*
 * Reading a product of the tree layout as a table; see ../layouts/tree.h. The extents in the
 * catalogue tell which of the tree's many datasets has each row.
 */
#pragma once

#include "events/events.h"

/* Give a part's table its rows. It already has the columns, from the catalogue. */
HSLAB_NODISCARD enum hslab_status hslab_tree_open_part(const struct hslab_events *events,
                                                       struct hslab_part *part, const char *product,
                                                       struct hslab_error *err);
