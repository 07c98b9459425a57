#include "format/netcdf/hdf5.h"

#include <limits.h>

#include "format/native/facts_io.h"
#include "format/native/scales.h"
#include "table/hdf5/groups.h"

/* NetCDF puts this before the name of a variable that a dimension has taken. */
#define RENAMED_PREFIX "_nc4_non_coord_"
#define MOST_MEMBERS_TRIED 4

struct lister {
    struct hslab_pool *pool;
    struct hslab_variables *variables;
    struct hslab_file *file;
    bool is_netcdf;
    bool heeds_scales;

    /* The scales that have been met, and their dimensions. */
    struct scale {
        hobj_ref_t reference;
        size_t dimension;
        bool is_unlimited;
    } * scales;
    size_t scale_count;
};

bool hslab_is_scale(hid_t file, const char *path)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_error ignored;
    const char *class;
    if (hslab_h5_text(&local, &class, file, path, "CLASS", path, &ignored))
        return false;
    return class && strcmp(class, "DIMENSION_SCALE") == 0;
}

static bool has_attribute(hid_t file, const char *path, const char *name)
{
    return H5Aexists_by_name(file, path, name, H5P_DEFAULT) > 0;
}

bool hslab_is_netcdf4(hid_t file)
{
    if (H5Aexists(file, "_NCProperties") > 0 || H5Aexists(file, "_nc3_strict") > 0)
        return true;

    /* Before version 4.4 it left no mark on the root. But it records the order of attributes. */
    HSLAB_H5 root = H5Gopen2(file, "/", H5P_DEFAULT);
    HSLAB_H5 creation = H5Gget_create_plist(root);
    unsigned order = 0;
    if (H5Pget_attr_creation_order(creation, &order) < 0 || order == 0)
        return false;
    for (hsize_t i = 0; i < MOST_MEMBERS_TRIED; i++) {
        char name[NAME_MAX + 2];
        if (H5Lget_name_by_idx(root, ".", H5_INDEX_NAME, H5_ITER_INC, i, name, sizeof name,
                               H5P_DEFAULT) < 0)
            return false;
        if (has_attribute(file, name, "DIMENSION_LIST") || hslab_is_scale(file, name))
            return true;
    }
    return false;
}

/* For H5Literate(): stop at a dataset that has several axes. */
static herr_t stop_at_array(hid_t group, const char *name, const H5L_info_t *link, void *unused)
{
    (void)unused;
    if (link->type != H5L_TYPE_HARD || hslab_h5_object_type(group, name) != H5I_DATASET)
        return H5_ITER_CONT;
    HSLAB_H5 dataset = H5Dopen2(group, name, H5P_DEFAULT);
    HSLAB_H5 space = H5Dget_space(dataset);
    return H5Sget_simple_extent_ndims(space) > 1 ? H5_ITER_STOP : H5_ITER_CONT;
}

bool hslab_group_has_arrays(hid_t file, const char *path)
{
    HSLAB_H5 group = H5Gopen2(file, path, H5P_DEFAULT);
    return H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, stop_at_array, NULL) > 0;
}

/* Get a reference to the first scale of each axis of a dataset, or 0 where it has none. */
static void read_dimension_list(hid_t file, const struct hslab_dataset *dataset, hobj_ref_t *scales)
{
    if (!has_attribute(file, dataset->path, "DIMENSION_LIST"))
        return;
    HSLAB_H5 attribute =
        H5Aopen_by_name(file, dataset->path, "DIMENSION_LIST", H5P_DEFAULT, H5P_DEFAULT);
    HSLAB_H5 space = H5Aget_space(attribute);
    HSLAB_H5 type = H5Tvlen_create(H5T_STD_REF_OBJ);
    hvl_t lists[HSLAB_MAX_RANK];
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    if (count < 1 || count > (hssize_t)dataset->rank || H5Aread(attribute, type, lists) < 0)
        return;
    for (size_t axis = 0; axis < (size_t)count; axis++)
        if (lists[axis].len > 0)
            memcpy(&scales[axis], lists[axis].p, sizeof *scales);
    H5Treclaim(type, space, H5P_DEFAULT, lists);
}

