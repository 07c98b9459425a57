/*
 * Writing the tree layout; see tree.h. Nearly all the work is in creating its many objects, and
 * HDF5 lets only one rank do that.
 */
#pragma once

#include "events/layouts/set_writer.h"

/* Complete the catalogue and, on rank 0, write the tree. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_write_tree(struct hslab_set_writer *writer,
                                                   struct hslab_error *err);
