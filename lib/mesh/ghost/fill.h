/*
 * Filling a block together with its ghost cells, or any other box of a level.
 *
 * A cell is copied from the block that has it on the same level, through periodic walls too. Where
 * no block has it, it is repeated or interpolated from the level below, which is filled by the same
 * rules, and so on down. Finer cells are never used. Cells beyond the other walls come last, and
 * follow from the cells inside. Each rank reads what it needs straight from the source, so nothing
 * here is collective.
 */
#pragma once

#include "mesh/mesh.h"

/* How cells come from the level below. */
enum hslab_interpolation {
    HSLAB_CONSTANT, /* each takes the value of the coarse cell that it lies in */
    HSLAB_LINEAR    /* multilinearly between where the coarse values sit */
};

/* What lies beyond the domain. Only the two natural rules heed which axes are periodic. */
enum hslab_boundary {
    HSLAB_NATURAL,      /* periodic where the mesh is, else as HSLAB_EDGE */
    HSLAB_PERIODIC,     /* the cells from the other side */
    HSLAB_EDGE,         /* the last cell, repeated */
    HSLAB_REFLECT,      /* the cells inside, mirrored in the wall */
    HSLAB_EXTRAPOLATE,  /* the line through the last two cells */
    HSLAB_VALUE,        /* a constant */
    HSLAB_NATURAL_SLOPE /* periodic where the mesh is, else as HSLAB_EXTRAPOLATE */
};

struct hslab_ghost_params {
    size_t width; /* layers of ghost cells around a block */
    enum hslab_interpolation interpolation;
    enum hslab_boundary boundary;
    double value; /* for HSLAB_VALUE */
};

/* Set the first three members, and zero the rest. */
struct hslab_ghost_filler {
    struct hslab_pool *pool; /* for the work space */
    struct hslab_mesh *mesh;
    struct hslab_ghost_params params;

    /* Private work space, which is reused from call to call. */
    struct hslab_buffer coarse[HSLAB_MAX_LEVELS]; /* by level, the cells under those being filled */
    struct hslab_buffer widened;                  /* the same cells as doubles */
    struct hslab_buffer row;                      /* one row of interpolated doubles */
};

/* A field's meaning, less any logical type that the values which are filled in may not have. */
struct hslab_meaning hslab_filled_meaning(const struct hslab_ghost_filler *filler, size_t field);

/*
 * Fill out with a field over a block that is grown by params.width. The values have the field's
 * type and the mesh's order of axes.
 */
HSLAB_NODISCARD enum hslab_status hslab_fill_block(struct hslab_ghost_filler *filler, size_t field,
                                                   size_t block, void *out,
                                                   struct hslab_error *err);

/*
 * Fill a patch over any box of a level that overlaps the domain. The patch is contiguous in the
 * mesh's order of axes. The holes of a partial mesh become 0.
 */
HSLAB_NODISCARD enum hslab_status hslab_fill_patch(struct hslab_ghost_filler *filler, size_t field,
                                                   size_t level, const struct hslab_patch *patch,
                                                   struct hslab_error *err);

/* The part of a box of a level that lies in the domain, or in an image of it that the rule wraps.
 */
struct hslab_box hslab_within_walls(const struct hslab_ghost_filler *filler, size_t level,
                                    const struct hslab_box *box);

/* Set a patch of bytes to 1 in the cells that would be filled from a coarser level, else to 0. */
void hslab_mark_coarse_cells(const struct hslab_ghost_filler *filler, size_t level,
                             const struct hslab_patch *marks);
