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

/* One ring, where the rings are numbered from 0 in the north, as RING order has them. */
struct hslab_sky_ring {
    size_t number;
    size_t pair, side;
    size_t first, pixels; /* the RING index of its first pixel, and how many it has */
    double shift;         /* from longitude 0 to the first pixel's centre: 0 or 0.5 pixels */
    double z, radius;     /* the sine and the cosine of its latitude */
};

static inline size_t hslab_ring_count(size_t nside)
{
    return 4 * nside - 1;
}

struct hslab_sky_ring hslab_sky_ring(size_t nside, size_t number);

/* The RING index of a ring's first pixel or, for the ring after the last, the number of pixels. */
static inline size_t hslab_ring_start(size_t nside, size_t number)
{
    if (number == hslab_ring_count(nside))
        return hslab_pixel_count(nside);
    return hslab_sky_ring(nside, number).first;
}

/* The ring that has the pixel with a RING index. */
struct hslab_sky_ring hslab_ring_of_pixel(size_t nside, size_t pixel);

/* A ring's latitude, in degrees. */
double hslab_ring_latitude(const struct hslab_sky_ring *ring);

/* The longitude of pixel j of a ring, in degrees from 0 to 360. */
static inline double hslab_pixel_longitude(const struct hslab_sky_ring *ring, size_t j)
{
    return ((double)j + ring->shift) * 360 / (double)ring->pixels;
}

/* A pixel, by the number of its ring and its place along that. */
struct hslab_ring_place {
    size_t ring, j;
};

/* The pixel of a lower nside that contains pixel j of a ring. Both nsides are powers of 2. */
struct hslab_ring_place hslab_parent_pixel(size_t nside, const struct hslab_sky_ring *ring,
                                           size_t j, size_t lower_nside);

/* The RING index of the pixel at a point. z is the sine of its latitude; turns is in [0, 1). */
size_t hslab_pixel_at(size_t nside, double z, double turns);

static inline bool hslab_can_be_nested(size_t nside)
{
    return (nside & (nside - 1)) == 0;
}
