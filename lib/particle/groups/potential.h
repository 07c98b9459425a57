/* Finding the member of a halo that lies deepest in the gravitational potential of the others. */
#pragma once

#include "base/pool.h"

/*
 * Set *deepest to the index of that member among n points, each of three coordinates. The first
 * wins a tie. The potential is Plummer's, with the length softening. If that is 0, points at one
 * place do not attract each other.
 */
HSLAB_NODISCARD enum hslab_status hslab_most_bound(size_t *deepest, const double *points,
                                                   const double *masses, size_t n, double softening,
                                                   size_t threads, struct hslab_error *err);
