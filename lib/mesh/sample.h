/* A mesh's values at points. */
#pragma once

#include "mesh/halo.h"

enum hslab_sampling { HSLAB_SAMPLE_NEAREST, HSLAB_SAMPLE_LINEAR };

/*
 * Turn a position into a place, as hslab_mesh_wrap() does. Returns the finest block that holds it,
 * or the number of blocks if there is none or it is not selected.
 */
size_t hslab_mesh_place(const struct hslab_mesh *mesh, double *point);

/* Zero it but for the halo's pool and mesh, and sampling. */
struct hslab_sampler {
    struct hslab_halo halo;
    enum hslab_sampling sampling;
    struct hslab_buffer padded;
};

/*
 * Set out[i * stride] to a field's value at each of n places in a block. Linear sampling goes
 * between cell centres, using the block's stored halo or else a linear one made on the spot.
 */
HSLAB_NODISCARD enum hslab_status hslab_sample(struct hslab_sampler *sampler, size_t field,
                                               size_t block, const double *places, size_t n,
                                               double *out, size_t stride, struct hslab_error *err);