static enum hslab_convention convention_of(const struct lister *lister, hid_t file,
                                           const struct hslab_dataset *dataset)
{
    if (!lister->is_netcdf)
        return HSLAB_GENERAL_HDF5;
    if (dataset->type.size > 1)
        return HSLAB_NETCDF;
    HSLAB_H5 id = H5Dopen2(file, dataset->path, H5P_DEFAULT);
    HSLAB_H5 creation = H5Dget_create_plist(id);
    H5D_fill_value_t fill = H5D_FILL_VALUE_UNDEFINED;
    H5Pfill_value_defined(creation, &fill);
    return fill == H5D_FILL_VALUE_USER_DEFINED ? HSLAB_NETCDF : HSLAB_NETCDF_NO_FILL;
}

static enum hslab_status add_dataset(struct lister *lister, const struct hslab_dataset *dataset,
                                     const size_t *dimensions, struct hslab_error *err)
{
    const char *note = hslab_attributes_text(dataset->meaning.attributes, "NAME");
    if (note && hslab_starts_with(note, "This is a netCDF dimension"))
        return HSLAB_OK; /* a placeholder, with no values */

    const char *name = hslab_h5_unescape(lister->pool, hslab_base_name(dataset->path), err);
    if (!name)
        return HSLAB_FAILED;
    if (hslab_starts_with(name, RENAMED_PREFIX))
        name += strlen(RENAMED_PREFIX);
    struct hslab_variable *variable;
    hid_t id;
    if (hslab_add_variable(lister->pool, lister->variables, name, dataset, &variable, err) ||
        hslab_file_hdf5(lister->file, &id, err))
        return HSLAB_FAILED;
    memcpy(variable->dimensions, dimensions, sizeof variable->dimensions);
    variable->convention = convention_of(lister, id, dataset);
    return HSLAB_OK;
}

/* Add the dimension that a scale stands for, and the scale as a variable if it has one axis. */
static enum hslab_status add_scale(struct lister *lister, const char *path, hobj_ref_t reference,
                                   struct hslab_error *err)
{
    struct hslab_dataset *dataset;
    hid_t id;
    if (hslab_dataset_open_meaningful(lister->pool, &dataset, lister->file, path, err) ||
        hslab_file_hdf5(lister->file, &id, err) ||
        HSLAB_GROW(lister->pool, lister->scales, lister->scale_count, err))
        return HSLAB_FAILED;
    struct scale *scale = &lister->scales[lister->scale_count++];
    scale->reference = reference;
    scale->is_unlimited = lister->is_netcdf && dataset->chunk[0] > 0;

    const char *name = hslab_h5_unescape(lister->pool, hslab_base_name(path), err);
    if (!name || hslab_add_dimension(lister->pool, lister->variables, name, dataset->shape[0],
                                     &scale->dimension, err))
        return HSLAB_FAILED;
    lister->variables->has_names = true;
    if (dataset->rank != 1 || dataset->unreadable)
        return HSLAB_OK;
    const size_t dimensions[HSLAB_MAX_RANK] = {scale->dimension};
    return add_dataset(lister, dataset, dimensions, err);
}

static const struct scale *known_scale(const struct lister *lister, hobj_ref_t reference)
{
    for (size_t i = 0; i < lister->scale_count; i++)
        if (lister->scales[i].reference == reference)
            return &lister->scales[i];
    return NULL;
}

/* Give the scale that a reference leads to, after adding it if it is new, or NULL if it is none. */
static enum hslab_status follow(struct lister *lister, hobj_ref_t reference,
                                const struct scale **scale, struct hslab_error *err)
{
    *scale = known_scale(lister, reference);
    if (*scale || reference == 0)
        return HSLAB_OK;
    hid_t id;
    char name[PATH_MAX];
    if (hslab_file_hdf5(lister->file, &id, err))
        return HSLAB_FAILED;
    if (H5Rget_name(id, H5R_OBJECT, &reference, name, sizeof name) <= 0 ||
        !hslab_is_scale(id, name))
        return HSLAB_OK; /* a tool that copied the dataset has left its references behind */

    const char *path;
    if (HSLAB_FORMAT(lister->pool, path, err, "%s", name) ||
        add_scale(lister, path, reference, err))
        return HSLAB_FAILED;
    *scale = known_scale(lister, reference);
    return HSLAB_OK;
}

/* Find the dimension of an axis. An unlimited one is as long as its longest variable. */
static enum hslab_status find_dimension(struct lister *lister, const struct hslab_dataset *dataset,
                                        size_t axis, hobj_ref_t reference, size_t *place,
                                        struct hslab_error *err)
{
    const size_t length = dataset->shape[axis];
    const struct scale *scale;
    if (follow(lister, reference, &scale, err))
        return HSLAB_FAILED;
    if (scale) {
        struct hslab_axis *dimension = &lister->variables->dimensions[scale->dimension];
        *place = scale->dimension;
        if (scale->is_unlimited)
            dimension->count = hslab_max(dimension->count, length);
        if (scale->is_unlimited || dimension->count == length)
            return HSLAB_OK;
    }
    return hslab_unnamed_dimension(lister->pool, lister->variables, axis, length, place, err);
}

