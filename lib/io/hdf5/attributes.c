#include "io/hdf5/attributes.h"

static hssize_t count_values(hid_t attribute)
{
    HSLAB_H5 space = H5Aget_space(attribute);
    return H5Sget_simple_extent_npoints(space);
}

size_t hslab_h5_numbers(hid_t location, const char *object, const char *name, double *values,
                        size_t capacity)
{
    HSLAB_H5 attribute = H5Aopen_by_name(location, object, name, H5P_DEFAULT, H5P_DEFAULT);
    if (attribute < 0)
        return 0;
    const hssize_t count = count_values(attribute);
    if (count <= 0 || (size_t)count > capacity)
        return 0;
    if (H5Aread(attribute, H5T_NATIVE_DOUBLE, values) < 0)
        return 0;
    return (size_t)count;
}

enum hslab_status hslab_h5_text(struct hslab_pool *pool, const char **text, hid_t location,
                                const char *object, const char *name, const char *where,
                                struct hslab_error *err)
{
    *text = NULL;
    if (H5Aexists_by_name(location, object, name, H5P_DEFAULT) == 0)
        return HSLAB_OK;
    HSLAB_H5 attribute = H5Aopen_by_name(location, object, name, H5P_DEFAULT, H5P_DEFAULT);
    if (attribute < 0)
        return hslab_fail_h5(err, where, object);
    HSLAB_H5 type = H5Aget_type(attribute);
    if (H5Tget_class(type) != H5T_STRING || count_values(attribute) != 1)
        return HSLAB_OK;

    char *value = NULL;
    if (H5Tis_variable_str(type) > 0) {
        /* HDF5 allocates a string of variable length itself. */
        if (H5Aread(attribute, type, &value) < 0)
            return hslab_fail_h5(err, where, object);
        *text = hslab_format(pool, err, "%s", value ? value : "");
        H5free_memory(value);
        return HSLAB_CHECK_POINTER(*text);
    }

    if (HSLAB_NEW(pool, value, hslab_saturating_sum(H5Tget_size(type), 1), err))
        return HSLAB_FAILED;
    *text = value;
    if (H5Aread(attribute, type, value) < 0)
        return hslab_fail_h5(err, where, object);
    return HSLAB_OK;
}

static herr_t stop_at_first(hid_t object, const char *name, const H5A_info_t *info, void *context)
{
    (void)object;
    (void)name;
    (void)info;
    (void)context;
    return H5_ITER_STOP;
}

bool hslab_h5_has_attributes(hid_t location, const char *object)
{
    const herr_t outcome = H5Aiterate_by_name(location, object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL,
                                              stop_at_first, NULL, H5P_DEFAULT);
    return outcome == H5_ITER_STOP;
}
