/*
 * A map on its way into a transform. As each ring is read, its bad pixels become 0, a fitted
 * monopole and dipole are subtracted from I, and the rest is multiplied by the mask.
 */
#pragma once

#include "sky/reader.h"
#include "sky/transform/transform.h"

/* A monopole and a dipole are a sum of four terms: multiples of 1, x, y and z. */
#define HSLAB_DIPOLE_TERMS ((size_t)4)

/*
 * What identifies the effective mask of one part of a map. The members are sums, so the values of
 * rings and of ranks add up.
 */
struct hslab_coverage {
    uint64_t used;  /* the number of pixels whose weight is not 0 */
    uint64_t holes; /* a hash of the bad pixels that the mask file does not hide; 0 for none */
    uint64_t file;  /* the identity of the mask file's column, which one rank gives; 0 for none */
};

struct hslab_prepared {
    struct hslab_map map;
    const struct hslab_mask_file *masks[HSLAB_PARTS]; /* or NULL for a part that has none */
    double removed[HSLAB_DIPOLE_TERMS]; /* the multiple of each term to subtract from I */

    /* By pair of rings, then part. hslab_prepared_pixels() sets those of this rank's rings. */
    struct hslab_coverage (*coverage)[HSLAB_PARTS];
};

/* The files of masks that are open, so that maps can share them. Set only pool and memory. */
struct hslab_open_masks {
    struct hslab_pool *pool;
    size_t memory; /* for each file; see sky/reader.h */
    struct hslab_mask_file items[HSLAB_PARTS * HSLAB_MOST_COMPONENTS];
    size_t count;
};

/* Point masks at the mask of each part of a set, or at NULL, and check that they fit its map. */
HSLAB_NODISCARD enum hslab_status hslab_find_masks(struct hslab_open_masks *open,
                                                   const struct hslab_mask_file **masks,
                                                   const struct hslab_sky *sky,
                                                   const struct hslab_set *set,
                                                   struct hslab_error *err);

/* Open a set's map and masks, in open->pool. open has room for HSLAB_MOST_COMPONENTS sets' masks.
 */
HSLAB_NODISCARD enum hslab_status hslab_prepare(struct hslab_open_masks *open,
                                                struct hslab_prepared *prepared,
                                                const struct hslab_sky *sky,
                                                const struct hslab_set *set,
                                                struct hslab_error *err);

/* One part of a map on one ring, before anything is subtracted or multiplied. */
struct hslab_ring_values {
    size_t components; /* 1 for I, or 2 for Q and U */
    double *values[2]; /* by component, then pixel; 0 where either component is bad */
    double *weights;   /* by pixel: the effective mask */
    struct hslab_coverage coverage;
};

/*
 * Read one ring of a pair: side is 0 for the northern and 1 for the southern. The arrays are in
 * ring->scratch, until its next use.
 */
struct hslab_ring_values hslab_prepared_read(const struct hslab_prepared *prepared,
                                             const struct hslab_ring *ring,
                                             enum hslab_sky_part part, size_t side);

/* Put the map's components in ring->pixels, from index first on. */
void hslab_prepared_pixels(const struct hslab_prepared *prepared, struct hslab_ring *ring,
                           size_t first);

/* Put the effective mask of a part in ring->pixels[index]. */
void hslab_prepared_mask(const struct hslab_prepared *prepared, enum hslab_sky_part part,
                         struct hslab_ring *ring, size_t index);

/* Set terms to 1, x, y and z at pixel j of a ring. radius is the sine of its colatitude. */
static inline void hslab_dipole_terms(double *terms, const struct hslab_ring *ring, size_t side,
                                      size_t j, double radius)
{
    /* The FFT has exp(-i longitude) in steps of half a pixel. */
    const size_t half_pixels = 2 * j + (ring->geometry.shifted ? 1 : 0);
    const struct hslab_complex root = ring->fft->roots[half_pixels];
    terms[0] = 1;
    terms[1] = radius * root.re;
    terms[2] = -radius * root.im;
    terms[3] = side == 0 ? ring->geometry.z : -ring->geometry.z;
}
