/* Opening an input file with the HDF5 library. */
#include "io/file.h"

#include "io/hdf5/access.h"

enum hslab_status hslab_file_hdf5(struct hslab_file *file, hid_t *id, struct hslab_error *err)
{
    if (file->id < 0) {
        if (hslab_h5_open_input(file, &file->id, err))
            return HSLAB_FAILED;
        hslab_handle_hold(&file->id, file);
    }
    *id = file->id;
    return HSLAB_OK;
}

enum hslab_status hslab_fail_no_object(struct hslab_file *file, const char *path,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *parent = hslab_sibling_path(&local, path, ".", err);
    if (!parent)
        return HSLAB_FAILED;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, parent) != H5I_GROUP)
        return hslab_fail(err, "%s: no object '%s'", file->name, path);

    struct hslab_names members;
    if (hslab_h5_members(&local, &members, id, parent, file->name, err))
        return HSLAB_FAILED;
    const char *name = hslab_base_name(path);
    if (HSLAB_INDEX_OF(name, members.items, members.count) < members.count) {
        /* The link exists, but is broken. Trying to follow it gives HDF5's reason. */
        HSLAB_H5 object = H5Oopen(id, path, H5P_DEFAULT);
        return hslab_fail_h5(err, file->name, path);
    }
    return hslab_fail_unknown(err, file->name, "object", name, members.items, members.count);
}
