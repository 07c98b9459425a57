#include "io/hdf5/attributes.h"

#if !H5_VERSION_GE(1, 12, 0)
#define H5Treclaim H5Dvlen_reclaim
#endif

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

/* The arguments of hslab_h5_copy_attributes(), for its callback. */
struct copy_request {
    hid_t to;
    bool unpacked;
    const char *where;
    struct hslab_error *err;
};

static enum hslab_status copy_attribute(hid_t to, hid_t from, const char *name, const char *where,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    HSLAB_H5 source = H5Aopen(from, name, H5P_DEFAULT);
    if (source < 0)
        return hslab_fail_h5(err, where, NULL);
    HSLAB_H5 stored = H5Aget_type(source);
    HSLAB_H5 type = H5Tcopy(stored); /* a named type would belong to the other file */
    HSLAB_H5 space = H5Aget_space(source);
    if (H5Tdetect_class(type, H5T_REFERENCE) > 0)
        return HSLAB_OK;

    void *values = hslab_alloc(&local, (size_t)count_values(source), H5Tget_size(type), err);
    if (!values)
        return HSLAB_FAILED;
    if (H5Aread(source, type, values) < 0)
        return hslab_fail_h5(err, where, NULL);

    enum hslab_status status = HSLAB_OK;
    HSLAB_H5 copy = H5Acreate2(to, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    if (copy < 0 || H5Awrite(copy, type, values) < 0)
        status = hslab_fail_h5(err, where, NULL);
    H5Treclaim(type, space, H5P_DEFAULT, values); /* frees any parts of variable length */
    return status;
}

static bool describes_packing(const char *name)
{
    static const char *const names[] = {"scale_factor", "add_offset", "missing_value",
                                        "valid_range",  "valid_min",  "valid_max"};
    return HSLAB_INDEX_OF(name, names, HSLAB_LENGTH(names)) < HSLAB_LENGTH(names);
}

static herr_t copy_if_wanted(hid_t from, const char *name, const H5A_info_t *info, void *context)
{
    (void)info;
    const struct copy_request *request = context;
    if (request->unpacked && describes_packing(name))
        return H5_ITER_CONT;
    if (strcmp(name, "hslab") == 0 || hslab_starts_with(name, "hslab_"))
        return H5_ITER_CONT;
    if (H5Aexists(request->to, name) > 0)
        return H5_ITER_CONT;
    if (copy_attribute(request->to, from, name, request->where, request->err))
        return H5_ITER_STOP;
    return H5_ITER_CONT;
}

enum hslab_status hslab_h5_copy_attributes(hid_t to, hid_t from, bool unpacked, const char *where,
                                           struct hslab_error *err)
{
    struct copy_request request = {.to = to, .unpacked = unpacked, .where = where, .err = err};
    const herr_t outcome =
        H5Aiterate2(from, H5_INDEX_NAME, H5_ITER_INC, NULL, copy_if_wanted, &request);
    if (outcome < 0)
        return hslab_fail_h5(err, where, NULL);
    return outcome == H5_ITER_STOP ? HSLAB_FAILED : HSLAB_OK;
}
