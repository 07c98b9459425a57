/* Which cells of a box a shape has. */
#include "mesh/select/shape.h"

/* A ray that only clips a corner, to within rounding, misses the cell. */
#define SHORTEST_CROSSING (4 * DBL_EPSILON)

static double square_at(const struct hslab_mesh *mesh, size_t level, size_t axis, int64_t cell,
                        const double *centre)
{
    const double length = mesh->right[axis] - mesh->left[axis];
    double offset = hslab_mesh_centre(mesh, level, axis, cell) - centre[axis];
    if (mesh->periodic[axis] && fabs(offset) > length / 2)
        offset -= length * rint(offset / length);
    return axis < mesh->dimensions ? offset * offset : 0;
}

void hslab_squares(const double **squares, double *room, const struct hslab_mesh *mesh,
                   size_t level, const struct hslab_box *box, const double *centre)
{
    for (size_t axis = 0; axis < 3; axis++) {
        squares[axis] = room;
        for (int64_t cell = box->low[axis]; cell < box->high[axis]; cell++)
            *room++ = square_at(mesh, level, axis, cell, centre);
    }
}

/* How far a cell lies past the start of a span, or of the image of it before the cell. */
static int64_t past(const struct hslab_box *span, const struct hslab_mesh *mesh, size_t level,
                    size_t axis, int64_t cell)
{
    const int64_t cells = mesh->levels[level].cells[axis], offset = cell - span->low[axis];
    return mesh->periodic[axis] ? offset - hslab_floor_div(offset, cells) * cells : offset;
}

static void clip_to_span(const struct hslab_box *span, const struct hslab_mesh *mesh, size_t level,
                         struct hslab_box *box)
{
    for (size_t axis = 0; axis < 3; axis++) {
        const int64_t length = span->high[axis] - span->low[axis];
        const int64_t first = past(span, mesh, level, axis, box->low[axis]);
        const int64_t last = past(span, mesh, level, axis, box->high[axis] - 1);
        if (first < 0)
            box->low[axis] -= first;
        else if (first >= length && mesh->periodic[axis])
            box->low[axis] += mesh->levels[level].cells[axis] - first;
        if (last >= length)
            box->high[axis] -= last + 1 - length;
        if (!length)
            box->high[axis] = box->low[axis];
    }
}

/* The least and greatest squared distances of a box's cells from a sphere's centre. */
static void reach_of(const struct hslab_shape *sphere, const struct hslab_mesh *mesh, size_t level,
                     const struct hslab_box *box, double *least, double *greatest)
{
    *least = *greatest = 0;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const double half = (double)mesh->levels[level].cells[axis] / 2;
        const double low = (double)box->low[axis], high = (double)box->high[axis] - 1;
        double turn = hslab_mesh_in_cells(mesh, level, axis, sphere->centre[axis], 0.5);
        double small = INFINITY, large = 0;
        /* The extremes are at the ends, or beside an image of the centre or of its antipode. */
        turn += mesh->periodic[axis] ? half * floor((low - turn) / half) : 0;
        for (int k = -1; k < 5; k++)
            for (int side = 0; side < 2; side++) {
                const double cell = k < 0 ? side ? high : low : floor(turn + k * half) + side;
                const double square = square_at(
                    mesh, level, axis, (int64_t)fmin(fmax(cell, low), high), sphere->centre);
                small = fmin(small, square);
                large = fmax(large, square);
            }
        *least += small;
        *greatest += large;
    }
}

/* The part of a box that is the cell with a sphere's centre. */
static struct hslab_box home_in(const struct hslab_shape *sphere, const struct hslab_mesh *mesh,
                                size_t level, struct hslab_box box)
{
    clip_to_span(&sphere->homes[level], mesh, level, &box);
    return box;
}

bool hslab_ray_crosses(const struct hslab_shape *ray, const struct hslab_mesh *mesh, size_t level,
                       const struct hslab_box *box, double *enter, double *leave)
{
    const double scale = (double)hslab_mesh_scale(mesh, level, ray->level);
    *enter = 0;
    *leave = 1;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const double from = ray->from[axis], length = ray->to[axis] - from;
        const double low = (double)box->low[axis] * scale, high = (double)box->high[axis] * scale;
        const bool at_wall = box->high[axis] == mesh->levels[level].cells[axis] && from == high;
        if (length == 0 && !(from >= low && (from < high || at_wall)))
            return false;
        if (length != 0) {
            *enter = fmax(*enter, ((length > 0 ? low : high) - from) / length);
            *leave = fmin(*leave, ((length > 0 ? high : low) - from) / length);
        }
    }
    return *leave - *enter > SHORTEST_CROSSING;
}

/* Shrink a box around a ray's way through it, with a cell to spare. */
static void clip_to_ray(const struct hslab_shape *ray, const struct hslab_mesh *mesh, size_t level,
                        struct hslab_box *box)
{
    const double scale = (double)hslab_mesh_scale(mesh, level, ray->level);
    struct hslab_box around = {.high = {1, 1, 1}};
    double enter, leave;
    if (!hslab_ray_crosses(ray, mesh, level, box, &enter, &leave))
        around.high[2] = around.high[1] = around.high[0] = INT64_MIN;
    for (size_t axis = 0; around.high[0] > INT64_MIN && axis < mesh->dimensions; axis++) {
        const double length = ray->to[axis] - ray->from[axis];
        const double a = ray->from[axis] + enter * length, b = ray->from[axis] + leave * length;
        around.low[axis] = (int64_t)floor(fmin(a, b) / scale) - 1;
        around.high[axis] = (int64_t)floor(fmax(a, b) / scale) + 2;
    }
    *box = hslab_box_intersect(box, &around);
}

