/* The member of a halo that lies deepest in the potential of the others. */
#pragma once

#include "base/pool.h"

/*
 * Find it among n points of three coordinates. The potential is Plummer's, and points at one place
 * with no softening do not attract each other. The first wins a tie.
 */
HSLAB_NODISCARD enum hslab_status hslab_most_bound(size_t *deepest, const double *points,
                                                   const double *masses, size_t n, double softening,
                                                   struct hslab_error *err);
