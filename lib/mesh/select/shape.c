#include "mesh/select/shape.h"

/* A ray that only clips a corner, to within rounding, misses the cell. */
#define SHORTEST_CROSSING (4 * DBL_EPSILON)

/* Spans and boxes. */

/*
 * How many cells a cell lies beyond the start of a span. On a periodic axis this counts from the
 * last image of the span that starts at or before the cell; on others it can be negative.
 */
static int64_t offset_in_span(const struct hslab_box *span, const struct hslab_mesh *mesh,
                              size_t level, size_t axis, int64_t cell)
{
    const int64_t offset = cell - span->low[axis];
    if (!mesh->periodic[axis])
        return offset;
    const int64_t period = mesh->levels[level].cells[axis];
    return offset - hslab_floor_div(offset, period) * period;
}

/* Move each face of a box inwards until it meets the span, or an image of the span. */
static void clip_to_span(const struct hslab_box *span, const struct hslab_mesh *mesh, size_t level,
                         struct hslab_box *box)
{
    for (size_t axis = 0; axis < 3; axis++) {
        const int64_t length = span->high[axis] - span->low[axis];
        const int64_t first = offset_in_span(span, mesh, level, axis, box->low[axis]);
        const int64_t last = offset_in_span(span, mesh, level, axis, box->high[axis] - 1);
        if (first < 0)
            box->low[axis] -= first;
        else if (first >= length && mesh->periodic[axis])
            box->low[axis] += mesh->levels[level].cells[axis] - first; /* to the next image */
        if (last >= length)
            box->high[axis] -= last + 1 - length;
        if (length == 0)
            box->high[axis] = box->low[axis];
    }
}

/* A clipped box starts within the span. It is filled unless it runs on into another image. */
static bool span_fills(const struct hslab_box *span, const struct hslab_mesh *mesh, size_t level,
                       const struct hslab_box *box)
{
    for (size_t axis = 0; axis < 3; axis++) {
        const int64_t length = span->high[axis] - span->low[axis];
        if (length == mesh->levels[level].cells[axis])
            continue;
        const int64_t first = offset_in_span(span, mesh, level, axis, box->low[axis]);
        if (first + box->high[axis] - box->low[axis] > length)
            return false;
    }
    return true;
}

static void clear_cells(const struct hslab_patch *mask, const struct hslab_box *cells,
                        const size_t *axes)
{
    const struct hslab_box box = hslab_box_intersect(cells, &mask->box);
    hslab_patch_set(mask, &box, axes, 0);
}

/* After clipping, the only cells outside a span are in the gaps between its periodic images. */
static void mask_span(const struct hslab_box *span, const struct hslab_mesh *mesh, size_t level,
                      const struct hslab_patch *mask, const size_t *axes)
{
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        if (!mesh->periodic[axis])
            continue;
        const int64_t period = mesh->levels[level].cells[axis];
        const int64_t length = span->high[axis] - span->low[axis];
        const int64_t low = mask->box.low[axis];
        const int64_t first_image = low - offset_in_span(span, mesh, level, axis, low);

        struct hslab_box gap = mask->box;
        for (int64_t image = first_image; image < mask->box.high[axis]; image += period) {
            gap.low[axis] = image + length;
            gap.high[axis] = image + period;
            clear_cells(mask, &gap, axes);
        }
    }
}

/* Spheres. */

static void clip_to_sphere(const struct hslab_shape *sphere, const struct hslab_mesh *mesh,
                           size_t level, struct hslab_box *box)
{
    /* If all the cells are too far away, only the one that holds the centre can remain. */
    if (hslab_distance_bounds(mesh, level, box, sphere->centre).least > sphere->radius_squared)
        clip_to_span(&sphere->centre_cells[level], mesh, level, box);
}

/* Clear the cells of a mask whose centres are outside a sphere. */
static void mask_by_distance(const struct hslab_shape *sphere, const struct hslab_mesh *mesh,
                             size_t level, const struct hslab_patch *mask, const size_t *axes,
                             double *room)
{
    const struct hslab_box *box = &mask->box;
    struct hslab_distances distances;
    hslab_distances_start(&distances, room, mesh, level, box, sphere->centre);

    const size_t n = hslab_box_extent(box, axes[2]);
    int64_t cell[3] = {box->low[0], box->low[1], box->low[2]};
    do {
        hslab_distances_mask_row(&distances, cell, n, sphere->radius_squared,
                                 hslab_patch_at(mask, cell));
    } while (hslab_next_row(cell, box, axes));
}

static void mask_sphere(const struct hslab_shape *sphere, const struct hslab_mesh *mesh,
                        size_t level, const struct hslab_patch *mask, const size_t *axes,
                        double *room)
{
    struct hslab_box centre_cell = mask->box;
    clip_to_span(&sphere->centre_cells[level], mesh, level, &centre_cell);
    if (hslab_box_volume(&centre_cell) == 0) {
        mask_by_distance(sphere, mesh, level, mask, axes, room);
        return;
    }

    /* The cell that holds the centre is in the sphere, however small the radius. */
    char *centre = hslab_patch_at(mask, centre_cell.low);
    const char before = *centre;
    mask_by_distance(sphere, mesh, level, mask, axes, room);
    *centre = before;
}

/* Rays. */

