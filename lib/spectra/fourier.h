/*
 * Fourier transforms of the fields of an array, over ranks. Ranks transform planes of the slowest
 * axis, swap, and then hold planes of the middle one. Every plane goes through the same plan of
 * FFTW's, so its bits do not depend on ranks or threads.
 */
#pragma once

#include "kernel/kernel.h"
#include "mesh/ghost/fill.h"
#include "par/collective.h"

struct hslab_fourier {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    struct hslab_ghost_filler halo;
    size_t axes[3], size[3]; /* the mesh's, from the slowest to the fastest */
    size_t modes;            /* kept along the fastest */
    size_t stride;           /* from one row of a plane to the next */
    size_t threads;
    struct hslab_range planes; /* of the middle axis, that this rank ends with */

    /* Private. */
    void *first_plan, *second_plan;
    struct hslab_span *out;
    double **reals;
    struct hslab_complex **work;
};

/* One field, transformed along two axes. */
struct hslab_half_done {
    struct hslab_span *parts; /* by the rank that they came from */
    double magnitude;         /* the largest size among a sample of its values */
};

HSLAB_NODISCARD enum hslab_status hslab_fourier_start(struct hslab_pool *pool,
                                                      struct hslab_fourier *fourier,
                                                      const struct hslab_world *world,
                                                      struct hslab_mesh *mesh,
                                                      struct hslab_error *err);

/* field is float64. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_fourier_begin(struct hslab_fourier *fourier,
                                                      struct hslab_half_done *half, size_t field,
                                                      struct hslab_error *err);

/* Finish one of this rank's planes, into size[0] rows from hslab_alloc_bulk(). Safe in threads. */
void hslab_fourier_finish(const struct hslab_fourier *fourier, const struct hslab_half_done *half,
                          size_t plane, struct hslab_complex *out);
