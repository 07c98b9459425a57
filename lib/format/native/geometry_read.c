#include "format/native/geometry_read.h"

#include <stdio.h>

#include "format/native/scales.h"
#include "io/meaning/meaning_io.h"
#include "mesh/space/system.h"

/* Read an attribute of the root. Returns whether it has a number for each of the mesh's axes. */
static bool read_per_axis(const struct hslab_mesh *mesh, hid_t id, const char *name, double *values)
{
    if (mesh->dimensions == 0)
        return false;
    return hslab_h5_numbers(id, "/", name, values, mesh->dimensions) == mesh->dimensions;
}

/* Load a table of an uneven axis, if the file has it. *count is its length, or HSLAB_ANY. */
static enum hslab_status read_table(struct hslab_pool *pool, const double **values, size_t *count,
                                    struct hslab_file *file, size_t axis, const char *name,
                                    struct hslab_error *err)
{
    hid_t id;
    const char *path;
    if (hslab_file_hdf5(file, &id, err) ||
        HSLAB_FORMAT(pool, path, err, HSLAB_AXIS_TABLE, axis, name))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, path) != H5I_DATASET)
        return HSLAB_OK;

    struct hslab_dataset *dataset;
    double *copy;
    if (hslab_dataset_expect(pool, &dataset, file, path, HSLAB_F64, 1, count, err))
        return HSLAB_FAILED;
    *count = dataset->shape[0];
    if (HSLAB_BULK(pool, copy, *count, err) || hslab_dataset_rows(dataset, 0, *count, copy, err))
        return HSLAB_FAILED;
    *values = copy;
    return HSLAB_OK;
}

static enum hslab_status read_centres(struct hslab_mesh *mesh, size_t a, struct hslab_file *file,
                                      hid_t id, struct hslab_error *err)
{
    struct hslab_mesh_axis *axis = &mesh->axis[a];
    size_t cells = (size_t)mesh->levels[0].cells[a];
    if (read_table(mesh->pool, &axis->centres, &cells, file, a, "centres", err))
        return HSLAB_FAILED;
    if (!axis->centres)
        return HSLAB_OK;

    char path[32];
    snprintf(path, sizeof path, HSLAB_AXIS_TABLE, a, "centres");
    return hslab_meaning_load(mesh->pool, &axis->meaning, id, path, file->name, err);
}

static enum hslab_status read_faces(struct hslab_mesh *mesh, size_t a, struct hslab_file *file,
                                    struct hslab_error *err)
{
    struct hslab_mesh_axis *axis = &mesh->axis[a];
    size_t count = HSLAB_ANY;
    if (read_table(mesh->pool, &axis->faces, &count, file, a, "faces", err))
        return HSLAB_FAILED;
    if (!axis->faces)
        return HSLAB_OK;

    axis->face_count = count;
    if (read_table(mesh->pool, &axis->places, &count, file, a, "places", err))
        return HSLAB_FAILED;
    if (count == 0 ||
        !hslab_axis_is_valid(axis, mesh->levels[0].cells[a], mesh->left[a], mesh->right[a]))
        return hslab_fail(err, "%s: the faces of its axis %zu are damaged", file->name, a);
    return HSLAB_OK;
}

static enum hslab_status read_axis(struct hslab_mesh *mesh, size_t a, struct hslab_file *file,
                                   hid_t id, struct hslab_error *err)
{
    char name[32];
    if (a >= mesh->dimensions) {
        double range[2];
        snprintf(name, sizeof name, HSLAB_AXIS_ATTRIBUTE, a, "range");
        if (hslab_h5_numbers(id, "/", name, range, 2) == 2) {
            mesh->left[a] = range[0];
            mesh->right[a] = range[1];
        }
        return HSLAB_OK;
    }

    snprintf(name, sizeof name, HSLAB_AXIS_ATTRIBUTE, a, "name");
    if (hslab_h5_text(mesh->pool, &mesh->axis[a].name, id, "/", name, file->name, err))
        return HSLAB_FAILED;
    snprintf(name, sizeof name, HSLAB_AXIS_ATTRIBUTE, a, "unit");
    if (hslab_h5_text(mesh->pool, &mesh->axis[a].meaning.unit, id, "/", name, file->name, err))
        return HSLAB_FAILED;
    snprintf(name, sizeof name, HSLAB_AXIS_ATTRIBUTE, a, "order");
    mesh->axis[a].falling = H5Aexists(id, name) > 0;
    return read_centres(mesh, a, file, id, err) || read_faces(mesh, a, file, err);
}

