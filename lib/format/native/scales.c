/* HDF5's own library for scales is not linked, so their attributes are written here. */
#include "format/native/scales.h"

#include <stdio.h>

#include "array/dates.h"
#include "io/meaning/meaning_io.h"

/* An item of a scale's attribute REFERENCE_LIST: a dataset that it is attached to. */
struct attachment {
    hobj_ref_t dataset;
    int dimension;
};

/* Attach a string that ends in a NUL, as the attributes of scales have to. */
static bool attach_ended_text(hid_t object, const char *name, const char *text)
{
    HSLAB_H5 type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, strlen(text) + 1);
    return hslab_attach(object, name, type, 0, text);
}

static bool mark_as_scale(hid_t dataset, const struct hslab_axis *axis,
                          const struct attachment *attachments, size_t count)
{
    char note[80];
    snprintf(note, sizeof note, "This is a netCDF dimension but not a netCDF variable.%10zu",
             axis->count);
    if (!attach_ended_text(dataset, "CLASS", "DIMENSION_SCALE") ||
        !attach_ended_text(dataset, "NAME", axis->values ? axis->name : note))
        return false;
    if (count == 0)
        return true;
    HSLAB_H5 type = H5Tcreate(H5T_COMPOUND, sizeof *attachments);
    H5Tinsert(type, "dataset", offsetof(struct attachment, dataset), H5T_STD_REF_OBJ);
    H5Tinsert(type, "dimension", offsetof(struct attachment, dimension), H5T_NATIVE_INT);
    return hslab_attach(dataset, "REFERENCE_LIST", type, count, attachments);
}

