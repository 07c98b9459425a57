/*
 * Integrals and weighted means of a mesh's selected cells along an axis.
 *
 * An image is made a strip of rows at a time. The cells that show in the strip are summed along the
 * line of sight into a quadtree (quadtree.h), whose leaves are then painted onto the pixels
 * (pixels.h). The order in which a pixel's terms are added depends only on the mesh and the frame,
 * so any rank can make any rows and the bits are the same.
 */
#pragma once

#include "mesh/cursor.h"
#include "mesh/project/frame.h"

/* Whether an image is of the least or the greatest values, and not an integral or a mean. */
enum hslab_extreme { HSLAB_NO_EXTREME, HSLAB_PROJECT_LEAST, HSLAB_PROJECT_GREATEST };

struct hslab_project_params {
    struct hslab_frame_params frame;
    const char *weight; /* a column by which to weight a mean, or NULL */
    bool mean;          /* give a mean even with no such column, with a weight of 1 */
    enum hslab_extreme extreme;
};

/*
 * Return an array with a float64 field for each chosen column of the mesh's table. Each rank owns
 * some strips of it, which are computed when they are read; so the mesh must last until then.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_project(struct hslab_pool *pool, struct hslab_mesh **result,
                                                const struct hslab_world *world,
                                                struct hslab_mesh *mesh,
                                                const struct hslab_project_params *params,
                                                struct hslab_error *err);

/*
 * The meaning of the image of a column. A mean has the column's unit, and an integral has that
 * times a length, if both are known.
 */
HSLAB_NODISCARD enum hslab_status hslab_projected_meaning(struct hslab_pool *pool,
                                                          const struct hslab_mesh *mesh,
                                                          const struct hslab_column *column,
                                                          bool mean, struct hslab_meaning *meaning,
                                                          struct hslab_error *err);

/* The rest lets one rank make any rows by itself, as for a plot. */

struct hslab_projection {
    struct hslab_frame frame;

    /* Private. */
    struct hslab_cursor cursor;
    bool mean;
    enum hslab_extreme extreme;
    struct hslab_column weight;     /* its name is NULL if there is none */
    struct hslab_block_part *parts; /* one for each selected block, from front to back */
};

/* Prepare *projection, which must not move afterwards. It takes memory from the mesh's pool. */
HSLAB_NODISCARD enum hslab_status hslab_projection_start(struct hslab_projection *projection,
                                                         struct hslab_mesh *mesh,
                                                         const struct hslab_project_params *params,
                                                         struct hslab_error *err);

/* Fill out, in C order, with some rows of the image of a column of the mesh's table. */
HSLAB_NODISCARD enum hslab_status hslab_projection_rows(struct hslab_projection *projection,
                                                        const struct hslab_column *column,
                                                        struct hslab_range rows, double *out,
                                                        struct hslab_error *err);

/* The most rows that go in a strip which is so many pixels wide. */
size_t hslab_rows_per_strip(struct hslab_projection *projection, size_t width);

/* Fill out, in C order, with the pixels of one strip. */
HSLAB_NODISCARD enum hslab_status hslab_projection_strip(struct hslab_projection *projection,
                                                         const struct hslab_column *column,
                                                         const struct hslab_window *window,
                                                         double *out, struct hslab_error *err);
