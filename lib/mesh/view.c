#include "mesh/view.h"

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
    }
    mesh->units[HSLAB_LENGTH_UNIT] = 0; /* the file's unit is not that of the user's numbers */
    return HSLAB_OK;
}

static enum hslab_status set_periodic(struct hslab_mesh *mesh, const char *text,
                                      struct hslab_error *err)
{
    const size_t length = strlen(text);
    const bool lists_axes = length > 0 && strspn(text, "xyz") == length;
    if (!lists_axes && strcmp(text, "none") != 0)
        return hslab_misuse(err, "--periodic needs axes, as in xyz or xy, or none, not '%s'", text);

    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        mesh->periodic[axis] = strchr(text, "xyz"[axis]) != NULL;
    return HSLAB_OK;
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
