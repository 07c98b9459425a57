#include "mesh/project/sight.h"

#include "table/region.h"

#define LEAST_SINE 1e-9 /* of the angle between --axis and --up */

static const char *const letters[] = {"x", "y", "z"};

/* The sight along one of the three axes. */
static struct hslab_sight sight_along(size_t axis)
{
    struct hslab_sight sight = {.axis = axis};
    sight.along[axis] = 1;
    sight.sides[0][axis == 0 ? 1 : 0] = 1;
    sight.sides[1][axis == 2 ? 1 : 2] = 1;
    return sight;
}

static size_t axis_of(const double *direction)
{
    for (size_t axis = 0; axis < 3; axis++)
        if (direction[(axis + 1) % 3] == 0 && direction[(axis + 2) % 3] == 0)
            return axis;
    return 3;
}

size_t hslab_sight_side_axis(const struct hslab_sight *sight, size_t side)
{
    return axis_of(sight->sides[side]);
}

/* Scale a vector to length 1, unless it is 0, and return the length that it had. */
static double normalise(double *vector)
{
    const double length = hypot(hypot(vector[0], vector[1]), vector[2]);
    for (size_t axis = 0; axis < 3 && length > 0; axis++)
        vector[axis] /= length;
    return length;
}

static void cross(double *product, const double *a, const double *b)
{
    product[0] = a[1] * b[2] - a[2] * b[1];
    product[1] = a[2] * b[0] - a[0] * b[2];
    product[2] = a[0] * b[1] - a[1] * b[0];
}

static enum hslab_status parse_direction(const char *option, const char *text, double *direction,
                                         struct hslab_error *err)
{
    const size_t axis = HSLAB_INDEX_OF(text, letters, 3);
    if (axis < 3) {
        memcpy(direction, sight_along(axis).along, 3 * sizeof *direction);
        return HSLAB_OK;
    }

    if (hslab_count_items(text) != 3)
        return hslab_misuse(err, "%s needs x, y, z or a vector X,Y,Z, not '%s'", option, text);
    if (hslab_parse_coordinates(option, text, direction, 3, false, err))
        return HSLAB_FAILED;
    const double length = normalise(direction);
    if (length == 0 || !isfinite(length))
        return hslab_misuse(err, "%s %s has no direction", option, text);
    return HSLAB_OK;
}

static bool same_sides(const struct hslab_sight *a, const struct hslab_sight *b)
{
    for (size_t side = 0; side < 2; side++)
        for (size_t axis = 0; axis < 3; axis++)
            if (a->sides[side][axis] != b->sides[side][axis])
                return false;
    return true;
}

enum hslab_status hslab_parse_sight(struct hslab_sight *sight, const char *axis, const char *up,
                                    struct hslab_error *err)
{
    *sight = sight_along(2);
    if (axis && parse_direction("--axis", axis, sight->along, err))
        return HSLAB_FAILED;
    const bool is_letter = !axis || hslab_count_items(axis) == 1;
    if (is_letter && !up) {
        *sight = sight_along(axis_of(sight->along));
        return HSLAB_OK;
    }

    double upward[3] = {0};
    const bool along_z = hypot(sight->along[0], sight->along[1]) < 2 * LEAST_SINE;
    upward[along_z ? 1 : 2] = 1;
    if (up && parse_direction("--up", up, upward, err))
        return HSLAB_FAILED;
    cross(sight->sides[0], upward, sight->along);
    if (normalise(sight->sides[0]) < LEAST_SINE)
        return hslab_misuse(err, "--up %s is along the line of sight", up);
    cross(sight->sides[1], sight->along, sight->sides[0]);
    normalise(sight->sides[1]);

    sight->axis = axis_of(sight->along);
    sight->is_vector = true;
    sight->tilted = true;
    if (sight->axis < 3) {
        const struct hslab_sight straight = sight_along(sight->axis);
        sight->tilted = !same_sides(sight, &straight);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_parse_mesh_sight(struct hslab_sight *sight, const struct hslab_mesh *mesh,
                                         const char *axis, const char *up, struct hslab_error *err)
{
    if (!axis && hslab_mesh_find_axis(mesh, "z", 1) < mesh->dimensions)
        axis = "z"; /* which need not be the third */
    if (!axis || hslab_count_items(axis) > 1)
        return hslab_parse_sight(sight, axis, up, err);
    const size_t named = hslab_mesh_find_axis(mesh, axis, strlen(axis));
    if (named < mesh->dimensions)
        return hslab_parse_sight(sight, letters[named], up, err);

    /* Otherwise a letter counts the axes, unless that axis has another letter for its name. */
    const size_t counted = HSLAB_INDEX_OF(axis, letters, 3);
    bool known = counted < 3;
    if (counted < mesh->dimensions) {
        const char *name = hslab_mesh_axis_name(mesh, counted);
        known = HSLAB_INDEX_OF(name, letters, 3) == 3;
    }
    if (!known)
        return hslab_misuse(err, "%s: has no axis '%s'; --axis needs a name such as %s, or X,Y,Z",
                            mesh->name, axis, hslab_mesh_axis_name(mesh, 0));
    return hslab_parse_sight(sight, axis, up, err);
}
