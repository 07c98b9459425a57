/*
 * Tapering a mask towards its zeros. With t the angle from a pixel to the nearest one whose weight
 * is not above 0, and x = min(1, sin(t / 2) / sin(radius / 2)), the weight is multiplied by
 *
 *     C1:  x - sin(2 pi x) / (2 pi)           C2:  (1 - cos(pi x)) / 2
 *
 * These are the definitions and the names that NaMaster has.
 */
#pragma once

#include "par/world.h"
#include "sky/map.h"

enum hslab_taper { HSLAB_TAPER_C1, HSLAB_TAPER_C2 };

struct hslab_apodize_params {
    double radius; /* in degrees */
    enum hslab_taper taper;
};

/*
 * Make a streamed map in which each component of a mask is tapered. Bad pixels count as zeros.
 * Tables that take more than memory go into a scratch file. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_apodize(struct hslab_pool *pool, struct hslab_map **result,
                                                const struct hslab_world *world,
                                                const struct hslab_map *mask,
                                                const struct hslab_apodize_params *params,
                                                size_t memory, struct hslab_error *err);
