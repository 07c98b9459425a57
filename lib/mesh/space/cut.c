#include "mesh/space/cut.h"

static void cut_even_axis(struct hslab_mesh *mesh, size_t axis, const struct hslab_mesh *whole,
                          size_t whole_axis, const struct hslab_cut *cut)
{
    const bool has_domain = whole_axis < whole->dimensions;
    const double origin = has_domain ? whole->left[whole_axis] : 0;
    const double width = has_domain && cut->count > 0 ? hslab_mesh_width(whole, 0, whole_axis) : 1;

    /* These count cells of the whole array. */
    const double step = fabs((double)cut->step);
    const double count = (double)hslab_max(cut->count, 1);
    double lowest_cell = (double)cut->first;
    if (cut->step < 0)
        lowest_cell -= (count - 1) * step;
    const double low_face = lowest_cell + (1 - step) / 2;

    mesh->left[axis] = origin + low_face * width;
    mesh->right[axis] = origin + (low_face + count * step) * width;
    if (!has_domain)
        return;

    mesh->axis[axis] = whole->axis[whole_axis];
    if (cut->count == (size_t)whole->levels[0].cells[whole_axis]) {
        mesh->right[axis] = whole->right[whole_axis]; /* exactly, with no rounding */
        mesh->periodic[axis] = whole->periodic[whole_axis];
    }
}

/* If no axis is dropped, the part has the whole array's geometry and the axes that it lacks. */
static enum hslab_status keep_geometry(struct hslab_mesh *mesh, const struct hslab_mesh *whole,
                                       bool dropped, struct hslab_error *err)
{
    if (dropped && whole->geometry != HSLAB_CARTESIAN)
        return hslab_fail(
            err, "%s: is not Cartesian, so --sel and --index cannot drop an axis; use --slice",
            mesh->name);
    if (dropped)
        return HSLAB_OK;

    mesh->geometry = whole->geometry;
    for (size_t axis = mesh->dimensions; axis < 3; axis++) {
        mesh->left[axis] = whole->left[axis];
        mesh->right[axis] = whole->right[axis];
        mesh->axis[axis] = whole->axis[axis];
    }
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_cut_axis(struct hslab_mesh *mesh, size_t axis,
                                      const struct hslab_mesh *whole, size_t whole_axis,
                                      const struct hslab_cut *cut, struct hslab_error *err)
{
    if (whole_axis >= whole->dimensions) {
        cut_even_axis(mesh, axis, whole, whole_axis, cut);
        return HSLAB_OK;
    }
    if (keep_geometry(mesh, whole, cut->dropped || mesh->dimensions < whole->dimensions, err))
        return HSLAB_FAILED;
    mesh->labels[axis] = whole->labels[whole_axis];

    const struct hslab_mesh_axis *from = &whole->axis[whole_axis];
    if (!from->faces && !from->centres && whole->geometry == HSLAB_CARTESIAN) {
        cut_even_axis(mesh, axis, whole, whole_axis, cut);
        return HSLAB_OK;
    }
    if (cut->step != 1 && cut->count > 1)
        return hslab_fail(err, "%s: has coordinates along %s, so --index takes no step there",
                          mesh->name, hslab_mesh_axis_name(whole, whole_axis));
    return hslab_mesh_take_axis(mesh, axis, whole, 0, whole_axis, (int64_t)cut->first, err);
}

bool hslab_mesh_same_domain(const struct hslab_mesh *a, const struct hslab_mesh *b)
{
    if (a->geometry != b->geometry)
        return false;
    for (size_t axis = 0; axis < 3; axis++) {
        if (a->left[axis] != b->left[axis] || a->right[axis] != b->right[axis] ||
            a->periodic[axis] != b->periodic[axis])
            return false;
        const size_t cells = (size_t)a->levels[0].cells[axis];
        if (!hslab_axes_have_same_cells(&a->axis[axis], &b->axis[axis], cells))
            return false;
    }
    return true;
}
