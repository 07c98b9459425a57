#include "mesh/sample/points.h"

static bool has_named_axes(const struct hslab_table *points, const struct hslab_mesh *mesh)
{
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const char *name = mesh->axis[axis].name;
        if (!name || !hslab_table_has(points, name))
            return false;
    }
    return true;
}

enum hslab_status hslab_find_points_in_mesh(struct hslab_positions *positions,
                                            struct hslab_table *points, const char *list,
                                            const struct hslab_mesh *mesh, struct hslab_error *err)
{
    const struct hslab_axis_list axes = hslab_mesh_axis_list(mesh, NULL);
    if (!list)
        list = points->position_list;
    if (!list && has_named_axes(points, mesh) &&
        HSLAB_FORMAT(points->pool, list, err, "%s", axes.text))
        return HSLAB_FAILED;

    /* Positions are x, y and z, and would be misplaced on axes such as (z, y, x). */
    if (!list && !points->unnamed && !hslab_mesh_letters_are_places(mesh))
        return hslab_fail(err,
                          "%s: has the axes %s; name the points' columns for them with --position",
                          mesh->name, axes.text);
    return hslab_positions_find(positions, points, list, mesh->dimensions, err);
}
