#include "mesh/space/axis.h"

#include <string.h>

static double place_of_face(const struct hslab_mesh_axis *axis, size_t face)
{
    return axis->places ? axis->places[face] : (double)face;
}

double hslab_axis_coordinate(const struct hslab_mesh_axis *axis, double place)
{
    const size_t last = axis->face_count - 1;
    if (place >= place_of_face(axis, last))
        return axis->faces[last];

    const size_t face =
        axis->places ? hslab_find_real_interval(axis->places, last, place) : (size_t)place;
    const double low = place_of_face(axis, face);
    const double fraction = (place - low) / (place_of_face(axis, face + 1) - low);
    return axis->faces[face] + fraction * (axis->faces[face + 1] - axis->faces[face]);
}

double hslab_axis_place(const struct hslab_mesh_axis *axis, double coordinate)
{
    const size_t face = hslab_find_real_interval(axis->faces, axis->face_count - 1, coordinate);
    const double width = axis->faces[face + 1] - axis->faces[face];
    const double fraction = (coordinate - axis->faces[face]) / width;
    const double low = place_of_face(axis, face);
    return low + fraction * (place_of_face(axis, face + 1) - low);
}

/* Either table may be NULL. */
static bool same_table(const double *a, const double *b, size_t count)
{
    if (!a || !b)
        return a == b;
    return memcmp(a, b, count * sizeof *a) == 0;
}

bool hslab_axes_have_same_cells(const struct hslab_mesh_axis *a, const struct hslab_mesh_axis *b,
                                size_t cells)
{
    const size_t count = a->face_count;
    if (b->face_count != count)
        return false;
    return same_table(a->faces, b->faces, count) && same_table(a->places, b->places, count) &&
           same_table(a->centres, b->centres, cells);
}

bool hslab_axis_is_valid(const struct hslab_mesh_axis *axis, int64_t cells, double left,
                         double right)
{
    const size_t last = axis->face_count - 1;
    if (last == 0 || axis->faces[0] != left || axis->faces[last] != right)
        return false;
    if (place_of_face(axis, 0) != 0 || place_of_face(axis, last) != (double)cells)
        return false;
    if (axis->places && axis->centres)
        return false;

    for (size_t i = 0; i < last; i++) {
        const double low = axis->faces[i];
        const double high = axis->faces[i + 1];
        if (!(low < high && place_of_face(axis, i) < place_of_face(axis, i + 1)))
            return false;
        if (axis->centres && !(low <= axis->centres[i] && axis->centres[i] <= high))
            return false;
    }
    return true;
}
