/* Synthetic particles. */
#pragma once

#include "pipe/output.h"

/* Write a periodic box of side 100, with half of its particles in halos. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_generate_particles(struct hslab_output *out, size_t rows,
                                                           uint64_t seed, struct hslab_error *err);
