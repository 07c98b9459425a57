#include "mesh/ghost/walls.h"

#include <stdlib.h>

#include "mesh/ghost/interpolate.h"
#include "mesh/ghost/retype.h"

/* A patch that is being padded along one axis. */
struct padding {
    const struct hslab_mesh *mesh;
    size_t level;
    const struct hslab_patch *patch;
    const struct hslab_field *field;
    const size_t *order; /* the patch's axes, from the slowest to the fastest */
    const struct hslab_ghost_params *params;
    size_t axis;
    int64_t cells; /* across the domain along the axis */
};

/* The index of the cell in the domain that is nearest to an index outside it. */
static int64_t edge_index(const struct padding *padding, int64_t index)
{
    return index < 0 ? 0 : padding->cells - 1;
}

/* The index of the cell in the domain that an index mirrors, after any number of reflections. */
static int64_t mirror_index(const struct padding *padding, int64_t index)
{
    const int64_t period = 2 * padding->cells;
    const int64_t folded = index - hslab_floor_div(index, period) * period;
    if (folded < padding->cells)
        return folded;
    if (!hslab_field_is_on_faces(padding->field, padding->axis))
        return period - 1 - folded;

    /* The walls are faces themselves. The upper one is not stored, and repeats the last that is. */
    return folded == padding->cells ? folded - 1 : period - folded;
}

/* How far an index is beyond the last value of the domain, in units of the last two values' gap. */
static double distance_beyond(const struct padding *padding, int64_t index)
{
    const struct hslab_mesh *mesh = padding->mesh;
    const int64_t edge = edge_index(padding, index);
    if (!hslab_axis_is_uneven(&mesh->axis[padding->axis]) || padding->cells == 1)
        return (double)llabs(edge - index);

    const int64_t indices[] = {index, edge, index < 0 ? edge + 1 : edge - 1};
    double x[3];
    for (size_t i = 0; i < 3; i++)
        x[i] =
            hslab_value_coordinate(mesh, padding->field, padding->level, padding->axis, indices[i]);
    return (x[0] - x[1]) / (x[1] - x[2]);
}

/* In the rest, a plane is a box outside the domain that is one cell thick along the axis. */

/* Fill a plane with the values of the plane at the index source. */
static void copy_plane(const struct padding *padding, const struct hslab_box *plane, int64_t source)
{
    struct hslab_patch from = *padding->patch;
    hslab_patch_shift(&from, padding->axis, plane->low[padding->axis] - source);
    hslab_patch_copy(padding->patch, &from, plane, padding->order);
}

static void set_plane(const struct padding *padding, const struct hslab_box *plane, double value)
{
    const struct hslab_patch *patch = padding->patch;
    const size_t n = hslab_box_extent(plane, padding->order[2]);
    int64_t cell[3] = {plane->low[0], plane->low[1], plane->low[2]};
    do {
        char *row = hslab_patch_at(patch, cell);
        for (size_t i = 0; i < n; i++)
            hslab_field_store(padding->field, &value, 1, row + i * patch->size);
    } while (hslab_next_row(cell, plane, padding->order));
}

/*
 * Continue the line through the last two cells of the domain. With only one cell, it is level.
 * Returns false if the line leaves the range of a field of integers.
 */
static bool extrapolate_plane(const struct padding *padding, const struct hslab_box *plane)
{
    const struct hslab_patch *patch = padding->patch;
    const int64_t stride = patch->stride[padding->axis];
    const int64_t index = plane->low[padding->axis];
    const int64_t cells_to_edge = edge_index(padding, index) - index;
    const double distance = distance_beyond(padding, index);

    /* The bytes from a cell of the plane to each of those two cells. */
    const int64_t to_edge = cells_to_edge * stride;
    int64_t to_inner = to_edge;
    if (padding->cells != 1)
        to_inner += index < 0 ? stride : -stride;

    bool fits = true;
    const size_t n = hslab_box_extent(plane, padding->order[2]);
    int64_t cell[3] = {plane->low[0], plane->low[1], plane->low[2]};
    do {
        char *row = hslab_patch_at(patch, cell);
        for (size_t i = 0; i < n; i++) {
            char *out = row + i * patch->size;
            double edge, inner;
            hslab_field_load(padding->field, out + to_edge, 1, &edge);
            hslab_field_load(padding->field, out + to_inner, 1, &inner);
            const double value = edge + distance * (edge - inner);
            if (hslab_is_integer(padding->field->type) &&
                (fabs(value) >= 0x1p53 || !hslab_field_holds(padding->field, value)))
                fits = false;
            hslab_field_store(padding->field, &value, 1, out);
        }
    } while (hslab_next_row(cell, plane, padding->order));
    return fits;
}

/* Fill the plane at an index, as far as the box `filled` reaches along the other two axes. */
static bool fill_plane(const struct padding *padding, const struct hslab_box *filled, int64_t index)
{
    struct hslab_box plane = *filled;
    plane.low[padding->axis] = index;
    plane.high[padding->axis] = index + 1;

    switch (padding->params->boundary) {
    case HSLAB_VALUE:
        set_plane(padding, &plane, padding->params->value);
        break;
    case HSLAB_EXTRAPOLATE:
    case HSLAB_NATURAL_SLOPE:
        return extrapolate_plane(padding, &plane);
    case HSLAB_REFLECT:
        copy_plane(padding, &plane, mirror_index(padding, index));
        break;
    default:
        copy_plane(padding, &plane, edge_index(padding, index));
        break;
    }
    return true;
}

/* Pad axis by axis, as numpy does, so that corners come from planes that are already padded. */
bool hslab_fill_beyond_walls(const struct hslab_mesh *mesh, size_t level,
                             const struct hslab_patch *patch, const struct hslab_field *field,
                             struct hslab_box filled, const struct hslab_ghost_params *params)
{
    const struct hslab_box *all = &patch->box;
    struct padding padding = {.mesh = mesh,
                              .level = level,
                              .patch = patch,
                              .field = field,
                              .order = mesh->axes,
                              .params = params};
    bool fits = true;
    for (size_t axis = 0; axis < 3; axis++) {
        padding.axis = axis;
        padding.cells = mesh->levels[level].cells[axis];
        for (int64_t index = all->low[axis]; index < filled.low[axis]; index++)
            if (!fill_plane(&padding, &filled, index))
                fits = false;
        for (int64_t index = filled.high[axis]; index < all->high[axis]; index++)
            if (!fill_plane(&padding, &filled, index))
                fits = false;
        filled.low[axis] = all->low[axis];
        filled.high[axis] = all->high[axis];
    }
    return fits;
}