/* Point *values at a string for each coordinate of an axis of text. */
static enum hslab_status list_texts(struct hslab_pool *pool, const void **values,
                                    const struct hslab_axis *axis, struct hslab_error *err)
{
    const char **texts;
    if (HSLAB_NEW(pool, texts, axis->count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < axis->count; i++) {
        texts[i] = hslab_coordinate_text(pool, axis, i, err);
        if (!texts[i])
            return HSLAB_FAILED;
    }
    *values = (const void *)texts;
    return HSLAB_OK;
}

/* Write an axis's coordinates, if it has any, as a dataset with one axis or none. */
static enum hslab_status write_coordinates(const struct hslab_output *out, const char *path,
                                           const struct hslab_axis *axis, int rank,
                                           struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_meaning meaning = axis->meaning;
    if (meaning.logical == HSLAB_HALF)
        meaning.logical = HSLAB_PLAIN; /* as they are in memory */
    const hsize_t length = axis->count;
    const bool is_text = axis->type.kind == HSLAB_STRING;
    const void *values = axis->values;
    if (is_text && list_texts(&local, &values, axis, err))
        return HSLAB_FAILED;
    HSLAB_H5 type = hslab_stored_type(axis->type, &meaning);
    if (is_text)
        H5Tset_size(type, H5T_VARIABLE); /* NetCDF's own sort of string */
    HSLAB_H5 space = H5Screate_simple(rank, &length, NULL);
    HSLAB_H5 creation = hslab_h5_creation_properties(H5P_DATASET_CREATE);
    HSLAB_H5 dataset = H5Dcreate2(hslab_skeleton_file(out->skeleton), path, type, space,
                                  H5P_DEFAULT, creation, H5P_DEFAULT);
    if (dataset < 0)
        return hslab_fail_h5(err, out->name, path);
    if (values && H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0)
        return hslab_fail_h5(err, out->name, path);
    return hslab_meaning_store(dataset, axis->type, &meaning, out->name, err);
}

/* The path for a scale. It gives way to a field of the same name. NULL on failure. */
static const char *free_path(struct hslab_pool *pool, hid_t file, const char *name,
                             struct hslab_error *err)
{
    const char *path = hslab_h5_member_path(pool, "/", name, err);
    while (path && H5Lexists(file, path, H5P_DEFAULT) > 0)
        path = hslab_format(pool, err, "%s_", path);
    return path;
}

static bool attach_scales(hid_t file, const char *path, hobj_ref_t *scales, size_t rank)
{
    hvl_t lists[HSLAB_MAX_RANK];
    for (size_t axis = 0; axis < rank; axis++)
        lists[axis] = (hvl_t){.len = 1, .p = &scales[axis]};
    HSLAB_H5 type = H5Tvlen_create(H5T_STD_REF_OBJ);
    HSLAB_H5 dataset = H5Oopen(file, path, H5P_DEFAULT);
    return hslab_attach(dataset, "DIMENSION_LIST", type, rank, lists);
}

enum hslab_status hslab_declare_scales(struct hslab_output *out, const struct hslab_axis *axes,
                                       size_t rank, struct hslab_names fields,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const hid_t file = hslab_skeleton_file(out->skeleton);
    if (file < 0 || rank == 0)
        return HSLAB_OK;

    const char **paths;
    struct attachment *attachments;
    if (HSLAB_NEW(&local, paths, fields.count, err) ||
        HSLAB_NEW(&local, attachments, fields.count, err))
        return HSLAB_FAILED;
    for (size_t f = 0; f < fields.count; f++) {
        paths[f] = hslab_h5_member_path(&local, "/", fields.items[f], err);
        if (!paths[f])
            return HSLAB_FAILED;
        if (H5Rcreate(&attachments[f].dataset, file, paths[f], H5R_OBJECT, H5I_INVALID_HID) < 0)
            return hslab_fail_h5(err, out->name, paths[f]);
    }

    hobj_ref_t scales[HSLAB_MAX_RANK];
    for (size_t axis = 0; axis < rank; axis++) {
        const char *path = free_path(&local, file, axes[axis].name, err);
        if (!path || write_coordinates(out, path, &axes[axis], 1, err))
            return HSLAB_FAILED;
        for (size_t f = 0; f < fields.count; f++)
            attachments[f].dimension = (int)axis;
        HSLAB_H5 scale = H5Oopen(file, path, H5P_DEFAULT);
        if (!mark_as_scale(scale, &axes[axis], attachments, fields.count) ||
            H5Rcreate(&scales[axis], file, path, H5R_OBJECT, H5I_INVALID_HID) < 0)
            return hslab_fail_h5(err, out->name, path);
    }
    for (size_t f = 0; f < fields.count; f++)
        if (!attach_scales(file, paths[f], scales, rank))
            return hslab_fail_h5(err, out->name, paths[f]);
    return HSLAB_OK;
}

enum hslab_status hslab_declare_scalar_coordinate(struct hslab_output *out,
                                                  const struct hslab_axis *axis,
                                                  struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (hslab_skeleton_file(out->skeleton) < 0)
        return HSLAB_OK;
    const char *path = hslab_h5_member_path(&local, "/", axis->name, err);
    if (!path)
        return HSLAB_FAILED;
    return write_coordinates(out, path, axis, 0, err);
}

static bool has_coordinates(const struct hslab_mesh *mesh)
{
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        if (mesh->axis[axis].centres)
            return true;
    return false;
}

/* Describe an axis of a mesh by its cells' centres, in the order in which they are written. */
static enum hslab_status list_centres(struct hslab_pool *pool, struct hslab_axis *result,
                                      const struct hslab_mesh *mesh, size_t axis,
                                      struct hslab_error *err)
{
    const struct hslab_mesh_axis *own = &mesh->axis[axis];
    const size_t count = (size_t)mesh->levels[0].cells[axis];
    *result = hslab_numbered_axis(hslab_mesh_axis_name(mesh, axis), count);
    const char letter = mesh->labels[axis]; /* that it had before a projection */
    if (!own->name && letter != '\0' && HSLAB_FORMAT(pool, result->name, err, "%c", letter))
        return HSLAB_FAILED;
    const bool only_counts = mesh->left[axis] == 0 && mesh->right[axis] == (double)count;
    if (only_counts && own->name && !own->centres && !own->faces && has_coordinates(mesh))
        return HSLAB_OK;

    double *centres;
    if (HSLAB_NEW(pool, centres, count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++)
        centres[own->falling ? count - 1 - i : i] = hslab_mesh_centre(mesh, 0, axis, (int64_t)i);
    result->type = HSLAB_F64;
    result->meaning = own->meaning;
    result->values = centres;
    return HSLAB_OK;
}

enum hslab_status hslab_declare_mesh_scales(struct hslab_output *out, const struct hslab_mesh *mesh,
                                            struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (hslab_skeleton_file(out->skeleton) < 0)
        return HSLAB_OK;
    if (!has_coordinates(mesh)) {
        if (!hslab_promises_netcdf(out->name))
            return HSLAB_OK;
        if (hslab_skeleton_text(out->skeleton, "/", HSLAB_SCALES_OF_DOMAIN, "true", err))
            return HSLAB_FAILED;
    }

    struct hslab_axis axes[3];
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        if (list_centres(&local, &axes[axis], mesh, axis, err))
            return HSLAB_FAILED;
    struct hslab_names fields = {0};
    for (size_t c = 0; c < mesh->chosen_count; c++)
        if (hslab_names_add(&local, &fields, mesh->fields[mesh->chosen[c]].name, err))
            return HSLAB_FAILED;
    return hslab_declare_scales(out, axes, mesh->dimensions, fields, err);
}
