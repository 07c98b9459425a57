/*
 * The keys of a table that has no key columns. Its file may have an index table: a list of records,
 * one for each event, that has the key columns. The index table can point to rows in three ways:
 *
 *   - with a column of HDF5 region references, as larnd-sim's does;
 *   - with a column last_NAME that has each event's last row in the table NAMEs, as NEXT's does;
 *   - with the dataset TABLE/_indices, which has a start and a count for each event, as in KM3NeT.
 */
#pragma once

#include "events/events.h"

/*
 * Visit the runs of a part, as the first index table that points to it gives them. Rows that
 * nothing points to belong to the file. Runs may be empty, or outside the range of events.
 */
HSLAB_NODISCARD enum hslab_status hslab_visit_pointed_rows(struct hslab_events *events,
                                                           const struct hslab_product *product,
                                                           const struct hslab_part *part,
                                                           struct hslab_extent_visitor visitor,
                                                           struct hslab_error *err);
