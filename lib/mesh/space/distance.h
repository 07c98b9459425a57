/*
 * True distances from a point to the centres of cells, in any geometry and on uneven axes. The
 * point is given in the mesh's own coordinates. A periodic axis counts from its nearest image.
 */
#pragma once

#include "mesh/mesh.h"

/* What each cell along each axis of a box adds to a squared distance. Its members are private. */
struct hslab_distances {
    const struct hslab_mesh *mesh;
    struct hslab_box box;
    double radius;          /* of the point, in a curved geometry */
    const double *terms[3]; /* by axis, and then by cell of the box */
    const double *sines;    /* in a sphere, by cell along theta */
};

/* The least and the greatest of some squared distances. */
struct hslab_extremes {
    double least;
    double greatest;
};

/*
 * Why a mesh has no distances from a point, as the rest of a sentence, or NULL if it has. A cell of
 * a mesh that lacks an angle is a ring or a shell, so only a point on its axis will do.
 */
const char *hslab_distance_fault(const struct hslab_mesh *mesh, const double *point);

/* The bytes of work space that the distances in a box need. */
size_t hslab_distances_room(const struct hslab_box *box);

/* Prepare the distances of the cells in a box of a level. They keep their tables in room. */
void hslab_distances_start(struct hslab_distances *distances, double *room,
                           const struct hslab_mesh *mesh, size_t level, const struct hslab_box *box,
                           const double *point);

/* The distances of the n cells from first on, along the mesh's fastest axis. */
void hslab_distances_row(const struct hslab_distances *distances, const int64_t *first, size_t n,
                         double *out);

/* Set to 0 those of a row's n bytes whose cells have a squared distance above the limit. */
void hslab_distances_mask_row(const struct hslab_distances *distances, const int64_t *first,
                              size_t n, double limit, char *bytes);

/* Bounds on the squared distances of a box's cells. In even Cartesian cells, they are reached. */
struct hslab_extremes hslab_distance_bounds(const struct hslab_mesh *mesh, size_t level,
                                            const struct hslab_box *box, const double *point);
