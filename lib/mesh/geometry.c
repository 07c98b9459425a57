#include "mesh/geometry.h"

#include <stdio.h>

struct hslab_box hslab_mesh_domain(const struct hslab_mesh *mesh, size_t level)
{
    const int64_t *cells = mesh->levels[level].cells;
    return (struct hslab_box){.high = {cells[0], cells[1], cells[2]}};
}

struct hslab_box hslab_mesh_block_box(const struct hslab_mesh *mesh, size_t block)
{
    if (mesh->blocks)
        return mesh->blocks[block].box;
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    const size_t shape[] = {(size_t)mesh->tile[0], (size_t)mesh->tile[1], (size_t)mesh->tile[2]};
    return hslab_box_tile(&domain, shape, block);
}

struct hslab_box hslab_mesh_ghosted_box(const struct hslab_mesh *mesh, size_t block)
{
    const struct hslab_box box = hslab_mesh_block_box(mesh, block);
    return hslab_box_grow(&box, mesh->ghost_width, mesh->dimensions);
}

struct hslab_box hslab_mesh_coarser(const struct hslab_mesh *mesh, size_t level,
                                    const struct hslab_box *box)
{
    struct hslab_box coarse = *box;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const int64_t ratio = hslab_mesh_ratio_along(mesh, level, axis);
        coarse.low[axis] = hslab_floor_div(box->low[axis], ratio);
        coarse.high[axis] = hslab_floor_div(box->high[axis] - 1, ratio) + 1;
    }
    return coarse;
}

struct hslab_box hslab_mesh_finer(const struct hslab_mesh *mesh, size_t level,
                                  const struct hslab_box *box)
{
    struct hslab_box fine = *box;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const int64_t ratio = hslab_mesh_ratio_along(mesh, level + 1, axis);
        fine.low[axis] *= ratio;
        fine.high[axis] *= ratio;
    }
    return fine;
}

/* The lower face of a cell of an uneven axis, from the lower wall to the upper. */
static double face_inside(const struct hslab_mesh *mesh, size_t level, size_t axis, int64_t cell)
{
    const double scale = (double)hslab_mesh_scale_along(mesh, 0, level, axis);
    return hslab_axis_coordinate(&mesh->axis[axis], (double)cell / scale);
}

double hslab_uneven_face(const struct hslab_mesh *mesh, size_t level, size_t axis, int64_t cell)
{
    const int64_t cells = mesh->levels[level].cells[axis];
    if (cell >= 0 && cell <= cells)
        return face_inside(mesh, level, axis, cell);

    const double left = mesh->left[axis];
    const double right = mesh->right[axis];
    if (mesh->periodic[axis]) {
        const int64_t turns = hslab_floor_div(cell, cells);
        return face_inside(mesh, level, axis, cell - turns * cells) +
               (double)turns * (right - left);
    }
    if (cell < 0)
        return left + (double)cell * (face_inside(mesh, level, axis, 1) - left);
    return right + (double)(cell - cells) * (right - face_inside(mesh, level, axis, cells - 1));
}

double hslab_uneven_centre(const struct hslab_mesh *mesh, size_t level, size_t axis, int64_t cell)
{
    const double *centres = mesh->axis[axis].centres;
    const int64_t cells = mesh->levels[level].cells[axis];
    const int64_t turns = mesh->periodic[axis] ? hslab_floor_div(cell, cells) : 0;
    const int64_t image = cell - turns * cells;
    if (centres && level == 0 && image >= 0 && image < cells)
        return centres[image] + (double)turns * (mesh->right[axis] - mesh->left[axis]);

    const double low = hslab_mesh_face(mesh, level, axis, cell);
    return (low + hslab_mesh_face(mesh, level, axis, cell + 1)) / 2;
}

/* The cell of an uneven axis that holds x, to within rounding, or else the nearest cell. */
static int64_t nearest_cell(const struct hslab_mesh *mesh, size_t level, size_t axis, double x)
{
    const double inside = fmin(fmax(x, mesh->left[axis]), mesh->right[axis]);
    const double scale = (double)hslab_mesh_scale_along(mesh, 0, level, axis);
    const double last = (double)(mesh->levels[level].cells[axis] - 1);
    return (int64_t)fmin(hslab_axis_place(&mesh->axis[axis], inside) * scale, last);
}

