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

/* How many cells of a finer level span one cell of a coarser level, along an axis. */
static inline int64_t hslab_mesh_scale_along(const struct hslab_mesh *mesh, size_t coarse,
                                             size_t fine, size_t axis)
{
    if (coarse == fine)
        return 1; /* also in a mesh with no cells */
    return mesh->levels[fine].cells[axis] / mesh->levels[coarse].cells[axis];
}

/* How many cells of a level span one cell of the level before, along an axis. */
static inline int64_t hslab_mesh_ratio_along(const struct hslab_mesh *mesh, size_t level,
                                             size_t axis)
{
    return hslab_mesh_scale_along(mesh, level - 1, level, axis);
}

/* The cells of level - 1 that lie under a box of level, wholly or in part. */
struct hslab_box hslab_mesh_coarser(const struct hslab_mesh *mesh, size_t level,
                                    const struct hslab_box *box);

/* The cells of level + 1 that lie over a box of level. */
struct hslab_box hslab_mesh_finer(const struct hslab_mesh *mesh, size_t level,
                                  const struct hslab_box *box);

/* What the functions below do on an uneven axis. Beyond a wall, cells repeat the last one's width.
 */
double hslab_uneven_face(const struct hslab_mesh *mesh, size_t level, size_t axis, int64_t cell);
double hslab_uneven_centre(const struct hslab_mesh *mesh, size_t level, size_t axis, int64_t cell);
double hslab_uneven_in_cells(const struct hslab_mesh *mesh, size_t level, size_t axis, double x);

/* The width of a level's cells along an even axis. */
static inline double hslab_mesh_width(const struct hslab_mesh *mesh, size_t level, size_t axis)
{
    return (mesh->right[axis] - mesh->left[axis]) / (double)mesh->levels[level].cells[axis];
}

/* The coordinate of a cell's centre. */
static inline double hslab_mesh_centre(const struct hslab_mesh *mesh, size_t level, size_t axis,
                                       int64_t cell)
{
    if (hslab_axis_is_uneven(&mesh->axis[axis]) || mesh->axis[axis].centres)
        return hslab_uneven_centre(mesh, level, axis, cell);
    return mesh->left[axis] + ((double)cell + 0.5) * hslab_mesh_width(mesh, level, axis);
}

/* The coordinate of a cell's lower face. The face after the last cell is exactly the wall. */
static inline double hslab_mesh_face(const struct hslab_mesh *mesh, size_t level, size_t axis,
                                     int64_t cell)
{
    if (hslab_axis_is_uneven(&mesh->axis[axis]))
        return hslab_uneven_face(mesh, level, axis, cell);
    if (cell == mesh->levels[level].cells[axis])
        return mesh->right[axis];
    return mesh->left[axis] + (double)cell * hslab_mesh_width(mesh, level, axis);
}

/* The width of one cell along any axis. */
static inline double hslab_mesh_cell_width(const struct hslab_mesh *mesh, size_t level, size_t axis,
                                           int64_t cell)
{
    if (!hslab_axis_is_uneven(&mesh->axis[axis]))
        return hslab_mesh_width(mesh, level, axis);
    return hslab_uneven_face(mesh, level, axis, cell + 1) -
           hslab_uneven_face(mesh, level, axis, cell);
}

/* The name of an axis, which is that of its column and the one that options take. */
const char *hslab_mesh_axis_name(const struct hslab_mesh *mesh, size_t axis);

/* Returned by value, so that a list can be an argument of printf. */
struct hslab_axis_list {
    char text[128];
};

/* The names of the axes whose flags are set, or of all if flags is NULL, with commas between. */
struct hslab_axis_list hslab_mesh_axis_list(const struct hslab_mesh *mesh, const bool *flags);

/* Whether x, y and z stand for the first three axes. In a curved mesh or (time, y, x) they do not.
 */
bool hslab_mesh_letters_are_places(const struct hslab_mesh *mesh);

/*
 * The axis that the first length characters of text name, or mesh->dimensions if there is none.
 * Axes answer to x, y and z too, where those stand for places.
 */
size_t hslab_mesh_find_axis(const struct hslab_mesh *mesh, const char *text, size_t length);

/*
 * Make an axis of a started array the cells of another mesh's axis that begin at the cell first of
 * a level. They may reach through a periodic wall. The array's own axis says how many there are.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_take_axis(struct hslab_mesh *array, size_t array_axis,
                                                       const struct hslab_mesh *mesh, size_t level,
                                                       size_t axis, int64_t first,
                                                       struct hslab_error *err);

/* The letter by which people know an axis. */
static inline char hslab_mesh_label(const struct hslab_mesh *mesh, size_t axis)
{
    const char *labels = mesh->labels[axis] ? mesh->labels : "xyz";
    return labels[axis];
}

/*
 * Turn the coordinate x into cells of a level, and subtract shift. A result within rounding of a
 * whole number becomes that number: 0.29 is a face of a grid of 100 cells, although 0.29 * 100 is
 * just under 29. A cell's centre gives its index and a half, on an uneven axis too.
 */
static inline double hslab_mesh_in_cells(const struct hslab_mesh *mesh, size_t level, size_t axis,
                                         double x, double shift)
{
    if (hslab_axis_is_uneven(&mesh->axis[axis]))
        return hslab_uneven_in_cells(mesh, level, axis, x) - shift;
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
