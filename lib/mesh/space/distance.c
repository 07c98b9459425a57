/*
 * With s(a) = sin^2(a / 2), and the point's coordinates marked by 0, a squared distance is
 *
 *     in a cylinder:  (r - r0)^2 + 4 r r0 s(phi - phi0) + (z - z0)^2
 *     in a sphere:    (r - r0)^2 + 4 r r0 (s(theta - theta0) + sin theta sin theta0 s(phi - phi0))
 *
 * These forms lose no digits for cells near the point. The term that an axis has for a cell is the
 * squared offset for a length, s() for an angle, and r itself for a radius.
 */
#include "mesh/space/distance.h"

#include "kernel/kernel.h"
#include "mesh/space/system.h"

/* The point and its antipode alternate every half period, so this many cover any box. */
#define TURNING_POINTS 5

/* Along more cells than this, bounds that need every cell's term are not worth finding. */
#define MOST_SEARCHED ((size_t)1 << 20)

static bool is_radius(const struct hslab_mesh *mesh, size_t axis)
{
    return axis == 0 && mesh->geometry != HSLAB_CARTESIAN;
}

const char *hslab_distance_fault(const struct hslab_mesh *mesh, const double *point)
{
    if (mesh->geometry == HSLAB_CARTESIAN)
        return NULL;
    if (mesh->geometry == HSLAB_RELATIVISTIC)
        return "needs a metric, which the file lacks";
    if (point[0] < 0)
        return "has a centre with r below 0";

    const bool has_azimuth = mesh->dimensions >= (mesh->geometry == HSLAB_POLAR ? 2 : 3);
    if (has_azimuth || point[0] == 0)
        return NULL;
    const bool has_colatitude = mesh->geometry == HSLAB_SPHERICAL && mesh->dimensions == 2;
    if (has_colatitude && fabs(sin(point[1])) < FLT_EPSILON)
        return NULL;
    return "needs a centre on the axis of symmetry, such as r = 0, since the cells go round it";
}

/* The offset along an axis of a cell's centre from the nearest image of a point. */
static double offset_of(const struct hslab_mesh *mesh, size_t level, size_t axis, int64_t cell,
                        const double *point)
{
    const double length = mesh->right[axis] - mesh->left[axis];
    const double offset = hslab_mesh_centre(mesh, level, axis, cell) - point[axis];
    if (!mesh->periodic[axis] || fabs(offset) <= length / 2)
        return offset;
    if (hslab_axis_is_whole_turn(mesh, axis))
        return offset; /* the sine wraps it, by a period that is not rounded */
    return offset - length * rint(offset / length);
}

static double term_of(const struct hslab_mesh *mesh, size_t level, size_t axis, int64_t cell,
                      const double *point)
{
    if (axis >= mesh->dimensions)
        return 0;
    if (is_radius(mesh, axis))
        return hslab_mesh_centre(mesh, level, axis, cell);
    double offset = offset_of(mesh, level, axis, cell, point);
    if (mesh->geometry != HSLAB_CARTESIAN && hslab_axis_is_angle(mesh, axis))
        offset = sin(offset / 2);
    return offset * offset;
}

/* sin theta sin theta0, for a cell along theta. */
static double sines_of(const struct hslab_mesh *mesh, size_t level, int64_t cell,
                       const double *point)
{
    if (mesh->dimensions < 3)
        return 0;
    return sin(hslab_mesh_centre(mesh, level, 1, cell)) * sin(point[1]);
}

/* The squared distance in a curved geometry, from the three axes' terms. */
static double curved_square(enum hslab_geometry geometry, double r0, const double *terms,
                            double sines)
{
    const double r = terms[0];
    const double radial = (r - r0) * (r - r0);
    if (geometry == HSLAB_SPHERICAL)
        return radial + 4 * r * r0 * (terms[1] + sines * terms[2]);
    if (geometry == HSLAB_POLAR)
        return radial + 4 * r * r0 * terms[1] + terms[2];
    return radial + 4 * r * r0 * terms[2] + terms[1];
}

size_t hslab_distances_room(const struct hslab_box *box)
{
    const size_t terms =
        hslab_box_extent(box, 0) + hslab_box_extent(box, 1) + hslab_box_extent(box, 2);
    return (terms + hslab_box_extent(box, 1)) * sizeof(double);
}

