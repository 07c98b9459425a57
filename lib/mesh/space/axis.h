/* One axis of a mesh: what it is called, and where its faces are if its cells are uneven. */
#pragma once

#include "io/meaning.h"

/* All zeros is an even axis called x, y or z. The tables are shared, and never change. */
struct hslab_mesh_axis {
    const char *name; /* of its column, and in options; NULL for x, y or z */

    struct hslab_meaning meaning; /* of its coordinate; its attributes need centres to be stored */
    bool falling;                 /* its file has it backwards, and so will an array's output */

    /*
     * An uneven axis has a table of faces, which rise from the mesh's left to its right. It lists
     * every face of every block. Between two of them, the cells of finer levels are even.
     */
    size_t face_count; /* 0 if the axis is even */
    const double *faces;
    const double *places; /* of each face, counted in cells of level 0; NULL for 0, 1, 2 ... */

    /*
     * For an array whose file gives a coordinate for each value, and not cells: those coordinates,
     * each between its faces, on an even axis too. If NULL, a centre is halfway between two faces.
     */
    const double *centres;
};

static inline bool hslab_axis_is_uneven(const struct hslab_mesh_axis *axis)
{
    return axis->face_count > 0;
}

/* On an uneven axis, the coordinate of a place, which is counted in cells of level 0. */
double hslab_axis_coordinate(const struct hslab_mesh_axis *axis, double place);

/* The inverse. Both take arguments from the first face to the last. */
double hslab_axis_place(const struct hslab_mesh_axis *axis, double coordinate);

/* Whether two axes of so many cells have the same tables. Their names and meanings may differ. */
bool hslab_axes_have_same_cells(const struct hslab_mesh_axis *a, const struct hslab_mesh_axis *b,
                                size_t cells);

/* Whether the tables of an uneven axis rise, and span so many cells from left to right. */
bool hslab_axis_is_valid(const struct hslab_mesh_axis *axis, int64_t cells, double left,
                         double right);
