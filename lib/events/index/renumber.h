/*
 * Sorting, merging and skimming move rows, so the row numbers and region references that point to
 * them have to change too. A column is taken for the pointer that its name suggests if each of its
 * rows points to rows of its own event; see ../relations/pointers.h. Any other is copied as it is.
 */
#pragma once

#include "events/index/index.h"

/*
 * The last step of building an index: make each product's rows give the new numbers. A column that
 * is too narrow for them becomes int64. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_renumber_pointers(struct hslab_event_index *index,
                                                          struct hslab_error *err);