void hslab_distances_start(struct hslab_distances *distances, double *room,
                           const struct hslab_mesh *mesh, size_t level, const struct hslab_box *box,
                           const double *point)
{
    *distances = (struct hslab_distances){.mesh = mesh, .box = *box, .radius = point[0]};
    for (size_t axis = 0; axis < 3; axis++) {
        distances->terms[axis] = room;
        for (int64_t cell = box->low[axis]; cell < box->high[axis]; cell++)
            *room++ = term_of(mesh, level, axis, cell, point);
    }
    if (mesh->geometry != HSLAB_SPHERICAL)
        return;
    distances->sines = room;
    for (int64_t cell = box->low[1]; cell < box->high[1]; cell++)
        *room++ = sines_of(mesh, level, cell, point);
}

static const double *term_at(const struct hslab_distances *distances, size_t axis,
                             const int64_t *cell)
{
    return distances->terms[axis] + (cell[axis] - distances->box.low[axis]);
}

/* The squared distance of the cell that is i cells after first in its row, in a curved geometry. */
static double curved_square_at(const struct hslab_distances *distances, const int64_t *first,
                               size_t i)
{
    int64_t cell[3] = {first[0], first[1], first[2]};
    cell[distances->mesh->axes[2]] += (int64_t)i;
    double terms[3];
    for (size_t axis = 0; axis < 3; axis++)
        terms[axis] = *term_at(distances, axis, cell);
    const double sines = distances->sines ? distances->sines[cell[1] - distances->box.low[1]] : 0;
    return curved_square(distances->mesh->geometry, distances->radius, terms, sines);
}

/*
 * For a Cartesian row, return its terms and give two more, such that the squared distance of its
 * i-th cell is terms[i] + across[0] + across[1]. That sum rounds as (x + y) + z does whichever axis
 * the row has, so the order of storage changes no result.
 */
static inline const double *row_terms(const struct hslab_distances *distances, const int64_t *first,
                                      double *across)
{
    const size_t along = distances->mesh->axes[2];
    across[0] = *term_at(distances, along == 0 ? 1 : 0, first);
    across[1] = *term_at(distances, along == 2 ? 1 : 2, first);
    if (along == 2) {
        across[0] += across[1];
        across[1] = 0;
    }
    return term_at(distances, along, first);
}

/* The rows of a curved mesh are apart, so that the short rows of a Cartesian one pay nothing. */
__attribute__((noinline)) static void curved_row(const struct hslab_distances *distances,
                                                 const int64_t *first, size_t n, double *out)
{
    for (size_t i = 0; i < n; i++)
        out[i] = sqrt(curved_square_at(distances, first, i));
}

void hslab_distances_row(const struct hslab_distances *distances, const int64_t *first, size_t n,
                         double *out)
{
    if (distances->mesh->geometry != HSLAB_CARTESIAN) {
        curved_row(distances, first, n, out);
        return;
    }
    double across[2];
    const double *terms = row_terms(distances, first, across);
    hslab_kernels->distances(out, terms, across[0], across[1], n);
}

void hslab_distances_mask_row(const struct hslab_distances *distances, const int64_t *first,
                              size_t n, double limit, char *bytes)
{
    if (distances->mesh->geometry != HSLAB_CARTESIAN) {
        for (size_t i = 0; i < n; i++)
            bytes[i] = (char)(bytes[i] & (curved_square_at(distances, first, i) <= limit));
        return;
    }
    double across[2];
    const double *terms = row_terms(distances, first, across);
    /* This runs for every cell near a sphere's surface, so it has no branch. */
    for (size_t i = 0; i < n; i++)
        bytes[i] = (char)(bytes[i] & (terms[i] + across[0] + across[1] <= limit));
}

static void include(struct hslab_extremes *extremes, double value)
{
    extremes->least = fmin(extremes->least, value);
    extremes->greatest = fmax(extremes->greatest, value);
}

/*
 * The extremes of the terms of a box's cells along an even length. They lie at the ends of the box,
 * or beside a turning point: an image of the point, or the place half a period from it.
 */
