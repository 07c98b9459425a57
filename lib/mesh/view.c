#include "mesh/view.h"

#include "mesh/space/system.h"
#include "table/region.h"

enum hslab_status hslab_block_shape(const struct hslab_mesh *mesh, const char *text, size_t *shape,
                                    struct hslab_error *err)
{
    /* For 1, 2 and 3 dimensions. Each makes a block of 2 MiB of float64. */
    static const size_t default_sides[] = {1 << 18, 1 << 9, 1 << 6};

    size_t sides[3] = {default_sides[mesh->dimensions - 1]};
    size_t given = 1;
    if (text && hslab_parse_shape("--block", text, 3, sides, &given, err))
        return HSLAB_FAILED;
    if (given != 1 && given != mesh->dimensions)
        return hslab_fail(err, "%s: has %zu dimensions, but --block has %zu", mesh->name,
                          mesh->dimensions, given);

    for (size_t axis = 0; axis < 3; axis++) {
        const size_t side = given == 1 ? sides[0] : sides[axis];
        shape[axis] = axis < mesh->dimensions ? hslab_min(side, HSLAB_MAX_CELLS) : 1;
    }
    return HSLAB_OK;
}

static enum hslab_status set_domain(struct hslab_mesh *mesh, const char *text,
                                    struct hslab_error *err)
{
    if (hslab_parse_ranges("--domain", text, mesh->left, mesh->right, mesh->dimensions, err))
        return hslab_fail_within(err, "%s", mesh->name);

    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const double length = mesh->right[axis] - mesh->left[axis];
        if (!isfinite(length) || length <= 0)
            return hslab_misuse(err, "--domain needs LOW:HIGH for each axis, not '%s'", text);

        /* An array's coordinates can be replaced, but a simulation's cells would be misplaced. */
        if (hslab_axis_is_uneven(&mesh->axis[axis]) && !mesh->axis[axis].centres)
            return hslab_fail(err, "%s: has uneven cells along %s, so it takes no --domain",
                              mesh->name, hslab_mesh_axis_name(mesh, axis));
        mesh->axis[axis] = (struct hslab_mesh_axis){.name = mesh->axis[axis].name,
                                                    .falling = mesh->axis[axis].falling};
    }
    mesh->units[HSLAB_LENGTH_UNIT] = 0; /* the file's unit is not that of the user's numbers */
    return HSLAB_OK;
}

/* Make the axes in a comma-separated list periodic. Returns false if one is not the mesh's. */
static bool wrap_named_axes(struct hslab_mesh *mesh, const char *list)
{
    for (;;) {
        const size_t length = strcspn(list, ",");
        const size_t axis = hslab_mesh_find_axis(mesh, list, length);
        if (axis == mesh->dimensions || !hslab_axis_can_wrap(mesh, axis))
            return false;
        mesh->periodic[axis] = true;
        if (list[length] == '\0')
            return true;
        list += length + 1;
    }
}

static enum hslab_status set_periodic(struct hslab_mesh *mesh, const char *text,
                                      struct hslab_error *err)
{
    memset(mesh->periodic, 0, sizeof mesh->periodic);
    if (strcmp(text, "none") == 0 || wrap_named_axes(mesh, text))
        return HSLAB_OK;

    const size_t length = strlen(text);
    if (mesh->geometry == HSLAB_CARTESIAN && length > 0 && strspn(text, "xyz") == length) {
        for (size_t axis = 0; axis < mesh->dimensions; axis++)
            mesh->periodic[axis] = strchr(text, "xyz"[axis]) != NULL;
        return HSLAB_OK;
    }
    if (!mesh->axis[0].name)
        return hslab_misuse(err, "--periodic needs axes, as in xyz or xy, or none, not '%s'", text);

    bool can_wrap[3];
    for (size_t axis = 0; axis < 3; axis++)
        can_wrap[axis] = hslab_axis_can_wrap(mesh, axis);
    return hslab_fail(err, "%s: --periodic needs none, or some of the axes '%s', not '%s'",
                      mesh->name, hslab_mesh_axis_list(mesh, can_wrap).text, text);
}

enum hslab_status hslab_mesh_apply_view(struct hslab_mesh *mesh, const struct hslab_view *view,
                                        struct hslab_error *err)
{
    if (view->domain && set_domain(mesh, view->domain, err))
        return HSLAB_FAILED;
    if (view->periodic && set_periodic(mesh, view->periodic, err))
        return HSLAB_FAILED;
    return HSLAB_OK;
}