/* Where a cell's lower face is, in the measure that a ray's ends have along the axis. */
static double face_for_ray(const struct hslab_shape *ray, const struct hslab_mesh *mesh,
                           size_t level, size_t axis, int64_t cell)
{
    if (hslab_axis_is_uneven(&mesh->axis[axis]))
        return hslab_mesh_face(mesh, level, axis, cell);
    return (double)cell * (double)hslab_mesh_scale_along(mesh, level, ray->level, axis);
}

/* The cell of a level that holds the point at a fraction of a ray's length, along an axis. */
static int64_t cell_on_ray(const struct hslab_shape *ray, const struct hslab_mesh *mesh,
                           size_t level, size_t axis, double fraction)
{
    const double place = ray->from[axis] + fraction * (ray->to[axis] - ray->from[axis]);
    if (hslab_axis_is_uneven(&mesh->axis[axis]))
        return (int64_t)floor(hslab_mesh_in_cells(mesh, level, axis, place, 0));
    return (int64_t)floor(place / (double)hslab_mesh_scale_along(mesh, level, ray->level, axis));
}

bool hslab_ray_crosses(const struct hslab_shape *ray, const struct hslab_mesh *mesh, size_t level,
                       const struct hslab_box *box, double *enter, double *leave)
{
    *enter = 0;
    *leave = 1;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const double from = ray->from[axis];
        const double length = ray->to[axis] - from;
        const double low = face_for_ray(ray, mesh, level, axis, box->low[axis]);
        const double high = face_for_ray(ray, mesh, level, axis, box->high[axis]);
        if (length == 0) {
            /* A ray that lies in a face belongs to the upper cell, except at the upper wall. */
            const bool ends_at_wall = box->high[axis] == mesh->levels[level].cells[axis];
            if (from < low || from > high || (from == high && !ends_at_wall))
                return false;
            continue;
        }
        const double near_face = length > 0 ? low : high;
        const double far_face = length > 0 ? high : low;
        *enter = fmax(*enter, (near_face - from) / length);
        *leave = fmin(*leave, (far_face - from) / length);
    }
    return *leave - *enter > SHORTEST_CROSSING;
}

/* Shrink a box around a ray's way through it, with a margin of one cell for rounding. */
static void clip_to_ray(const struct hslab_shape *ray, const struct hslab_mesh *mesh, size_t level,
                        struct hslab_box *box)
{
    double enter, leave;
    if (!hslab_ray_crosses(ray, mesh, level, box, &enter, &leave)) {
        const struct hslab_box nothing = {.high = {INT64_MIN, INT64_MIN, INT64_MIN}};
        *box = hslab_box_intersect(box, &nothing);
        return;
    }

    struct hslab_box around = {.high = {1, 1, 1}};
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const int64_t start = cell_on_ray(ray, mesh, level, axis, enter);
        const int64_t end = cell_on_ray(ray, mesh, level, axis, leave);
        around.low[axis] = (start < end ? start : end) - 1;
        around.high[axis] = (start < end ? end : start) + 2;
    }
    *box = hslab_box_intersect(box, &around);
}

/* Halve a part of the mask again and again, until the ray misses it or it is a single cell. */
static void mask_ray(const struct hslab_shape *ray, const struct hslab_mesh *mesh, size_t level,
                     const struct hslab_patch *mask, const size_t *axes, struct hslab_box part)
{
    double enter, leave;
    if (!hslab_ray_crosses(ray, mesh, level, &part, &enter, &leave)) {
        clear_cells(mask, &part, axes);
        return;
    }

    size_t longest = 0;
    for (size_t axis = 1; axis < 3; axis++)
        if (hslab_box_extent(&part, axis) > hslab_box_extent(&part, longest))
            longest = axis;
    if (hslab_box_extent(&part, longest) <= 1)
        return;

    const int64_t middle = (part.low[longest] + part.high[longest]) / 2;
    struct hslab_box lower = part;
    struct hslab_box upper = part;
    lower.high[longest] = middle;
    upper.low[longest] = middle;
    mask_ray(ray, mesh, level, mask, axes, lower);
    mask_ray(ray, mesh, level, mask, axes, upper);
}

/* Any shape. */

void hslab_shape_clip(const struct hslab_shape *shape, const struct hslab_mesh *mesh, size_t level,
                      struct hslab_box *box)
{
    if (hslab_box_volume(box) == 0)
        return;
    clip_to_span(&shape->spans[level], mesh, level, box);
    if (hslab_box_volume(box) == 0)
        return;

    if (shape->kind == HSLAB_SPHERE)
        clip_to_sphere(shape, mesh, level, box);
    else if (shape->kind == HSLAB_RAY)
        clip_to_ray(shape, mesh, level, box);
}

bool hslab_shape_fills(const struct hslab_shape *shape, const struct hslab_mesh *mesh, size_t level,
                       const struct hslab_box *box)
{
    if (shape->kind == HSLAB_BOX)
        return span_fills(&shape->spans[level], mesh, level, box);
    if (shape->kind == HSLAB_SPHERE)
        return hslab_distance_bounds(mesh, level, box, shape->centre).greatest <=
               shape->radius_squared;
    return false;
}

void hslab_shape_mask(const struct hslab_shape *shape, const struct hslab_mesh *mesh, size_t level,
                      const struct hslab_patch *mask, const size_t *axes, double *room)
{
    if (shape->kind == HSLAB_BOX)
        mask_span(&shape->spans[level], mesh, level, mask, axes);
    else if (shape->kind == HSLAB_SPHERE)
        mask_sphere(shape, mesh, level, mask, axes, room);
    else
        mask_ray(shape, mesh, level, mask, axes, mask->box);
}
