#include "format/native/geometry_write.h"

#include <stdio.h>

#include "format/native/geometry_read.h"
#include "mesh/space/system.h"

#define MOST_TABLES 9 /* three for each axis */

struct axis_table {
    char path[32];
    const double *values;
    size_t count;
    struct hslab_meaning meaning;
};

/* Declare a text attribute of the root, such as axis0_name, unless text is NULL. */
static enum hslab_status declare_axis_text(struct hslab_skeleton *skeleton, size_t axis,
                                           const char *what, const char *text,
                                           struct hslab_error *err)
{
    if (!text)
        return HSLAB_OK;
    char name[32];
    snprintf(name, sizeof name, HSLAB_AXIS_ATTRIBUTE, axis, what);
    return hslab_skeleton_text(skeleton, "/", name, text, err);
}

static enum hslab_status declare_axes(struct hslab_skeleton *skeleton,
                                      const struct hslab_mesh *mesh, struct hslab_error *err)
{
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        if (declare_axis_text(skeleton, axis, "name", mesh->axis[axis].name, err) ||
            declare_axis_text(skeleton, axis, "unit", mesh->axis[axis].meaning.unit, err))
            return HSLAB_FAILED;
        if (mesh->axis[axis].falling && declare_axis_text(skeleton, axis, "order", "falling", err))
            return HSLAB_FAILED;
    }

    /* An axis that the mesh lacks still counts in volumes. */
    for (size_t axis = mesh->dimensions; axis < 3; axis++) {
        const double range[] = {mesh->left[axis], mesh->right[axis]};
        if (range[0] == 0 && range[1] == 1)
            continue;
        char name[32];
        snprintf(name, sizeof name, HSLAB_AXIS_ATTRIBUTE, axis, "range");
        if (hslab_skeleton_attribute(skeleton, "/", name, HSLAB_F64, 2, range, err))
            return HSLAB_FAILED;
    }

    if (mesh->geometry == HSLAB_CARTESIAN)
        return HSLAB_OK;
    return hslab_skeleton_text(skeleton, "/", "hslab_geometry", hslab_geometry_name(mesh->geometry),
                               err);
}

static enum hslab_status declare_selected_box(struct hslab_skeleton *skeleton,
                                              const struct hslab_mesh *mesh,
                                              struct hslab_error *err)
{
    const struct hslab_box *box = &mesh->selected_box;
    const size_t n = mesh->dimensions;
    if (hslab_box_volume(box) == 0)
        return HSLAB_OK;
    return hslab_skeleton_attribute(skeleton, "/", HSLAB_SELECTED_LOW, HSLAB_I64, n, box->low,
                                    err) ||
           hslab_skeleton_attribute(skeleton, "/", HSLAB_SELECTED_HIGH, HSLAB_I64, n, box->high,
                                    err);
}

enum hslab_status hslab_declare_geometry(struct hslab_skeleton *skeleton,
                                         const struct hslab_mesh *mesh, struct hslab_error *err)
{
    const size_t n = mesh->dimensions;
    const int32_t periodic[] = {mesh->periodic[0], mesh->periodic[1], mesh->periodic[2]};
    if (hslab_skeleton_attribute(skeleton, "/", "domain_left", HSLAB_F64, n, mesh->left, err) ||
        hslab_skeleton_attribute(skeleton, "/", "domain_right", HSLAB_F64, n, mesh->right, err) ||
        hslab_skeleton_attribute(skeleton, "/", "periodic", HSLAB_I32, n, periodic, err))
        return HSLAB_FAILED;
    if (declare_axes(skeleton, mesh, err) || declare_selected_box(skeleton, mesh, err))
        return HSLAB_FAILED;
    if (mesh->labels[0] && hslab_skeleton_text(skeleton, "/", "axes", mesh->labels, err))
        return HSLAB_FAILED;
    if (mesh->units[HSLAB_LENGTH_UNIT] == 0)
        return HSLAB_OK;
    return hslab_skeleton_attribute(skeleton, "/", "cgs_units", HSLAB_F64, HSLAB_UNITS, mesh->units,
                                    err);
}

/* List the tables that the axes have, and return how many there are. */
static size_t list_tables(struct axis_table *tables, const struct hslab_mesh *mesh)
{
    static const char *const names[] = {"faces", "places", "centres"};
    size_t count = 0;
    for (size_t a = 0; a < mesh->dimensions; a++) {
        const struct hslab_mesh_axis *axis = &mesh->axis[a];
        const size_t cells = (size_t)mesh->levels[0].cells[a];
        const double *const values[] = {axis->faces, axis->places, axis->centres};
        const size_t lengths[] = {axis->face_count, axis->face_count, cells};
        for (size_t i = 0; i < HSLAB_LENGTH(names); i++) {
            if (!values[i])
                continue;
            struct axis_table *table = &tables[count++];
            *table = (struct axis_table){.values = values[i], .count = lengths[i]};
            snprintf(table->path, sizeof table->path, HSLAB_AXIS_TABLE, a, names[i]);
            if (values[i] == axis->centres)
                table->meaning = axis->meaning;
        }
    }
    return count;
}

enum hslab_status hslab_declare_faces(struct hslab_skeleton *skeleton,
                                      const struct hslab_mesh *mesh, struct hslab_error *err)
{
    struct axis_table tables[MOST_TABLES];
    const size_t count = list_tables(tables, mesh);
    for (size_t i = 0; i < count; i++) {
        if (hslab_skeleton_meaningful(skeleton, tables[i].path, HSLAB_F64, &tables[i].meaning, 1,
                                      &tables[i].count, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_write_faces(struct hslab_skeleton *skeleton, const struct hslab_mesh *mesh,
                                    size_t dataset, struct hslab_error *err)
{
    struct axis_table tables[MOST_TABLES];
    const size_t count = list_tables(tables, mesh);
    for (size_t i = 0; i < count; i++) {
        if (hslab_skeleton_write(skeleton, dataset + i, 0, tables[i].count, tables[i].values, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_declare_placement(struct hslab_skeleton *skeleton, const char *path,
                                          const struct hslab_field *field, size_t dimensions,
                                          struct hslab_error *err)
{
    if (field->lower_faces == 0)
        return HSLAB_OK;
    int32_t flags[3];
    for (size_t axis = 0; axis < 3; axis++)
        flags[axis] =
            field->lower_faces == HSLAB_NO_ONE_PLACE ? -1 : hslab_field_is_on_faces(field, axis);
    return hslab_skeleton_attribute(skeleton, path, HSLAB_PLACEMENT_ATTRIBUTE, HSLAB_I32,
                                    dimensions, flags, err);
}
