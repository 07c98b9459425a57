/*
 * The geometry of HEALPix maps (Gorski et al. 2005).
 *
 * A map has 12 nside^2 pixels on 4 nside - 1 rings of constant latitude. Each northern ring has a
 * mirror image in the south, and the two are handled together as a pair. Pairs are numbered from
 * the poles; the last, 2 nside - 1, is the equator alone. The "side" of a pair is 0 for its
 * northern ring and 1 for its southern one.
 */
#pragma once

#include "base/size.h"

#define HSLAB_MAX_NSIDE ((size_t)1 << 14)
#define HSLAB_MAX_L (4 * HSLAB_MAX_NSIDE)

struct hslab_ring_pair {
    size_t pixels;      /* in each ring, a multiple of 4 */
    size_t first[2];    /* by side: the RING index of the ring's first pixel */
    size_t rings;       /* 2, or 1 for the equator */
    bool shifted;       /* whether the first pixel is half a pixel from longitude 0 */
    double z;           /* the cosine of the northern ring's colatitude */
    double sin_squared; /* 1 - z^2, precise near the poles too */
};

static inline size_t hslab_pixel_count(size_t nside)
{
    return 12 * nside * nside;
}

/* The geometry of one pair of rings. */
struct hslab_ring_pair hslab_ring_pair(size_t nside, size_t pair);

/* The NESTED index of pixel j on one side of a pair. nside is a power of 2. */
size_t hslab_nested_index(size_t nside, size_t pair, size_t side, size_t j);
