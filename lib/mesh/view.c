#include "mesh/view.h"

#include "table/region.h"

enum hslab_status hslab_block_shape(const struct hslab_mesh *mesh, const char *text, size_t *shape,
                                    struct hslab_error *err)
{
    static const size_t usual_sides[] = {1 << 18, 1 << 9, 1 << 6}; /* 2 MiB of float64 */
    size_t given = 1;
    shape[0] = usual_sides[mesh->dimensions - 1];
    if (text && hslab_parse_shape("--block", text, 3, shape, &given, err))
        return HSLAB_FAILED;
    if (given != 1 && given != mesh->dimensions)
        return hslab_fail(err, "%s: has %zu dimensions, but --block has %zu", mesh->name,
                          mesh->dimensions, given);
    for (size_t axis = 3; axis--;)
        shape[axis] =
            axis < mesh->dimensions ? hslab_min(shape[given == 1 ? 0 : axis], HSLAB_MAX_CELLS) : 1;
    return HSLAB_OK;
}

static enum hslab_status set_domain(struct hslab_mesh *mesh, const char *text,
                                    struct hslab_error *err)
{
    if (hslab_parse_ranges("--domain", text, mesh->left, mesh->right, mesh->dimensions, err))
        return hslab_fail_within(err, "%s", mesh->name);
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        if (!(mesh->left[axis] < mesh->right[axis] &&
              isfinite(mesh->right[axis] - mesh->left[axis])))
            return hslab_misuse(err, "--domain needs LOW:HIGH for each axis, not '%s'", text);
    return HSLAB_OK;
}

static enum hslab_status set_periodic(struct hslab_mesh *mesh, const char *text,
                                      struct hslab_error *err)
{
    const bool none = !strcmp(text, "none");
    if (!none && (!*text || text[strspn(text, "xyz")]))
        return hslab_misuse(err, "--periodic needs axes, as in xyz or xy, or none, not '%s'", text);
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        mesh->periodic[axis] = strchr(text, "xyz"[axis]) != NULL;
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_apply_view(struct hslab_mesh *mesh, const struct hslab_view *view,
                                        struct hslab_error *err)
{
    return (view->domain && set_domain(mesh, view->domain, err)) ||
           (view->periodic && set_periodic(mesh, view->periodic, err));
}
