/*
 * Sorting, merging and skimming move rows, so the row numbers and region references that point to
 * them have to change too. evidence.h tells which columns are such pointers. Any other is copied as
 * it is.
 */
#pragma once

#include "events/index/index.h"

/*
 * The last step of building an index: make each product's rows give the new numbers. A column that
 * is too narrow for them becomes int64. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_renumber_pointers(struct hslab_event_index *index,
                                                          struct hslab_error *err);
