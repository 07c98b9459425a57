#include "mesh/view.h"

#include "base/number.h"

enum hslab_status hslab_parse_shape(const char *option, const char *text, size_t *shape,
                                    size_t *dimensions, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names parts = {0};
    if (hslab_names_split(&local, &parts, text, strchr(text, 'x') ? 'x' : ',', err))
        return HSLAB_FAILED;
    bool valid = parts.count <= 3;
    for (size_t axis = 0; axis < 3; axis++) {
        shape[axis] = 1;
        if (axis < parts.count)
            valid &= hslab_parse_count(hslab_trim((char *)parts.items[axis]), &shape[axis]) &&
                     shape[axis];
    }
    *dimensions = parts.count;
    return valid ? HSLAB_OK
                 : hslab_misuse(err,
                                "%s needs one to three positive numbers, as in 64,64,32, not '%s'",
                                option, text);
}

enum hslab_status hslab_block_shape(const struct hslab_mesh *mesh, const char *text, size_t *shape,
                                    struct hslab_error *err)
{
    static const size_t usual_sides[] = {1 << 18, 1 << 9, 1 << 6}; /* 2 MiB of float64 */
    size_t given = 1;
    shape[0] = usual_sides[mesh->dimensions - 1];
    if (text && hslab_parse_shape("--block", text, shape, &given, err))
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
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names ranges = {0};
    if (hslab_names_split(&local, &ranges, text, ',', err))
        return HSLAB_FAILED;
    if (ranges.count != mesh->dimensions)
        return hslab_fail(err, "%s: has %zu dimensions, but --domain has %zu", mesh->name,
                          mesh->dimensions, ranges.count);
    for (size_t axis = 0; axis < ranges.count; axis++) {
        struct hslab_names ends = {0};
        if (hslab_names_split(&local, &ends, ranges.items[axis], ':', err))
            return HSLAB_FAILED;
        if (ends.count != 2 || !hslab_parse_real(ends.items[0], &mesh->left[axis]) ||
            !hslab_parse_real(ends.items[1], &mesh->right[axis]) ||
            !(mesh->left[axis] < mesh->right[axis]))
            return hslab_misuse(err, "--domain needs LOW:HIGH for each axis, not '%s'",
                                ranges.items[axis]);
    }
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
    if (view->block && !mesh->tile[0])
        return hslab_fail(err, "%s: has blocks of its own; --block cuts only arrays", mesh->name);
    return (view->domain && set_domain(mesh, view->domain, err)) ||
           (view->periodic && set_periodic(mesh, view->periodic, err));
}
