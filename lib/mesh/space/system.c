#include "mesh/space/system.h"

/* How far an angle may pass its limit. Input decks often give pi to only five or six digits. */
#define ANGLE_SLACK 1e-4

/* What an axis stands for. */
enum role { LENGTH, CYLINDER_RADIUS, SPHERE_RADIUS, COLATITUDE, AZIMUTH };

static const struct {
    const char *name;
    const char *axis_names[3];
    enum role roles[3];
} systems[] = {
    [HSLAB_CARTESIAN] = {"cartesian", {"x", "y", "z"}, {LENGTH, LENGTH, LENGTH}},
    [HSLAB_CYLINDRICAL] = {"cylindrical", {"r", "z", "phi"}, {CYLINDER_RADIUS, LENGTH, AZIMUTH}},
    [HSLAB_POLAR] = {"polar", {"r", "phi", "z"}, {CYLINDER_RADIUS, AZIMUTH, LENGTH}},
    [HSLAB_SPHERICAL] = {"spherical", {"r", "theta", "phi"}, {SPHERE_RADIUS, COLATITUDE, AZIMUTH}},
    [HSLAB_RELATIVISTIC] = {"relativistic", {"x1", "x2", "x3"}, {LENGTH, LENGTH, LENGTH}},
};

static enum role role_of(const struct hslab_mesh *mesh, size_t axis)
{
    return systems[mesh->geometry].roles[axis];
}

unsigned hslab_mesh_traits(const struct hslab_mesh *mesh)
{
    unsigned traits = mesh->geometry == HSLAB_CARTESIAN ? 0 : HSLAB_CURVED;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        if (hslab_axis_is_uneven(&mesh->axis[axis]))
            traits |= HSLAB_STRETCHED;
        for (size_t level = 1; level < mesh->level_count; level++) {
            if (hslab_mesh_ratio_along(mesh, level, axis) != hslab_mesh_ratio_along(mesh, level, 0))
                traits |= HSLAB_UNEQUAL_RATIOS;
        }
    }
    return traits;
}

enum hslab_status hslab_mesh_allow_traits(const struct hslab_mesh *mesh, unsigned allowed,
                                          const char *user, struct hslab_error *err)
{
    const unsigned refused = hslab_mesh_traits(mesh) & ~allowed;
    if (refused & HSLAB_CURVED)
        return hslab_fail(err, "%s: its geometry is %s, but %s needs Cartesian cells", mesh->name,
                          hslab_geometry_title(mesh->geometry), user);
    if (refused & HSLAB_STRETCHED)
        return hslab_fail(err, "%s: has a stretched axis, but %s needs even cells", mesh->name,
                          user);
    if (refused & HSLAB_UNEQUAL_RATIOS)
        return hslab_fail(err,
                          "%s: its axes have different refinement ratios, but %s needs one ratio; "
                          "save a --level first",
                          mesh->name, user);
    return HSLAB_OK;
}

const char *hslab_geometry_name(enum hslab_geometry geometry)
{
    return systems[geometry].name;
}

const char *hslab_geometry_title(enum hslab_geometry geometry)
{
    return hslab_geometry_name(geometry == HSLAB_POLAR ? HSLAB_CYLINDRICAL : geometry);
}

const char *hslab_geometry_axis_name(enum hslab_geometry geometry, size_t axis)
{
    return systems[geometry].axis_names[axis];
}

bool hslab_geometry_from_name(const char *name, enum hslab_geometry *geometry)
{
    const size_t index = HSLAB_INDEX_OF(name, systems, HSLAB_LENGTH(systems));
    if (index == HSLAB_LENGTH(systems))
        return false;
    *geometry = (enum hslab_geometry)index;
    return true;
}

void hslab_mesh_set_geometry(struct hslab_mesh *mesh, enum hslab_geometry geometry)
{
    mesh->geometry = geometry;
    for (size_t axis = 0; axis < 3; axis++) {
        if (geometry != HSLAB_CARTESIAN)
            mesh->axis[axis].name = systems[geometry].axis_names[axis];
        mesh->periodic[axis] = mesh->periodic[axis] && hslab_axis_can_wrap(mesh, axis);
        if (axis >= mesh->dimensions && hslab_axis_is_angle(mesh, axis)) {
            mesh->left[axis] = 0;
            mesh->right[axis] = role_of(mesh, axis) == COLATITUDE ? M_PI : 2 * M_PI;
        }
    }
}

