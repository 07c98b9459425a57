/* The exact share of a box's volume that lies behind each pixel, along any line of sight. */
#pragma once

#include "mesh/splat/spot.h"

/* A box, by its three edges. Each has components along the two sides, in pixels, and in depth. */
struct hslab_prism {
    double edges[3][3];
};

/* Paint a spot that is such a box around its place. */
void hslab_prism_paint(const struct hslab_prism *prism, const struct hslab_spot *spot,
                       const struct hslab_strip *strip);
