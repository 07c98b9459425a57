/* Where the cells of a mesh are: on other levels, and in space. */
#pragma once

#include <float.h>
#include <math.h>

#include "mesh/mesh.h"

/* All the cells of a level, whether or not blocks cover them. */
struct hslab_box hslab_mesh_domain(const struct hslab_mesh *mesh, size_t level);

/* The cells of a block, without ghosts. It also serves an array that has no list of blocks. */
struct hslab_box hslab_mesh_block_box(const struct hslab_mesh *mesh, size_t block);

/* The cells of a block together with its ghost cells. */
struct hslab_box hslab_mesh_ghosted_box(const struct hslab_mesh *mesh, size_t block);

/* How many cells of a finer level span one cell of a coarser level. */
static inline int64_t hslab_mesh_scale(const struct hslab_mesh *mesh, size_t coarse, size_t fine)
{
    if (coarse == fine)
        return 1; /* also in a mesh with no cells */
    return mesh->levels[fine].cells[0] / mesh->levels[coarse].cells[0];
}

/* How many cells of a level span one cell of the level before. */
static inline int64_t hslab_mesh_ratio(const struct hslab_mesh *mesh, size_t level)
{
    return hslab_mesh_scale(mesh, level - 1, level);
}

/* The cells of level - 1 that lie under a box of level, wholly or in part. */
struct hslab_box hslab_mesh_coarser(const struct hslab_mesh *mesh, size_t level,
                                    const struct hslab_box *box);

/* The cells of level + 1 that lie over a box of level. */
struct hslab_box hslab_mesh_finer(const struct hslab_mesh *mesh, size_t level,
                                  const struct hslab_box *box);

/* The width of a level's cells along an axis. */
static inline double hslab_mesh_width(const struct hslab_mesh *mesh, size_t level, size_t axis)
{
    return (mesh->right[axis] - mesh->left[axis]) / (double)mesh->levels[level].cells[axis];
}

/* The coordinate of a cell's centre. */
static inline double hslab_mesh_centre(const struct hslab_mesh *mesh, size_t level, size_t axis,
                                       int64_t cell)
{
    return mesh->left[axis] + ((double)cell + 0.5) * hslab_mesh_width(mesh, level, axis);
}

/* The coordinate of a cell's lower face. The face after the last cell is exactly the wall. */
static inline double hslab_mesh_face(const struct hslab_mesh *mesh, size_t level, size_t axis,
                                     int64_t cell)
{
    if (cell == mesh->levels[level].cells[axis])
        return mesh->right[axis];
    return mesh->left[axis] + (double)cell * hslab_mesh_width(mesh, level, axis);
}

/* The letter by which people know an axis. */
static inline char hslab_mesh_label(const struct hslab_mesh *mesh, size_t axis)
{
    const char *labels = mesh->labels[axis] ? mesh->labels : "xyz";
    return labels[axis];
}

/*
 * Turn the coordinate x into cells of a level, and subtract shift. A result within rounding of a
 * whole number becomes that number: 0.29 is a face of a grid of 100 cells, although 0.29 * 100 is
 * just under 29.
 */
static inline double hslab_mesh_in_cells(const struct hslab_mesh *mesh, size_t level, size_t axis,
                                         double x, double shift)
{
    const double left = mesh->left[axis];
    const double scale = (double)mesh->levels[level].cells[axis] / (mesh->right[axis] - left);
    const double cells = (x - left) * scale - shift;
    const double whole = rint(cells);
    const double rounding = 2 * DBL_EPSILON * (fabs(x) + fabs(left)) * scale;
    return fabs(cells - whole) <= rounding ? whole : cells;
}

/*
 * Turn the coordinate *x into cells of the finest level, wrapped into the domain if the axis is
 * periodic, and set *cell to the cell that holds it. Returns false, and changes neither, if it lies
 * outside. A face belongs to the cell above it, except at the upper wall.
 */
static inline bool hslab_mesh_wrap(const struct hslab_mesh *mesh, size_t axis, double *x,
                                   int64_t *cell)
{
    const size_t finest = mesh->level_count - 1;
    const double cells = (double)mesh->levels[finest].cells[axis];
    double place = hslab_mesh_in_cells(mesh, finest, axis, *x, 0);
    if (mesh->periodic[axis] && !(place >= 0 && place < cells)) {
        place = fmod(place, cells);
        place += place < 0 ? cells : 0; /* adding 0 turns -0 into 0 */
    }
    if (!(place >= 0 && place <= cells && cells > 0))
        return false;
    *x = place;
    *cell = place == cells ? (int64_t)place - 1 : (int64_t)place;
    return true;
}
