/* The geometry of HEALPix maps (Gorski et al. 2005), as pairs of rings mirrored in the equator. */
#pragma once

#include "base/size.h"

#define HSLAB_MAX_NSIDE ((size_t)1 << 14)
#define HSLAB_MAX_L (4 * HSLAB_MAX_NSIDE)

/* Pairs are numbered from the poles. The last, 2 nside - 1, is the equator alone. */
struct hslab_ring_pair {
    size_t pixels;         /* in each ring, a multiple of 4 */
    size_t first[2];       /* the RING index where the northern and the southern ring start */
    size_t rings;          /* 2, or 1 for the equator */
    bool shifted;          /* whether the first pixel is half a pixel from longitude 0 */
    double z, sin_squared; /* of the northern ring's colatitude */
};

static inline size_t hslab_pixel_count(size_t nside)
{
    return 12 * nside * nside;
}

struct hslab_ring_pair hslab_ring_pair(size_t nside, size_t pair);

/*
 * The NESTED index of pixel j of a pair's northern (0) or southern (1) ring. nside is a power of 2.
 */
size_t hslab_nested_index(size_t nside, size_t pair, size_t side, size_t j);