void hslab_shape_clip(const struct hslab_shape *shape, const struct hslab_mesh *mesh, size_t level,
                      struct hslab_box *box)
{
    double least, greatest;
    if (hslab_box_volume(box))
        clip_to_span(&shape->spans[level], mesh, level, box);
    if (!hslab_box_volume(box) || shape->kind == HSLAB_BOX)
        return;
    if (shape->kind == HSLAB_RAY) {
        clip_to_ray(shape, mesh, level, box);
        return;
    }
    reach_of(shape, mesh, level, box, &least, &greatest);
    if (least > shape->reach)
        *box = home_in(shape, mesh, level, *box);
}

bool hslab_shape_fills(const struct hslab_shape *shape, const struct hslab_mesh *mesh, size_t level,
                       const struct hslab_box *box)
{
    const struct hslab_box *span = &shape->spans[level];
    double least, greatest;
    if (shape->kind == HSLAB_SPHERE) {
        reach_of(shape, mesh, level, box, &least, &greatest);
        return greatest <= shape->reach;
    }
    bool whole = shape->kind == HSLAB_BOX;
    for (size_t axis = 0; axis < 3; axis++)
        whole &= span->high[axis] - span->low[axis] == mesh->levels[level].cells[axis] ||
                 past(span, mesh, level, axis, box->low[axis]) + box->high[axis] - box->low[axis] <=
                     span->high[axis] - span->low[axis];
    return whole;
}

static void clear(const struct hslab_patch *mask, const struct hslab_box *part, const size_t *axes)
{
    const struct hslab_box box = hslab_box_intersect(part, &mask->box);
    hslab_patch_set(mask, &box, axes, 0);
}

/* A box lacks the gaps between the images of its span. */
static void mask_box(const struct hslab_box *span, const struct hslab_mesh *mesh, size_t level,
                     const struct hslab_patch *mask, const size_t *axes)
{
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const int64_t cells = mesh->levels[level].cells[axis];
        struct hslab_box gap = mask->box;
        for (int64_t start = gap.low[axis] - past(span, mesh, level, axis, gap.low[axis]);
             mesh->periodic[axis] && start < mask->box.high[axis]; start += cells) {
            gap.low[axis] = start + span->high[axis] - span->low[axis];
            gap.high[axis] = start + cells;
            clear(mask, &gap, axes);
        }
    }
}

static void mask_sphere(const struct hslab_shape *sphere, const struct hslab_mesh *mesh,
                        size_t level, const struct hslab_patch *mask, const size_t *axes,
                        double *room)
{
    const struct hslab_box *box = &mask->box, home = home_in(sphere, mesh, level, *box);
    const size_t n = hslab_box_extent(box, axes[2]);
    char unused = 0, *centre = hslab_box_volume(&home) ? hslab_patch_at(mask, home.low) : &unused;
    const char kept = *centre;
    const double *squares[3], reach = sphere->reach;
    double terms[2];
    hslab_squares(squares, room, mesh, level, box, sphere->centre);
    const double *along = squares[axes[2]];
    int64_t cell[3] = {box->low[0], box->low[1], box->low[2]};
    do {
        char *row = hslab_patch_at(mask, cell);
        hslab_row_terms(terms, squares, box, cell, axes[2]);
        for (size_t i = 0; i < n; i++)
            row[i] = (char)(row[i] & (along[i] + terms[0] + terms[1] <= reach));
    } while (hslab_next_row(cell, box, axes));
    *centre = kept;
}

/* Halve a part of the mask until the ray misses it, or it is one cell. */
static void mask_ray(const struct hslab_shape *ray, const struct hslab_mesh *mesh, size_t level,
                     const struct hslab_patch *mask, const size_t *axes, struct hslab_box part)
{
    double enter, leave;
    size_t longest = 0;
    for (size_t axis = 1; axis < 3; axis++)
        longest = hslab_box_extent(&part, axis) > hslab_box_extent(&part, longest) ? axis : longest;
    if (!hslab_ray_crosses(ray, mesh, level, &part, &enter, &leave)) {
        clear(mask, &part, axes);
    } else if (hslab_box_extent(&part, longest) > 1) {
        struct hslab_box other = part;
        other.low[longest] = part.high[longest] = (part.low[longest] + part.high[longest]) / 2;
        mask_ray(ray, mesh, level, mask, axes, part);
        mask_ray(ray, mesh, level, mask, axes, other);
    }
}

void hslab_shape_mask(const struct hslab_shape *shape, const struct hslab_mesh *mesh, size_t level,
                      const struct hslab_patch *mask, const size_t *axes, double *squares)
{
    if (shape->kind == HSLAB_BOX)
        mask_box(&shape->spans[level], mesh, level, mask, axes);
    else if (shape->kind == HSLAB_SPHERE)
        mask_sphere(shape, mesh, level, mask, axes, squares);
    else
        mask_ray(shape, mesh, level, mask, axes, mask->box);
}
