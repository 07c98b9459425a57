/* The image of a plane of a mesh's cells, which may be uneven, refined, or across a periodic wall.
 */
#pragma once

#include "mesh/mesh.h"
#include "plot/figure.h"

/*
 * Give a panel its pixels, and the ends of its axes, from a column of the mesh's table. Its x and y
 * are the two axes other than flat_axis, along which the selection is one cell thick. A pixel is
 * the mean of the cells in it. The selection gains the coarse cells that only overlap its boxes, so
 * the rows of the mesh's table cannot be read afterwards.
 */
HSLAB_NODISCARD enum hslab_status hslab_paint_plane(struct hslab_pool *pool,
                                                    struct hslab_panel *panel,
                                                    struct hslab_mesh *mesh, size_t flat_axis,
                                                    const struct hslab_column *column,
                                                    struct hslab_error *err);

/* Exchange an image's two axes. */
HSLAB_NODISCARD enum hslab_status hslab_transpose_plane(struct hslab_pool *pool,
                                                        struct hslab_panel *panel,
                                                        struct hslab_error *err);

/*
 * Turn the image of a radius, along x, and an angle in radians, along y, into one of the plane that
 * they span. The angle starts on the new x axis, or on the new y axis if from_top is true.
 */
HSLAB_NODISCARD enum hslab_status hslab_bend_plane(struct hslab_pool *pool,
                                                   struct hslab_panel *panel, bool from_top,
                                                   struct hslab_error *err);