double hslab_uneven_in_cells(const struct hslab_mesh *mesh, size_t level, size_t axis, double x)
{
    if (!isfinite(x))
        return x;
    const double rounding = 2 * DBL_EPSILON * fabs(x);
    const double length = mesh->right[axis] - mesh->left[axis];
    const double turns = mesh->periodic[axis] ? floor((x - mesh->left[axis]) / length) : 0;
    const double image = x - turns * length;

    const int64_t cell = nearest_cell(mesh, level, axis, image);
    const double start = (double)cell + turns * (double)mesh->levels[level].cells[axis];
    const double low = face_inside(mesh, level, axis, cell);
    const double centre = hslab_uneven_centre(mesh, level, axis, cell);
    const double high = face_inside(mesh, level, axis, cell + 1);
    if (fabs(image - centre) <= rounding)
        return start + 0.5;
    if (fabs(image - low) <= rounding)
        return start;
    if (fabs(image - high) <= rounding)
        return start + 1;
    if (image < low || image > high)
        return start + (image - low) / (high - low);
    const double half_width = image < centre ? centre - low : high - centre;
    return start + 0.5 + 0.5 * (image - centre) / half_width;
}

const char *hslab_mesh_axis_name(const struct hslab_mesh *mesh, size_t axis)
{
    static const char *const usual[] = {"x", "y", "z"};
    HSLAB_ASSUME(axis < 3);
    return mesh->axis[axis].name ? mesh->axis[axis].name : usual[axis];
}

struct hslab_axis_list hslab_mesh_axis_list(const struct hslab_mesh *mesh, const bool *flags)
{
    struct hslab_axis_list list = {""};
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        if (flags && !flags[axis])
            continue;
        const size_t used = strlen(list.text);
        snprintf(list.text + used, sizeof list.text - used, "%s%s", used > 0 ? "," : "",
                 hslab_mesh_axis_name(mesh, axis));
    }
    return list;
}

static bool is_letter(const char *text, size_t length)
{
    return length == 1 && text[0] >= 'x' && text[0] <= 'z';
}

bool hslab_mesh_letters_are_places(const struct hslab_mesh *mesh)
{
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const char *name = mesh->axis[axis].name;
        if (name && is_letter(name, strlen(name)) && (size_t)(name[0] - 'x') != axis)
            return false;
    }
    return mesh->geometry == HSLAB_CARTESIAN;
}

size_t hslab_mesh_find_axis(const struct hslab_mesh *mesh, const char *text, size_t length)
{
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const char *name = hslab_mesh_axis_name(mesh, axis);
        if (strlen(name) == length && strncmp(name, text, length) == 0)
            return axis;
    }
    if (is_letter(text, length) && hslab_mesh_letters_are_places(mesh))
        return hslab_min((size_t)(text[0] - 'x'), mesh->dimensions);
    return mesh->dimensions;
}

enum hslab_status hslab_mesh_take_axis(struct hslab_mesh *array, size_t array_axis,
                                       const struct hslab_mesh *mesh, size_t level, size_t axis,
                                       int64_t first, struct hslab_error *err)
{
    const struct hslab_mesh_axis *from = &mesh->axis[axis];
    struct hslab_mesh_axis *to = &array->axis[array_axis];
    *to = (struct hslab_mesh_axis){
        .name = from->name, .meaning = from->meaning, .falling = from->falling};

    /* An array with no cells keeps the whole domain. */
    const int64_t count = array->levels[0].cells[array_axis];
    const bool whole = count == 0 || (first == 0 && count == mesh->levels[level].cells[axis]);
    array->left[array_axis] = whole ? mesh->left[axis] : hslab_mesh_face(mesh, level, axis, first);
    array->right[array_axis] =
        whole ? mesh->right[axis] : hslab_mesh_face(mesh, level, axis, first + count);
    array->periodic[array_axis] = whole && mesh->periodic[axis];
    if (count == 0)
        return HSLAB_OK;

    if (hslab_axis_is_uneven(from)) {
        double *faces;
        if (HSLAB_BULK(array->pool, faces, (size_t)count + 1, err))
            return HSLAB_FAILED;
        for (int64_t i = 0; i <= count; i++)
            faces[i] = hslab_mesh_face(mesh, level, axis, first + i);
        to->faces = faces;
        to->face_count = (size_t)count + 1;
    }
    if (from->centres) {
        double *centres;
        if (HSLAB_BULK(array->pool, centres, (size_t)count, err))
            return HSLAB_FAILED;
        for (int64_t i = 0; i < count; i++)
            centres[i] = hslab_mesh_centre(mesh, level, axis, first + i);
        to->centres = centres;
    }
    return HSLAB_OK;
}
