#include "io/stored/open.h"

#include <limits.h>

#include "io/stored/chunks.h"
#include "io/stored/virtual.h"

static bool has_variable_parts(hid_t type)
{
    const H5T_class_t class = H5Tget_class(type);
    if (class == H5T_STRING)
        return H5Tis_variable_str(type) > 0;
    if (class == H5T_ARRAY) {
        HSLAB_H5 item = H5Tget_super(type);
        return has_variable_parts(item);
    }
    if (class == H5T_REFERENCE) /* the kind that came with HDF5 1.12 has */
        return H5Tequal(type, H5T_STD_REF_OBJ) <= 0 && H5Tequal(type, H5T_STD_REF_DSETREG) <= 0;
    const int member_count = class == H5T_COMPOUND ? H5Tget_nmembers(type) : 0;
    for (unsigned m = 0; (int)m < member_count; m++) {
        HSLAB_H5 member = H5Tget_member_type(type, m);
        if (has_variable_parts(member))
            return true;
    }
    return class == H5T_VLEN;
}

static enum hslab_status describe_elements(struct hslab_stored *stored, hid_t creation,
                                           struct hslab_error *err)
{
    HSLAB_H5 type = H5Dget_type(stored->id);
    HSLAB_H5 space = hslab_h5_written_space(stored->id, creation);
    hsize_t shape[H5S_MAX_RANK] = {1};
    const int rank = H5Sget_simple_extent_dims(space, shape, NULL);
    if (rank < 0 || type < 0)
        return hslab_fail_h5(err, stored->file->name, stored->path);

    stored->usable = rank <= HSLAB_MAX_RANK && H5Sget_simple_extent_type(space) != H5S_NULL;
    stored->scalar = rank == 0;
    stored->rank = stored->scalar ? 1 : hslab_min((size_t)rank, HSLAB_MAX_RANK);
    for (size_t axis = 0; axis < stored->rank; axis++)
        stored->shape[axis] = shape[axis];
    stored->element_size = H5Tget_size(type);
    stored->variable = has_variable_parts(type);
    return HSLAB_OK;
}

/* Give the mapped file that the dataset is in, which is another if an external link led there. */
static enum hslab_status find_home(struct hslab_pool *pool, struct hslab_file **home,
                                   const struct hslab_stored *stored, struct hslab_error *err)
{
    char name[PATH_MAX];
    if (H5Fget_name(stored->id, name, sizeof name) < 0)
        return hslab_fail_h5(err, stored->file->name, stored->path);
    if (strcmp(name, stored->file->name) != 0)
        return hslab_file_open(pool, home, name, err);
    *home = stored->file;
    return hslab_file_map(*home, err);
}

/* For a contiguous dataset whose elements start at an offset in their file. */
static enum hslab_status use_mapping(struct hslab_stored *stored, const struct hslab_file *home,
                                     size_t offset, struct hslab_error *err)
{
    const struct hslab_hyperslab whole = hslab_whole_slab(stored->rank, stored->shape);
    const size_t bytes =
        hslab_saturating_product(hslab_slab_size(&whole, stored->rank), stored->element_size);
    if (stored->variable || H5Dget_storage_size(stored->id) != bytes)
        return HSLAB_OK;
    if (hslab_saturating_sum(offset, bytes) > home->size)
        return hslab_fail(err, "%s:%s: the data runs past the end of the file", stored->file->name,
                          stored->path);
    stored->mapped = home->data + offset;
    stored->read = hslab_read_from_mapping;
    return HSLAB_OK;
}

/* A contiguous dataset can keep its elements in raw files, which are inputs too. */
static enum hslab_status record_raw_files(const struct hslab_stored *stored, hid_t creation,
                                          struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const int count = H5Pget_external_count(creation);
    if (count <= 0)
        return HSLAB_OK;
    char prefix[PATH_MAX] = "";
    HSLAB_H5 access = H5Dget_access_plist(stored->id);
    H5Pget_efile_prefix(access, prefix, sizeof prefix);

    for (unsigned i = 0; (int)i < count; i++) {
        char written[PATH_MAX] = "";
        if (H5Pget_external(creation, i, sizeof written - 1, written, NULL, NULL) < 0)
            return hslab_fail_h5(err, stored->file->name, stored->path);
        const char *name = written;
        if (written[0] != '/' && prefix[0] != '\0')
            name = hslab_format(&local, err, "%s/%s", prefix, written);
        if (!name || hslab_file_add_linked(stored->file, name, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static hslab_stored_opener open_at_depth;

static enum hslab_status choose_reader(struct hslab_pool *pool, struct hslab_stored *stored,
                                       size_t depth, struct hslab_error *err)
{
    /* A contiguous dataset has an offset, which is much cheaper to ask for than its properties. */
    const haddr_t offset = H5Dget_offset(stored->id);
    const bool has_offset = offset != HADDR_UNDEF && H5Dget_storage_size(stored->id) > 0;
    HSLAB_H5 creation = has_offset ? H5I_INVALID_HID : H5Dget_create_plist(stored->id);
    const H5D_layout_t layout = has_offset ? H5D_CONTIGUOUS : H5Pget_layout(creation);
    if (layout == H5D_LAYOUT_ERROR)
        return hslab_fail_h5(err, stored->file->name, stored->path);
    stored->is_virtual = layout == H5D_VIRTUAL;

    struct hslab_file *home;
    if (describe_elements(stored, creation, err) || find_home(pool, &home, stored, err))
        return HSLAB_FAILED;
    stored->read = hslab_read_with_hdf5;
    if (!stored->usable)
        return HSLAB_OK;
    if (has_offset)
        return use_mapping(stored, home, offset, err);
    if (layout == H5D_CHUNKED)
        return hslab_chunks_open(pool, stored, creation, home, err);
    if (layout == H5D_VIRTUAL)
        return hslab_virtual_open(pool, stored, creation, home->name, depth, open_at_depth, err);
    return record_raw_files(stored, creation, err);
}

static enum hslab_status open_at_depth(struct hslab_pool *pool, struct hslab_stored **result,
                                       struct hslab_file *file, const char *path, size_t depth,
                                       struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *result, 1, err))
        return HSLAB_FAILED;
    struct hslab_stored *stored = *result;
    *stored = (struct hslab_stored){.file = file, .id = H5I_INVALID_HID};
    if (HSLAB_FORMAT(pool, stored->path, err, "%s", path) ||
        hslab_defer(pool, hslab_handle_drop, &stored->id, err))
        return HSLAB_FAILED;

    /* Opening the sources of a virtual dataset may close the dataset itself. */
    return hslab_stored_reopen(stored, err) || choose_reader(pool, stored, depth, err) ||
           hslab_stored_reopen(stored, err);
}

enum hslab_status hslab_stored_open(struct hslab_pool *pool, struct hslab_stored **stored,
                                    struct hslab_file *file, const char *path,
                                    struct hslab_error *err)
{
    return open_at_depth(pool, stored, file, path, 0, err);
}
