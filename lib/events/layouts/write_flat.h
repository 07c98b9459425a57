/*
 * Writing the flat layout, which is that of ph5concat: each product at its own path, and no
 * catalogue. In a group every row has its key, and the number of its event in a column KEY.seq. A
 * product that lacks key columns has its extents where a catalogue would, and a group is given the
 * columns too. If some events have no rows, a further table lists all events.
 */
#pragma once

#include "events/layouts/set_writer.h"

/* Declare all the products in the main file. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_declare_flat(struct hslab_set_writer *writer,
                                                     struct hslab_error *err);
