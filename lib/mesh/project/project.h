/*
 * Integrals and weighted means along an axis. A pixel's terms are added in an order that the mesh
 * and the frame alone decide, so any rank can make any rows and the bits are the same.
 */
#pragma once

#include "mesh/cursor.h"
#include "mesh/project/pixels.h"
#include "pipe/output.h"

struct hslab_project_params {
    struct hslab_frame_params frame;
    const char *weight; /* a field, or NULL */
    bool mean;          /* with a weight of 1 */
};

struct hslab_projection {
    struct hslab_frame frame;

    /* Private. */
    struct hslab_cursor cursor;
    struct hslab_column weight; /* with no name if there is none */
    bool mean;
    struct hslab_block_part {
        struct hslab_block block; /* clipped to the selection */
        size_t index;
        int64_t depth;
    } * parts;
};

/* Prepare *projection, which must not move afterwards. It takes memory from the mesh's pool. */
HSLAB_NODISCARD enum hslab_status hslab_projection_start(struct hslab_projection *projection,
                                                         struct hslab_mesh *mesh,
                                                         const struct hslab_project_params *params,
                                                         struct hslab_error *err);

/* Fill out with some rows of the image of a column of the mesh's table. */
HSLAB_NODISCARD enum hslab_status hslab_projection_rows(struct hslab_projection *projection,
                                                        const struct hslab_column *column,
                                                        struct hslab_range rows, double *out,
                                                        struct hslab_error *err);

/* Write an array with the image of each chosen column. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_project(struct hslab_output *out, struct hslab_mesh *mesh,
                                                const struct hslab_project_params *params,
                                                struct hslab_error *err);
