/*
 * Deciding to which events the rows of a user's table belong, if it lacks key columns. The first of
 * these that applies gives the answer:
 *
 *   1. It has the event's number, and lacks only the run or subrun, which its file's events supply.
 *   2. Another table points to its rows, by region references or by row numbers; see pointers.h.
 *   3. It points to the rows of its file's list of events.
 *   4. It follows a leader: a table of events that has as many rows in every file.
 *      With stronger evidence, a table of subruns or runs can lead too.
 *   5. It points to the rows of any other table of events.
 *
 * Otherwise its rows belong to the file. borrowed.h and ../runs.h then find the keys.
 */
#pragma once

#include "events/events.h"

/* After the keys have been found: find the pointers, and fill in each product's relations. */
HSLAB_NODISCARD enum hslab_status hslab_relate_products(struct hslab_events *events,
                                                        struct hslab_error *err);

/* Whether a wanted table of a user's file may need tables that were not wanted, for its keys. */
bool hslab_needs_other_tables(const struct hslab_events *events);
