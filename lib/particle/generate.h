/* Synthetic particles, for tests and benchmarks. */
#pragma once

#include "par/collective.h"
#include "table/table.h"

/*
 * Make a table of Coordinates, Velocities and ParticleIDs in a periodic box of side 100, with half
 * of the particles in halos. A row is computed when it is read, and depends only on its number, the
 * number of rows and the seed. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_random_particles(struct hslab_pool *pool,
                                                         struct hslab_table **result,
                                                         const struct hslab_world *world,
                                                         size_t rows, uint64_t seed,
                                                         struct hslab_error *err);
