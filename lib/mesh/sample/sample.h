/* A mesh's values at points. */
#pragma once

#include "mesh/ghost/fill.h"

enum hslab_sampling { HSLAB_SAMPLE_NEAREST, HSLAB_SAMPLE_LINEAR };

/*
 * Turn n positions into places, as hslab_mesh_wrap() does, and give the finest block that holds
 * each, or the number of blocks if there is none or it is not selected.
 */
void hslab_mesh_place(const struct hslab_mesh *mesh, double *points, size_t n, uint32_t *blocks);

/* One field of one block, ready for sampling. */
struct hslab_lookup {
    struct hslab_patch patch;
    struct hslab_type type;
    const struct hslab_box *box;
    int64_t scale; /* cells of the finest level in one of the block's */
    size_t dimensions;
    bool linear;
};

/*
 * Linear sampling goes between cell centres, using the block's stored halo or else a linear one
 * made now. Values that do not lie in a mapping are copied into room, which takes from pool.
 */
HSLAB_NODISCARD enum hslab_status hslab_lookup_open(struct hslab_lookup *lookup,
                                                    struct hslab_ghost_filler *halo, size_t field,
                                                    size_t block, enum hslab_sampling sampling,
                                                    struct hslab_pool *pool,
                                                    struct hslab_buffer *room,
                                                    struct hslab_error *err);

/* Set out[i * stride] to the value at each of n places in the block. */
void hslab_lookup_sample(const struct hslab_lookup *lookup, const double *places, size_t n,
                         double *out, size_t stride);
