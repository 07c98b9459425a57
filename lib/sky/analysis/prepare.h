/*
 * A map on its way into a transform: without its bad pixels and its monopole or dipole, and masked.
 */
#pragma once

#include "format/healpix/map.h"
#include "sky/sets.h"
#include "sky/transform/transform.h"

enum hslab_removal { HSLAB_REMOVE_NOTHING, HSLAB_REMOVE_MONOPOLE, HSLAB_REMOVE_DIPOLE };

/* What identifies one part's effective mask, given the mask file. Counts over rings add up. */
struct hslab_coverage {
    uint64_t used;  /* pixels with a weight */
    uint64_t holes; /* a hash of the bad pixels that the mask file does not hide; 0 for none */
};

struct hslab_prepared {
    struct hslab_map map, mask;                     /* the mask's nside is 0 if there is none */
    double removed[4];                              /* from I: the coefficients of 1, x, y and z */
    struct hslab_coverage (*coverage)[HSLAB_PARTS]; /* by pair, of those filled on this rank */
};

/* Open a set's map and mask, and check that they fit. */
HSLAB_NODISCARD enum hslab_status hslab_prepare(struct hslab_pool *pool,
                                                struct hslab_prepared *prepared,
                                                const struct hslab_set *set, const char *fields,
                                                struct hslab_error *err);

/* Fit, by least squares on the pixels that are neither bad nor masked. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_fit_removal(struct hslab_prepared *prepared,
                                                    enum hslab_removal removal,
                                                    struct hslab_transform *transform,
                                                    const struct hslab_world *gang,
                                                    struct hslab_error *err);

/* Fill a ring's pixels from index first on with the map's components. */
void hslab_prepared_pixels(const struct hslab_prepared *prepared, struct hslab_ring *ring,
                           size_t first);

/* Fill a ring's pixels at index with the effective mask of a part. */
void hslab_prepared_mask(const struct hslab_prepared *prepared, size_t part,
                         struct hslab_ring *ring, size_t index);
