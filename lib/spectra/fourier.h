/*
 * Fourier transforms of the real fields of a mesh with one level, over all ranks.
 *
 * The three axes are taken in the order of storage, and their indices are called i, j and k. First
 * each rank takes some values of i, and transforms those planes along j and k. The ranks then
 * exchange their results, so that each holds some values of j for all i. The transform along i is
 * left until a plane of one j is needed, so that the finished modes are never all in memory.
 *
 * Every plane goes through the same FFTW plan, so its bits depend on neither ranks nor threads.
 */
#pragma once

#include "kernel/exact.h"
#include "kernel/kernel.h"
#include "mesh/ghost/fill.h"
#include "par/collective.h"

struct hslab_fourier {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    struct hslab_mesh *mesh;
    size_t axes[3]; /* the mesh's axis for each of i, j and k */
    size_t size[3]; /* and its number of cells */
    size_t modes;   /* how many values of k are kept; the rest are their conjugates */
    size_t stride;  /* values from one row of a plane of modes to the next */
    size_t threads;
    struct hslab_range planes; /* the values of j that this rank ends with */

    /* Private. */
    size_t memory_left; /* for parts; those that do not fit go into scratch files */
    size_t *i_starts;   /* by rank: the first i that it transforms; and then size[0] */
    struct hslab_ghost_filler filler;
    void *plane_plan, *column_plan;
    struct hslab_span *outgoing;    /* by the rank that they go to */
    double **real_planes;           /* by thread */
    struct hslab_complex **results; /* by thread: the transform of its real plane */
};

/* This rank's part of one field, transformed along j and k but not yet along i. */
struct hslab_partial_transform {
    struct hslab_span *parts; /* by the rank that they came from; each is ordered by j, i and k */
    struct hslab_sum sizes;   /* of the absolute values of all the field's cells */
};

/*
 * Get ready to transform the fields of a mesh. If its blocks have owners, they must be slabs of
 * whole planes of i, in order, which threads can compute at once; or else the mesh must have one
 * dimension. Modes that need more than memory are kept in scratch files. Not collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_fourier_start(struct hslab_pool *pool,
                                                      struct hslab_fourier *fourier,
                                                      const struct hslab_world *world,
                                                      struct hslab_mesh *mesh, size_t memory,
                                                      struct hslab_error *err);

/* Transform a float64 field along j and k, and exchange the results. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_fourier_begin(struct hslab_fourier *fourier,
                                                      struct hslab_partial_transform *partial,
                                                      size_t field, struct hslab_error *err);

/*
 * Finish the plane of one of this rank's values of j. Mode (i, j, k) goes in out[i * stride + k],
 * and out must come from hslab_alloc_bulk(). Several threads may call this at once.
 */
void hslab_fourier_finish(const struct hslab_fourier *fourier,
                          const struct hslab_partial_transform *partial, size_t j,
                          struct hslab_complex *out);
