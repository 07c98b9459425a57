#include "io/hdf5/access.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "io/hdf5/search.h"

#define MOST_NESTED_LINKS 16 /* as in HDF5 */

/* HDF5's writers hold an exclusive lock. Where locks do not work, nothing can be known. */
static bool is_being_written(int descriptor)
{
    const char *setting = getenv("HDF5_USE_FILE_LOCKING");
    if (setting && (strcmp(setting, "FALSE") == 0 || strcmp(setting, "0") == 0))
        return false;
    if (flock(descriptor, LOCK_SH | LOCK_NB) != 0)
        return errno == EWOULDBLOCK;
    flock(descriptor, LOCK_UN);
    return false;
}

static enum hslab_status check_descriptor(const struct hslab_file *file, int descriptor,
                                          struct hslab_error *err)
{
    if (is_being_written(descriptor))
        return hslab_fail(err,
                          "%s: another program has it open for writing; "
                          "set HDF5_USE_FILE_LOCKING=FALSE to read it as it is",
                          file->name);
    return hslab_file_check(file, descriptor, err);
}

static enum hslab_status check_open_file(const struct hslab_file *file, hid_t id, hid_t access,
                                         struct hslab_error *err)
{
    void *handle;
    if (H5Fget_vfd_handle(id, access, &handle) < 0)
        return hslab_fail_h5(err, file->name, NULL);
    return check_descriptor(file, *(const int *)handle, err);
}

enum hslab_status hslab_h5_check_input(const struct hslab_file *file, struct hslab_error *err)
{
    const int descriptor = hslab_open_for_reading(file->name);
    if (descriptor < 0)
        return hslab_fail_errno(err, file->name);
    const enum hslab_status status = check_descriptor(file, descriptor, err);
    close(descriptor);
    return status;
}

static enum hslab_status open_file(struct hslab_file *file, hid_t *id, struct hslab_error *err)
{
    if (hslab_file_map(file, err))
        return HSLAB_FAILED;
    if (!hslab_file_is_hdf5(file))
        return hslab_fail(err, "%s: not an HDF5 file", file->name);

    HSLAB_H5 access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_sec2(access);
    H5Pset_file_locking(access, false, true);
    const hid_t opened = H5Fopen(file->name, H5F_ACC_RDONLY, access);
    if (opened < 0)
        return hslab_fail_h5(err, file->name, NULL);
    if (check_open_file(file, opened, access, err)) {
        hslab_h5_close(&opened);
        return HSLAB_FAILED;
    }
    *id = opened;
    return HSLAB_OK;
}

static int compare_with_name(const void *name, const void *item)
{
    return strcmp(name, *(const char *const *)item);
}

/* Whether a file is the named one, or has led to it. */
static bool reaches(const struct hslab_file *file, const char *name)
{
    const struct hslab_names *linked = &file->linked;
    if (strcmp(file->name, name) == 0)
        return true;
    if (linked->count == 0)
        return false;
    return bsearch(name, linked->items, linked->count, sizeof *linked->items, compare_with_name);
}

/* Record a link's target in each open file that reaches the file which has the link. */
static enum hslab_status record_link(const char *parent, const char *target,
                                     struct hslab_error *err)
{
    struct hslab_file *files[HSLAB_MOST_HANDLES];
    const size_t count = hslab_handle_files(files);
    for (size_t i = 0; i < count; i++) {
        if (!reaches(files[i], parent) || strcmp(files[i]->name, target) == 0)
            continue;
        if (hslab_file_add_linked(files[i], target, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Open the object that an external link in a group leads to. value is the link as it is stored. */
static enum hslab_status follow_link(hid_t group, const void *value, size_t size, hid_t *object,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    char parent[PATH_MAX];
    const char *written;
    const char *path;
    if (H5Fget_name(group, parent, sizeof parent) < 0 ||
        H5Lunpack_elink_val(value, size, NULL, &written, &path) < 0)
        return hslab_fail(err, "an external link is damaged");
    const char *name;
    if (hslab_search_linked_file(&local, &name, HSLAB_EXTERNAL_LINK, parent, written, err))
        return HSLAB_FAILED;
    if (!name)
        return hslab_fail(err, "it links to %s: %s", written, strerror(ENOENT));

    /* The caller may only be asking whether the object exists, and must not take this for "no". */
    struct hslab_file *file;
    hid_t id;
    if (hslab_file_open(&local, &file, name, err) || record_link(parent, name, err) ||
        open_file(file, &id, err)) {
        hslab_fault_note(err);
        return HSLAB_FAILED;
    }

    HSLAB_H5 target = id; /* the object keeps it open */
    *object = H5Oopen(target, path, H5P_DEFAULT);
    return *object < 0 ? hslab_fail_h5(err, name, path) : HSLAB_OK;
}

/* HDF5's callback to follow a link. It leaves the cause of a failure on HDF5's error stack. */
static hid_t on_traverse(const char *name, hid_t group, const void *value, size_t size,
                         hid_t link_access, hid_t transfer)
{
    (void)name;
    (void)link_access;
    (void)transfer;
    static int depth; /* of the calls of this function that are under way */
    struct hslab_error err;
    hid_t object = H5I_INVALID_HID;
    enum hslab_status status;
    depth++;
    if (depth > MOST_NESTED_LINKS)
        status = hslab_fail(&err, "external links lead in a circle");
    else
        status = follow_link(group, value, size, &object, &err);
    depth--;

    if (status) {
        H5Eclear2(H5E_DEFAULT);
        H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_LINK, H5E_TRAVERSE,
                 "%s", err.text);
    }
    return object;
}

/* HDF5's callback to give a link as it is stored. */
static ssize_t on_query(const char *name, const void *value, size_t size, void *out,
                        size_t capacity)
{
    (void)name;
    if (out)
        memcpy(out, value, hslab_min(size, capacity));
    return (ssize_t)size;
}

enum hslab_status hslab_h5_open_input(struct hslab_file *file, hid_t *id, struct hslab_error *err)
{
    static const H5L_class_t external_links = {
        .version = H5L_LINK_CLASS_T_VERS,
        .id = H5L_TYPE_EXTERNAL,
        .comment = "external",
        .trav_func = on_traverse,
        .query_func = on_query,
    };
    if (H5Lregister(&external_links) < 0)
        return hslab_fail_h5(err, file->name, NULL);
    return open_file(file, id, err);
}