static enum hslab_status add_object(struct lister *lister, const char *path,
                                    struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(lister->file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, path) == H5I_GROUP)
        return HSLAB_OK;
    hobj_ref_t own;
    if (lister->heeds_scales && hslab_is_scale(id, path) &&
        H5Rcreate(&own, id, path, H5R_OBJECT, H5I_INVALID_HID) >= 0)
        return known_scale(lister, own) ? HSLAB_OK : add_scale(lister, path, own, err);

    struct hslab_dataset *dataset;
    if (hslab_dataset_open_meaningful(lister->pool, &dataset, lister->file, path, err) ||
        hslab_file_hdf5(lister->file, &id, err))
        return HSLAB_FAILED;
    if (dataset->unreadable)
        return HSLAB_OK;

    /* References hold only in their own file, which a link may have left. */
    hobj_ref_t scales[HSLAB_MAX_RANK] = {0};
    H5L_info_t link;
    if (lister->heeds_scales && H5Lget_info(id, path, &link, H5P_DEFAULT) >= 0 &&
        link.type != H5L_TYPE_EXTERNAL)
        read_dimension_list(id, dataset, scales);
    size_t dimensions[HSLAB_MAX_RANK] = {0};
    for (size_t axis = 0; axis < dataset->rank; axis++)
        if (find_dimension(lister, dataset, axis, scales[axis], &dimensions[axis], err))
            return HSLAB_FAILED;
    return add_dataset(lister, dataset, dimensions, err);
}

static enum hslab_status add_group(struct lister *lister, hid_t id, const char *group,
                                   struct hslab_error *err)
{
    struct hslab_names members;
    if (hslab_h5_members(lister->pool, &members, id, group, lister->file->name, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < members.count; i++) {
        const char *path = hslab_h5_join(lister->pool, group, members.items[i], err);
        if (!path || add_object(lister, path, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* hslab records which axes of its own arrays wrap. */
static void read_periodic(struct hslab_variables *variables, hid_t id)
{
    double periodic[HSLAB_MAX_RANK];
    const size_t count = hslab_h5_numbers(id, "/", "periodic", periodic, HSLAB_MAX_RANK);
    for (size_t v = 0; v < variables->count; v++) {
        const struct hslab_variable *variable = &variables->items[v];
        if (variable->rank != count || hslab_is_coordinate_variable(variables, variable))
            continue;
        for (size_t axis = 0; axis < count; axis++)
            variables->dimensions[variable->dimensions[axis]].periodic = periodic[axis] != 0;
    }
}

enum hslab_status hslab_hdf5_describe(struct hslab_pool *pool, struct hslab_variables *variables,
                                      struct hslab_error *err)
{
    const struct hslab_source *source = variables->source;
    hid_t id;
    if (hslab_file_hdf5(source->file, &id, err))
        return HSLAB_FAILED;
    const bool is_own = H5Aexists(id, "hslab") > 0;
    const bool is_of_mesh = H5Aexists(id, "domain_left") > 0;
    struct lister lister = {
        .pool = pool,
        .variables = variables,
        .file = source->file,
        .is_netcdf = hslab_is_netcdf4(id),
        .heeds_scales = H5Aexists(id, HSLAB_SCALES_OF_DOMAIN) <= 0,
    };
    const char *path = source->path ? source->path : "/";
    variables->is_one = hslab_h5_object_type(id, path) != H5I_GROUP;
    if (variables->is_one ? add_object(&lister, path, err) : add_group(&lister, id, path, err))
        return HSLAB_FAILED;

    /* A file of scalars has no dimensions to name. */
    if (variables->dimension_count == 0 && (lister.is_netcdf || (is_own && !is_of_mesh)))
        variables->has_names = variables->count > 0;
    if (is_own) {
        if (hslab_file_hdf5(source->file, &id, err))
            return HSLAB_FAILED;
        read_periodic(variables, id);
    }
    if (!variables->is_one) {
        const struct hslab_origin group = {.file = source->file, .path = path};
        return hslab_read_facts(pool, &variables->facts, group, err);
    }
    return hslab_read_group_facts(pool, &variables->facts, source->file, source->path, err);
}
