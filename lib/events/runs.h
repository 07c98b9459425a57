/*
 * Which rows of a part have which key. The answer is a series of runs: extents of consecutive rows
 * with one key. (These are runs of rows, and not the runs that group a detector's events.)
 *
 * The keys come from the extents that the source stores, or else from the table's key columns, or
 * else from another table of its file; see relations/owners.h.
 */
#pragma once

#include "events/events.h"

/*
 * Visit those runs of a part that the range of events and any skim keep. None is empty, and their
 * rows count from the part's first. In a user's file the keys may be in any order, and may recur.
 */
HSLAB_NODISCARD enum hslab_status hslab_visit_runs(struct hslab_events *events,
                                                   struct hslab_product *product,
                                                   const struct hslab_part *part,
                                                   struct hslab_extent_visitor visitor,
                                                   struct hslab_error *err);

/*
 * Whether visiting a part's runs reads nothing but its key columns, and changes nothing. Threads
 * can then visit several parts at once, if they can read those columns.
 */
bool hslab_runs_need_only_keys(const struct hslab_events *events,
                               const struct hslab_product *product, const struct hslab_part *part);
