/* An object reference has the size of a pointer to text, so each can take the other's place. */
#include "io/meaning/attribute_references.h"

#include "io/hdf5/reference.h"
#include "io/hdf5/variable.h"

#define PATHS_SUFFIX "@paths"

_Static_assert(sizeof(hobj_ref_t) == sizeof(char *), "references are replaced in place");

/* A copy of a type with another in place of each of its leaves of one class. The caller closes it.
 */
static hid_t replace_leaves(hid_t type, H5T_class_t replaced, hid_t replacement)
{
    const H5T_class_t class = H5Tget_class(type);
    if (class == H5T_COMPOUND) {
        const hid_t record = H5Tcreate(H5T_COMPOUND, H5Tget_size(type));
        for (unsigned m = 0; (int)m < H5Tget_nmembers(type); m++) {
            HSLAB_H5 old_member = H5Tget_member_type(type, m);
            HSLAB_H5 member = replace_leaves(old_member, replaced, replacement);
            char *name = H5Tget_member_name(type, m);
            H5Tinsert(record, name, H5Tget_member_offset(type, m), member);
            H5free_memory(name);
        }
        return record;
    }
    if (class != H5T_VLEN && class != H5T_ARRAY) {
        const bool fits = H5Tget_size(type) == H5Tget_size(replacement);
        const bool is_fixed_text = class == H5T_STRING && H5Tis_variable_str(type) <= 0;
        return H5Tcopy(class == replaced && fits && !is_fixed_text ? replacement : type);
    }

    HSLAB_H5 old_item = H5Tget_super(type);
    HSLAB_H5 item = replace_leaves(old_item, replaced, replacement);
    if (class == H5T_VLEN)
        return H5Tvlen_create(item);
    hsize_t shape[H5S_MAX_RANK];
    const int rank = H5Tget_array_dims2(type, shape);
    return H5Tarray_create2(item, (unsigned)rank, shape);
}

struct loading {
    struct hslab_pool *pool;
    struct hslab_attributes *list;
    const char *where;
    struct hslab_error *err;

    /* For the current attribute. */
    hid_t object;
    struct hslab_pool *paths;
};

static bool turn_into_paths(void *context, hid_t type, char *values, size_t count)
{
    const struct loading *loading = context;
    if (H5Tget_class(type) != H5T_REFERENCE)
        return true;
    for (size_t i = 0; i < count; i++) {
        char *value = values + i * sizeof(hobj_ref_t);
        const char *path = hslab_object_reference_text(loading->paths, loading->object, value,
                                                       loading->where, loading->err);
        if (!path)
            return false;
        memcpy(value, (const void *)&path, sizeof path);
    }
    return true;
}

static enum hslab_status load_regions(const struct loading *loading, hid_t attribute,
                                      const char *name, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    HSLAB_H5 space = H5Aget_space(attribute);
    const size_t count = (size_t)H5Sget_simple_extent_npoints(space);
    hdset_reg_ref_t *references;
    const char **texts;
    const char *new_name;
    if (HSLAB_NEW(&local, references, count, err) || HSLAB_NEW(&local, texts, count, err) ||
        HSLAB_FORMAT(&local, new_name, err, "%s" HSLAB_REGIONS_SUFFIX, name))
        return HSLAB_FAILED;
    if (H5Aread(attribute, H5T_STD_REF_DSETREG, references) < 0)
        return hslab_fail_h5(err, loading->where, NULL);
    for (size_t i = 0; i < count; i++) {
        texts[i] =
            hslab_reference_text(&local, loading->object, &references[i], loading->where, err);
        if (!texts[i])
            return HSLAB_FAILED;
    }
    HSLAB_H5 type = hslab_h5_variable_text_type();
    return hslab_attributes_put(loading->pool, loading->list, new_name, type, space,
                                (const void *)texts, err);
}

