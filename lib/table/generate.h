/* Synthetic tables. */
#pragma once

#include "pipe/output.h"

/* Write rows of a random int64 id and a position x, y, z uniform in the unit cube. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_generate_table(struct hslab_output *out, size_t rows,
                                                       uint64_t seed, struct hslab_error *err);
