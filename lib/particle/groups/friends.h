/* Friends of friends among the points that one process holds, with no periodic walls. */
#pragma once

#include "particle/groups/touch.h"

#define HSLAB_MOST_LINKS 0x1p39 /* how many linking lengths the points may span along an axis */

/*
 * Set lowest[i] to the lowest row that a chain of friends joins points[i] to. Friends are at most
 * link apart. Coordinates beyond the given dimensions are 0.
 */
HSLAB_NODISCARD enum hslab_status hslab_find_friends(const struct hslab_point *points, size_t n,
                                                     size_t dimensions, double link,
                                                     uint64_t *lowest, struct hslab_error *err);
