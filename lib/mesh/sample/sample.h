/*
 * A mesh's values at points, in two steps: find the block that holds each point, and then look up
 * the points of one block together.
 *
 * The steps pass on places. A place is a position counted in cells of the finest level from the
 * domain's lower corner, and wrapped into the domain. It has a double for each dimension.
 */
#pragma once

#include "mesh/ghost/fill.h"

enum hslab_sampling {
    HSLAB_SAMPLE_NEAREST, /* the value of the cell that holds the point, or of its nearer face */
    HSLAB_SAMPLE_LINEAR   /* multilinear between the values around it, where they sit */
};

/*
 * Turn n positions into places, overwriting them, and give the finest block that holds each. That
 * is mesh->block_count for a point outside the domain or in a block that is not selected.
 */
void hslab_mesh_place(const struct hslab_mesh *mesh, double *points, size_t n, uint32_t *blocks);

/* One field of one block, ready for sampling. */
struct hslab_lookup {
    struct hslab_patch patch; /* the block's values, and the ghost cells that are needed */
    struct hslab_type type;
    const struct hslab_box *box; /* the block's own cells */
    int64_t scales[3];           /* how many cells of the finest level span one of those */
    double offsets[3];           /* where in a cell its value sits, from 0 to 1 */
    size_t dimensions;
    bool linear;

    /* If the mesh is stretched, what gives the coordinates of the values. Otherwise NULL. */
    const struct hslab_mesh *stretched;
    const struct hslab_field *field;
    size_t level;
};

/*
 * Prepare a lookup for a block of the filler's mesh. Linear sampling uses the block's stored ghost
 * cells, or else has the filler interpolate some; this overwrites filler->params. A mask is always
 * sampled at the nearest cell.
 *
 * Values that do not lie in a file's mapping are copied into room, which takes memory from pool.
 * The lookup lasts until room is used again.
 */
HSLAB_NODISCARD enum hslab_status hslab_lookup_open(struct hslab_lookup *lookup,
                                                    struct hslab_ghost_filler *filler, size_t field,
                                                    size_t block, enum hslab_sampling sampling,
                                                    struct hslab_pool *pool,
                                                    struct hslab_buffer *room,
                                                    struct hslab_error *err);

/* Set out[i * stride] to the value at each of n places, which lie in the lookup's block. */
void hslab_lookup_sample(const struct hslab_lookup *lookup, const double *places, size_t n,
                         double *out, size_t stride);

/* The same for the nearest values of integers. Each double gets the bits of a 64-bit integer. */
void hslab_lookup_integers(const struct hslab_lookup *lookup, const double *places, size_t n,
                           double *out, size_t stride);