static struct hslab_extremes even_extremes(const struct hslab_mesh *mesh, size_t level,
                                           const struct hslab_box *box, size_t axis,
                                           const double *point)
{
    const double first = (double)box->low[axis];
    const double last = (double)box->high[axis] - 1;
    const double half_period = (double)mesh->levels[level].cells[axis] / 2;
    double turning_point = hslab_mesh_in_cells(mesh, level, axis, point[axis], 0.5);
    if (mesh->periodic[axis]) /* start from the last one at or before the box */
        turning_point += half_period * floor((first - turning_point) / half_period);

    double candidates[2 + 2 * TURNING_POINTS] = {first, last};
    for (size_t k = 0; k < TURNING_POINTS; k++) {
        const double below = floor(turning_point + (double)k * half_period);
        candidates[2 + 2 * k] = below;
        candidates[3 + 2 * k] = below + 1;
    }

    struct hslab_extremes extremes = {.least = INFINITY, .greatest = 0};
    for (size_t i = 0; i < HSLAB_LENGTH(candidates); i++) {
        const int64_t cell = (int64_t)fmin(fmax(candidates[i], first), last);
        const double offset = offset_of(mesh, level, axis, cell, point);
        include(&extremes, offset * offset);
    }
    return extremes;
}

/* The same along any axis but a radius. */
static struct hslab_extremes term_extremes(const struct hslab_mesh *mesh, size_t level,
                                           const struct hslab_box *box, size_t axis,
                                           const double *point)
{
    if (axis >= mesh->dimensions)
        return (struct hslab_extremes){0};
    if (!hslab_axis_is_uneven(&mesh->axis[axis]) && !hslab_axis_is_angle(mesh, axis))
        return even_extremes(mesh, level, box, axis, point);
    if (hslab_box_extent(box, axis) > MOST_SEARCHED)
        return (struct hslab_extremes){.least = 0, .greatest = INFINITY};

    struct hslab_extremes extremes = {.least = INFINITY, .greatest = 0};
    for (int64_t cell = box->low[axis]; cell < box->high[axis]; cell++)
        include(&extremes, term_of(mesh, level, axis, cell, point));
    return extremes;
}

/* At each radius, a distance grows with the other two terms and with the sines. */
static struct hslab_extremes curved_bounds(const struct hslab_mesh *mesh, size_t level,
                                           const struct hslab_box *box, const double *point)
{
    if (hslab_distances_room(box) > MOST_SEARCHED * sizeof(double))
        return (struct hslab_extremes){.least = 0, .greatest = INFINITY};

    const struct hslab_extremes second = term_extremes(mesh, level, box, 1, point);
    const struct hslab_extremes third = term_extremes(mesh, level, box, 2, point);
    struct hslab_extremes sines = {0};
    if (mesh->geometry == HSLAB_SPHERICAL) {
        sines = (struct hslab_extremes){.least = 1, .greatest = -1};
        for (int64_t cell = box->low[1]; cell < box->high[1]; cell++)
            include(&sines, sines_of(mesh, level, cell, point));
    }

    struct hslab_extremes bounds = {.least = INFINITY, .greatest = 0};
    for (int64_t cell = box->low[0]; cell < box->high[0]; cell++) {
        const double r = hslab_mesh_centre(mesh, level, 0, cell);
        const double nearest[] = {r, second.least, sines.least < 0 ? third.greatest : third.least};
        const double farthest[] = {r, second.greatest,
                                   sines.greatest < 0 ? third.least : third.greatest};
        include(&bounds, curved_square(mesh->geometry, point[0], nearest, sines.least));
        include(&bounds, curved_square(mesh->geometry, point[0], farthest, sines.greatest));
    }
    return bounds;
}

struct hslab_extremes hslab_distance_bounds(const struct hslab_mesh *mesh, size_t level,
                                            const struct hslab_box *box, const double *point)
{
    if (mesh->geometry != HSLAB_CARTESIAN)
        return curved_bounds(mesh, level, box, point);

    struct hslab_extremes total = {0};
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const struct hslab_extremes along = term_extremes(mesh, level, box, axis, point);
        total.least += along.least;
        total.greatest += along.greatest;
    }
    return total;
}
