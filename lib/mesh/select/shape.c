#include "mesh/select/shape.h"

/* A ray that only clips a corner, to within rounding, misses the cell. */
#define SHORTEST_CROSSING (4 * DBL_EPSILON)

/* The centre and its antipode alternate every half period, so this many cover any box. */
#define TURNING_POINTS 5

/* The least and the greatest of some squared distances. */
struct extremes {
    double least;
    double greatest;
};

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

/* The squared offset along an axis of a cell's centre from the nearest image of a point. */
static double squared_offset(const struct hslab_mesh *mesh, size_t level, size_t axis, int64_t cell,
                             const double *point)
{
    if (axis >= mesh->dimensions)
        return 0;
    const double length = mesh->right[axis] - mesh->left[axis];
    double offset = hslab_mesh_centre(mesh, level, axis, cell) - point[axis];
    if (mesh->periodic[axis] && fabs(offset) > length / 2)
        offset -= length * rint(offset / length);
    return offset * offset;
}

void hslab_squares(const double **squares, double *room, const struct hslab_mesh *mesh,
                   size_t level, const struct hslab_box *box, const double *centre)
{
    for (size_t axis = 0; axis < 3; axis++) {
        squares[axis] = room;
        for (int64_t cell = box->low[axis]; cell < box->high[axis]; cell++)
            *room++ = squared_offset(mesh, level, axis, cell, centre);
    }
}

/*
 * The extremes of squared_offset() over a box's cells along one axis. They lie at the ends of the
 * box, or beside a turning point: an image of the centre, or the point half a period from it.
 */
static struct extremes extremes_along(const double *centre, const struct hslab_mesh *mesh,
                                      size_t level, const struct hslab_box *box, size_t axis)
{
    const double first = (double)box->low[axis];
    const double last = (double)box->high[axis] - 1;
    const double half_period = (double)mesh->levels[level].cells[axis] / 2;
    double turning_point = hslab_mesh_in_cells(mesh, level, axis, centre[axis], 0.5);
    if (mesh->periodic[axis]) /* start from the last one at or before the box */
        turning_point += half_period * floor((first - turning_point) / half_period);

    double candidates[2 + 2 * TURNING_POINTS] = {first, last};
    for (size_t k = 0; k < TURNING_POINTS; k++) {
        const double below = floor(turning_point + (double)k * half_period);
        candidates[2 + 2 * k] = below;
        candidates[3 + 2 * k] = below + 1;
    }

    struct extremes extremes = {.least = INFINITY, .greatest = 0};
    for (size_t i = 0; i < HSLAB_LENGTH(candidates); i++) {
        const int64_t cell = (int64_t)fmin(fmax(candidates[i], first), last);
        const double square = squared_offset(mesh, level, axis, cell, centre);
        extremes.least = fmin(extremes.least, square);
        extremes.greatest = fmax(extremes.greatest, square);
    }
    return extremes;
}

/* The extremes of the squared distances of a box's cells from a sphere's centre. */
static struct extremes squared_distances(const struct hslab_shape *sphere,
                                         const struct hslab_mesh *mesh, size_t level,
                                         const struct hslab_box *box)
{
    struct extremes total = {0};
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const struct extremes along = extremes_along(sphere->centre, mesh, level, box, axis);
        total.least += along.least;
        total.greatest += along.greatest;
    }
    return total;
}

static void clip_to_sphere(const struct hslab_shape *sphere, const struct hslab_mesh *mesh,
                           size_t level, struct hslab_box *box)
{
    /* If all the cells are too far away, only the one that holds the centre can remain. */
    if (squared_distances(sphere, mesh, level, box).least > sphere->radius_squared)
        clip_to_span(&sphere->centre_cells[level], mesh, level, box);
}

/* Clear the cells of a mask whose centres are outside a sphere. */
static void mask_by_distance(const struct hslab_shape *sphere, const struct hslab_mesh *mesh,
                             size_t level, const struct hslab_patch *mask, const size_t *axes,
                             double *room)
{
    const struct hslab_box *box = &mask->box;
    const double *squares[3];
    hslab_squares(squares, room, mesh, level, box, sphere->centre);

    const double limit = sphere->radius_squared;
    const double *along = squares[axes[2]];
    const size_t n = hslab_box_extent(box, axes[2]);
    int64_t cell[3] = {box->low[0], box->low[1], box->low[2]};
    do {
        char *row = hslab_patch_at(mask, cell);
        double terms[2];
        hslab_row_terms(terms, squares, box, cell, axes[2]);
        /* This runs for every cell near a sphere's surface, so it has no branch. */
        for (size_t i = 0; i < n; i++)
            row[i] = (char)(row[i] & (along[i] + terms[0] + terms[1] <= limit));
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

bool hslab_ray_crosses(const struct hslab_shape *ray, const struct hslab_mesh *mesh, size_t level,
                       const struct hslab_box *box, double *enter, double *leave)
{
    *enter = 0;
    *leave = 1;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const double scale = (double)hslab_mesh_scale_along(mesh, level, ray->level, axis);
        const double from = ray->from[axis];
        const double length = ray->to[axis] - from;
        const double low = (double)box->low[axis] * scale;
        const double high = (double)box->high[axis] * scale;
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
        const double scale = (double)hslab_mesh_scale_along(mesh, level, ray->level, axis);
        const double length = ray->to[axis] - ray->from[axis];
        const double start = ray->from[axis] + enter * length;
        const double end = ray->from[axis] + leave * length;
        around.low[axis] = (int64_t)floor(fmin(start, end) / scale) - 1;
        around.high[axis] = (int64_t)floor(fmax(start, end) / scale) + 2;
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
        return squared_distances(shape, mesh, level, box).greatest <= shape->radius_squared;
    return false;
}

void hslab_shape_mask(const struct hslab_shape *shape, const struct hslab_mesh *mesh, size_t level,
                      const struct hslab_patch *mask, const size_t *axes, double *squares)
{
    if (shape->kind == HSLAB_BOX)
        mask_span(&shape->spans[level], mesh, level, mask, axes);
    else if (shape->kind == HSLAB_SPHERE)
        mask_sphere(shape, mesh, level, mask, axes, squares);
    else
        mask_ray(shape, mesh, level, mask, axes, mask->box);
}
