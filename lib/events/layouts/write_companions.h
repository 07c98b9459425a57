/*
 * Writing the layouts whose data is in companion files. The products are laid end to end, sequence
 * by sequence, and are then cut into files. The layouts differ in the cuts and in the extents:
 *
 *     layout         a file holds               the extents are
 *     per-product    one product                beside each product
 *     per-sequence   one sequence               beside each product
 *     master         one sequence               in the main file
 *     sharded        an equal share of bytes    in the main file
 */
#pragma once

#include "events/layouts/set_writer.h"

/* Declare the main file's links to the companions, and write the companions. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_write_companions(struct hslab_set_writer *writer,
                                                         struct hslab_error *err);
