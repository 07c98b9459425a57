#include "format/native/geometry_read.h"

/* Read an attribute of the root. Returns whether it has a number for each of the mesh's axes. */
static bool read_per_axis(const struct hslab_mesh *mesh, hid_t id, const char *name, double *values)
{
    if (mesh->dimensions == 0)
        return false;
    return hslab_h5_numbers(id, "/", name, values, mesh->dimensions) == mesh->dimensions;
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
    return HSLAB_OK;
}