static enum hslab_status read_axes(struct hslab_mesh *mesh, struct hslab_file *file, hid_t id,
                                   struct hslab_error *err)
{
    const char *name;
    if (hslab_h5_text(mesh->pool, &name, id, "/", "hslab_geometry", file->name, err))
        return HSLAB_FAILED;
    enum hslab_geometry geometry = HSLAB_CARTESIAN;
    if (name && !hslab_geometry_from_name(name, &geometry))
        return hslab_fail(err, "%s: has the geometry '%s', which this hslab does not know",
                          file->name, name);
    hslab_mesh_set_geometry(mesh, geometry);

    for (size_t axis = 0; axis < 3; axis++) {
        if (read_axis(mesh, axis, file, id, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The box only trims a level that is saved, so one that lies far from the domain is ignored. */
static void read_selected_box(struct hslab_mesh *mesh, hid_t id)
{
    double low[3], high[3];
    if (!read_per_axis(mesh, id, HSLAB_SELECTED_LOW, low) ||
        !read_per_axis(mesh, id, HSLAB_SELECTED_HIGH, high))
        return;
    struct hslab_box box = {.high = {1, 1, 1}};
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const double reach = 16 * (double)mesh->levels[0].cells[axis];
        if (!(fabs(low[axis]) <= reach && fabs(high[axis]) <= reach))
            return;
        box.low[axis] = (int64_t)low[axis];
        box.high[axis] = (int64_t)high[axis];
    }
    mesh->selected_box = box;
}

/* The scales of an image in a NetCDF file have the letters from before the projection. */
static enum hslab_status name_axes_as_scales(struct hslab_mesh *mesh, struct hslab_error *err)
{
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const char letter = mesh->labels[axis];
        if (mesh->axis[axis].name || letter == '\0')
            continue;
        if (HSLAB_FORMAT(mesh->pool, mesh->axis[axis].name, err, "%c", letter))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_read_geometry(struct hslab_mesh *mesh, struct hslab_file *file,
                                           struct hslab_error *err)
{
    hid_t id;
    const char *labels;
    if (hslab_file_hdf5(file, &id, err) ||
        hslab_h5_text(mesh->pool, &labels, id, "/", "axes", file->name, err))
        return HSLAB_FAILED;

    double periodic[3];
    if (!read_per_axis(mesh, id, "domain_left", mesh->left) ||
        !read_per_axis(mesh, id, "domain_right", mesh->right) ||
        !read_per_axis(mesh, id, "periodic", periodic))
        return hslab_fail(err, "%s: the attributes of its domain are damaged", file->name);
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        mesh->periodic[axis] = periodic[axis] != 0;

    /* The units and the labels are optional. */
    hslab_h5_numbers(id, "/", "cgs_units", mesh->units, HSLAB_UNITS);
    if (labels && strlen(labels) == mesh->dimensions)
        memcpy(mesh->labels, labels, mesh->dimensions);
    read_selected_box(mesh, id);

    const bool has_scales = H5Aexists(id, HSLAB_SCALES_OF_DOMAIN) > 0;
    if (read_axes(mesh, file, id, err))
        return HSLAB_FAILED;
    return has_scales ? name_axes_as_scales(mesh, err) : HSLAB_OK;
}

static bool is_placement(const struct hslab_attribute *attribute)
{
    return strcmp(attribute->name, HSLAB_PLACEMENT_ATTRIBUTE) == 0;
}

/* A field's lower_faces, from its attribute. A step leaves its values between centre and face. */
static unsigned placement_of_part(const double *flags, const struct hslab_cut *cuts, size_t rank)
{
    unsigned lower_faces = 0;
    size_t kept = 0;
    for (size_t axis = 0; axis < rank; axis++) {
        if (cuts && cuts[axis].dropped)
            continue;
        if (flags[axis] < 0 || (flags[axis] > 0 && cuts && cuts[axis].step != 1))
            return HSLAB_NO_ONE_PLACE;
        if (flags[axis] > 0)
            lower_faces |= 1U << kept;
        kept++;
    }
    return lower_faces;
}

enum hslab_status hslab_mesh_read_placements(struct hslab_mesh *mesh, const struct hslab_cut *cuts,
                                             size_t rank, struct hslab_error *err)
{
    for (size_t f = 0; f < mesh->field_count; f++) {
        struct hslab_field *field = &mesh->fields[f];
        struct hslab_attributes *attributes = &field->meaning.attributes;
        double flags[3];
        const size_t count =
            hslab_attributes_numbers(*attributes, HSLAB_PLACEMENT_ATTRIBUTE, flags, 3);
        if (count == 0)
            continue;
        if (count != rank)
            return hslab_fail(err,
                              "%s: the attribute " HSLAB_PLACEMENT_ATTRIBUTE " of '%s' is damaged",
                              mesh->name, field->name);
        field->lower_faces = placement_of_part(flags, cuts, rank);
        if (hslab_attributes_remove(mesh->pool, attributes, is_placement, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
