#include "io/hdf5/h5.h"

hid_t hslab_h5_type(struct hslab_type type)
{
    if (type.kind == HSLAB_FLOAT)
        return H5Tcopy(type.size == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE);
    if (type.kind == HSLAB_STRING) {
        const hid_t string = H5Tcopy(H5T_C_S1);
        H5Tset_size(string, type.size);
        H5Tset_strpad(string, H5T_STR_NULLPAD);
        H5Tset_cset(string, H5T_CSET_UTF8);
        return string;
    }

    const hid_t integers[][4] = {
        [HSLAB_INT] = {H5T_NATIVE_INT8, H5T_NATIVE_INT16, H5T_NATIVE_INT32, H5T_NATIVE_INT64},
        [HSLAB_UINT] = {H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_UINT32, H5T_NATIVE_UINT64},
    };
    const int log2_size = __builtin_ctzl(type.size);
    return H5Tcopy(integers[type.kind][log2_size]);
}

hid_t hslab_h5_variable_text_type(void)
{
    const hid_t text = H5Tcopy(H5T_C_S1);
    H5Tset_size(text, H5T_VARIABLE);
    H5Tset_cset(text, H5T_CSET_UTF8);
    return text;
}

H5I_type_t hslab_h5_object_type(hid_t location, const char *path)
{
    HSLAB_H5 object = H5Oopen(location, path, H5P_DEFAULT);
    return object < 0 ? H5I_BADID : H5Iget_type(object);
}

hid_t hslab_h5_written_space(hid_t dataset, hid_t creation)
{
    size_t mapping_count = 0;
    if (creation >= 0 && H5Pget_layout(creation) == H5D_VIRTUAL)
        H5Pget_virtual_count(creation, &mapping_count);
    return mapping_count > 0 ? H5Pget_virtual_vspace(creation, 0) : H5Dget_space(dataset);
}

/* The arguments of hslab_h5_members(), for its callback. */
struct listing {
    struct hslab_pool *pool;
    struct hslab_names *names;
    struct hslab_error *err;
};

static herr_t list_member(hid_t group, const char *name, const H5L_info_t *info, void *context)
{
    (void)group;
    (void)info;
    const struct listing *listing = context;
    if (hslab_names_add(listing->pool, listing->names, name, listing->err))
        return H5_ITER_STOP;
    return H5_ITER_CONT;
}

enum hslab_status hslab_h5_members(struct hslab_pool *pool, struct hslab_names *names, hid_t file,
                                   const char *group, const char *where, struct hslab_error *err)
{
    *names = (struct hslab_names){0};
    HSLAB_H5 id = H5Gopen2(file, group, H5P_DEFAULT);
    if (id < 0)
        return hslab_fail_h5(err, where, group);

    unsigned order_flags = 0;
    HSLAB_H5 properties = H5Gget_create_plist(id);
    H5Pget_link_creation_order(properties, &order_flags);
    const H5_index_t order = order_flags ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME;

    struct listing listing = {.pool = pool, .names = names, .err = err};
    const herr_t outcome = H5Literate(id, order, H5_ITER_INC, NULL, list_member, &listing);
    if (outcome < 0)
        return hslab_fail_h5(err, where, group);
    return outcome == H5_ITER_STOP ? HSLAB_FAILED : HSLAB_OK;
}

hid_t hslab_h5_creation_properties(hid_t kind)
{
    const hid_t properties = H5Pcreate(kind);
    H5Pset_obj_track_times(properties, false);
    return properties;
}

hid_t hslab_h5_select_rows(hid_t space, size_t first, size_t n)
{
    const hsize_t start[H5S_MAX_RANK] = {first};
    hsize_t count[H5S_MAX_RANK];
    const int rank = H5Sget_simple_extent_dims(space, count, NULL);
    if (rank <= 0)
        return rank == 0 ? H5Screate(H5S_SCALAR) : H5I_INVALID_HID;
    count[0] = n;
    if (H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL) < 0)
        return H5I_INVALID_HID;
    return H5Screate_simple(rank, count, NULL);
}

bool hslab_h5_transfer(hid_t dataset, hid_t type, size_t first, size_t n, void *data, bool writes)
{
    HSLAB_H5 space = H5Dget_space(dataset);
    HSLAB_H5 memory = hslab_h5_select_rows(space, first, n);
    if (memory < 0)
        return false;
    if (writes)
        return H5Dwrite(dataset, type, memory, space, H5P_DEFAULT, data) >= 0;
    return H5Dread(dataset, type, memory, space, H5P_DEFAULT, data) >= 0;
}