static enum hslab_status load_as_paths(struct loading *loading, const char *name,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    HSLAB_H5 attribute = H5Aopen(loading->object, name, H5P_DEFAULT);
    HSLAB_H5 type = H5Aget_type(attribute);
    if (H5Tdetect_class(type, H5T_REFERENCE) <= 0)
        return HSLAB_OK;
    if (H5Tequal(type, H5T_STD_REF_DSETREG) > 0)
        return load_regions(loading, attribute, name, err);
    HSLAB_H5 text = hslab_h5_variable_text_type();
    HSLAB_H5 with_paths = replace_leaves(type, H5T_REFERENCE, text);
    if (H5Tdetect_class(with_paths, H5T_REFERENCE) > 0) {
        char path[HSLAB_LONGEST_OBJECT_PATH] = "";
        H5Iget_name(loading->object, path, sizeof path);
        return hslab_fail(
            err, "%s:%s: its attribute '%s' has regions inside other values, and cannot be kept",
            loading->where, path, name);
    }

    HSLAB_H5 space = H5Aget_space(attribute);
    const size_t count = (size_t)H5Sget_simple_extent_npoints(space);
    const char *new_name;
    void *values = hslab_alloc(&local, count, H5Tget_size(type), err);
    if (!values || HSLAB_FORMAT(&local, new_name, err, "%s" PATHS_SUFFIX, name))
        return HSLAB_FAILED;
    if (H5Aread(attribute, type, values) < 0)
        return hslab_fail_h5(err, loading->where, NULL);

    loading->paths = &local;
    enum hslab_status status = HSLAB_FAILED;
    if (hslab_h5_visit_leaves(type, values, count, turn_into_paths, loading))
        status = hslab_attributes_put(loading->pool, loading->list, new_name, with_paths, space,
                                      values, err);
    loading->paths = NULL;
    H5Treclaim(type, space, H5P_DEFAULT, values); /* frees the sequences, and ignores the paths */
    return status;
}

static herr_t on_attribute(hid_t object, const char *name, const H5A_info_t *info, void *context)
{
    (void)info;
    struct loading *loading = context;
    loading->object = object;
    return load_as_paths(loading, name, loading->err) ? H5_ITER_STOP : H5_ITER_CONT;
}

enum hslab_status hslab_attributes_load_references(struct hslab_pool *pool,
                                                   struct hslab_attributes *list, hid_t object,
                                                   const char *where, struct hslab_error *err)
{
    struct loading loading = {.pool = pool, .list = list, .where = where, .err = err};
    const herr_t outcome =
        H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, on_attribute, &loading);
    if (outcome < 0)
        return hslab_fail_h5(err, where, NULL);
    return outcome == H5_ITER_STOP ? HSLAB_FAILED : HSLAB_OK;
}

/* context is the file. */
static bool turn_into_references(void *context, hid_t type, char *values, size_t count)
{
    if (H5Tis_variable_str(type) <= 0)
        return true;
    for (size_t i = 0; i < count; i++) {
        const char *path;
        char *value = values + i * sizeof path;
        memcpy((void *)&path, value, sizeof path);
        if (!hslab_object_reference_create(*(const hid_t *)context, path, value))
            return false;
    }
    return true;
}

static enum hslab_status restore_attribute(hid_t file, const char *path,
                                           const struct hslab_attribute *attribute,
                                           const char *where, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    HSLAB_H5 with_paths = hslab_attribute_type(attribute);
    HSLAB_H5 space = hslab_attribute_space(attribute);
    const int length = (int)(strlen(attribute->name) - strlen(PATHS_SUFFIX));
    const char *name;
    void *values;
    size_t count;
    if (HSLAB_FORMAT(&local, name, err, "%.*s", length, attribute->name) ||
        hslab_attribute_values(&local, attribute, &values, &count, err))
        return HSLAB_FAILED;
    if (!hslab_h5_visit_leaves(with_paths, values, count, turn_into_references, &file))
        return HSLAB_OK;

    HSLAB_H5 object = H5Oopen(file, path, H5P_DEFAULT);
    HSLAB_H5 type = replace_leaves(with_paths, H5T_STRING, H5T_STD_REF_OBJ);
    if (H5Adelete(object, attribute->name) < 0)
        return hslab_fail_h5(err, where, path);
    HSLAB_H5 restored = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    if (restored < 0 || H5Awrite(restored, type, values) < 0)
        return hslab_fail_h5(err, where, path);
    return HSLAB_OK;
}

enum hslab_status hslab_attributes_restore_references(hid_t file, const char *path,
                                                      struct hslab_attributes list,
                                                      const char *where, struct hslab_error *err)
{
    struct hslab_attribute attribute = {0};
    while (hslab_attributes_next(list, &attribute)) {
        if (!hslab_ends_with(attribute.name, PATHS_SUFFIX))
            continue;
        if (restore_attribute(file, path, &attribute, where, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