bool hslab_axis_is_angle(const struct hslab_mesh *mesh, size_t axis)
{
    const enum role role = role_of(mesh, axis);
    return role == COLATITUDE || role == AZIMUTH;
}

bool hslab_axis_can_wrap(const struct hslab_mesh *mesh, size_t axis)
{
    const enum role role = role_of(mesh, axis);
    return role == LENGTH || role == AZIMUTH;
}

bool hslab_axis_is_whole_turn(const struct hslab_mesh *mesh, size_t axis)
{
    const double length = mesh->right[axis] - mesh->left[axis];
    return role_of(mesh, axis) == AZIMUTH && fabs(length - 2 * M_PI) <= 8 * FLT_EPSILON;
}

static bool is_possible(enum role role, double left, double right)
{
    if (role == CYLINDER_RADIUS || role == SPHERE_RADIUS)
        return left >= 0;
    if (role == COLATITUDE)
        return left >= -ANGLE_SLACK && right <= M_PI + ANGLE_SLACK;
    return role == LENGTH || right - left <= 2 * (M_PI + ANGLE_SLACK);
}

enum hslab_status hslab_mesh_check_geometry(const struct hslab_mesh *mesh, struct hslab_error *err)
{
    for (size_t axis = 0; axis < 3; axis++) {
        if (!is_possible(role_of(mesh, axis), mesh->left[axis], mesh->right[axis]))
            return hslab_fail(
                err, "%s: its %s runs from %g to %g, which no %s mesh has; give --domain",
                mesh->name, systems[mesh->geometry].axis_names[axis], mesh->left[axis],
                mesh->right[axis], hslab_geometry_title(mesh->geometry));
    }
    return HSLAB_OK;
}

/*
 * An axis's share in the volume of a cell, which is the product of the three shares. It is the
 * cell's width on a Cartesian axis, and (r1^2 - r0^2) / 2 along a cylinder's radius.
 */
static double measure_along(const struct hslab_mesh *mesh, size_t level, size_t axis, int64_t cell)
{
    const enum role role = role_of(mesh, axis);
    const double width = hslab_mesh_cell_width(mesh, level, axis, cell);
    if (role == LENGTH || role == AZIMUTH)
        return width;

    /* The differences of powers and of cosines are factored, so that a thin cell loses no digits.
     */
    const double middle = hslab_mesh_face(mesh, level, axis, cell) + width / 2;
    if (role == CYLINDER_RADIUS)
        return fabs(middle) * width;
    if (role == SPHERE_RADIUS)
        return (middle * middle + width * width / 12) * width;
    return 2 * fabs(sin(middle)) * sin(width / 2);
}

bool hslab_mesh_measure_is_even(const struct hslab_mesh *mesh, size_t axis)
{
    if (axis >= mesh->dimensions)
        return true;
    const enum role role = role_of(mesh, axis);
    return (role == LENGTH || role == AZIMUTH) && !hslab_axis_is_uneven(&mesh->axis[axis]);
}

size_t hslab_cell_tables_room(const struct hslab_box *box)
{
    const size_t cells =
        hslab_box_extent(box, 0) + hslab_box_extent(box, 1) + hslab_box_extent(box, 2);
    return 3 * cells * sizeof(double);
}

void hslab_tabulate_cells(struct hslab_cell_tables *tables, double *room,
                          const struct hslab_mesh *mesh, size_t level, const struct hslab_box *box)
{
    for (size_t axis = 0; axis < 3; axis++) {
        const size_t n = hslab_box_extent(box, axis);
        double *centres = room;
        double *widths = room + n;
        double *measures = room + 2 * n;
        room += 3 * n;
        for (size_t i = 0; i < n; i++) {
            const int64_t cell = box->low[axis] + (int64_t)i;
            centres[i] = hslab_mesh_centre(mesh, level, axis, cell);
            widths[i] = hslab_mesh_cell_width(mesh, level, axis, cell);
            measures[i] = measure_along(mesh, level, axis, cell);
        }
        tables->centres[axis] = centres;
        tables->widths[axis] = widths;
        tables->measures[axis] = measures;
    }
}
