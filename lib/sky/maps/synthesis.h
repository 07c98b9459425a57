/* A streamed map that is synthesised from harmonic coefficients, through a beam and a window. */
#pragma once

#include "sky/reader.h"
#include "sky/transform/transform.h"

/* What the coefficients are multiplied by. */
struct hslab_smoothing {
    const struct hslab_sky_reader *reader;
    const char *beam;  /* a Gaussian's FWHM in arcmin, a file, or NULL */
    bool pixel_window; /* that of the new map, which ends at l = 3 nside - 1, as in healpy */
};

struct hslab_synthesis {
    /* Set these before starting. Of the map, set all but its functions and their state. */
    struct hslab_map map;
    size_t lmax, mmax;
    struct hslab_smoothing smoothing;

    /* Optional. Changes one component of a ring before it is put, on any thread. */
    void (*finish_ring)(void *context, const struct hslab_sky_ring *ring, size_t component,
                        size_t thread, double *values);
    void *context;

    /* Starting sets these. Fill batch.alm, in the transform's layout, before the map is streamed.
     */
    struct hslab_transform *transform;
    struct hslab_batch batch;

    /* Private. */
    const struct hslab_world *world;
    double *factors[HSLAB_PARTS]; /* by l */
};

/* Make synthesis->map a streamed map. The structure must not move afterwards. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_synthesis_start(struct hslab_pool *pool,
                                                        struct hslab_synthesis *synthesis,
                                                        const struct hslab_world *world,
                                                        struct hslab_error *err);

/* Fail if a map cannot have an nside that the user asked for. */
HSLAB_NODISCARD enum hslab_status hslab_check_nside(size_t nside, struct hslab_error *err);
