#include "io/hdf5/skeleton.h"

#include <math.h>
#include <sys/stat.h>

#include "io/dataset.h"
#include "par/collective.h"
#include "par/shared_file.h"

#define PAGE 4096
#define LARGE (64 * HSLAB_KIB) /* datasets from this size start on a page */
#define ORDERED (H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED)

struct extent {
    size_t offset, value_bytes, row_values, values;
};

struct hslab_skeleton {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    const char *path, *name;
    hid_t file; /* valid on rank 0 until filling starts */
    struct extent *extents;
    size_t count;
    struct hslab_shared_file *shared;
    struct hslab_storage_style style;
    struct hslab_names paths; /* of chunked datasets, on rank 0 */
    hid_t open;               /* the one that got the last chunk */
    size_t open_number;
};

static void abandon(void *object)
{
    hslab_h5_close(&((struct hslab_skeleton *)object)->open);
    hslab_h5_close(&((struct hslab_skeleton *)object)->file);
}

enum hslab_status hslab_skeleton_create(struct hslab_pool *pool, struct hslab_skeleton **skeleton,
                                        const struct hslab_world *world, const char *path,
                                        const char *name, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *skeleton, 1, err))
        return HSLAB_FAILED;
    struct hslab_skeleton *s = *skeleton;
    *s = (struct hslab_skeleton){.pool = pool,
                                 .world = world,
                                 .path = path,
                                 .name = name,
                                 .file = H5I_INVALID_HID,
                                 .open = H5I_INVALID_HID};
    if (world->rank)
        return HSLAB_OK;
    HSLAB_H5 creation = hslab_h5_creation_properties(H5P_FILE_CREATE);
    HSLAB_H5 access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_link_creation_order(creation, ORDERED);
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    H5Pset_file_locking(access, false, true);
    H5Pset_alignment(access, LARGE, PAGE);
    H5Pset_sieve_buf_size(access, 0); /* so that a write fails when it is made, not at a close */
    hslab_h5_writing(name);
    s->file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
    if (s->file < 0)
        return hslab_fail_h5(err, name, NULL);
    return hslab_defer(pool, abandon, s, err);
}

/* Make the groups named by the first length bytes of path. */
static enum hslab_status make_groups(struct hslab_skeleton *s, const char *path, size_t length,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    char *prefix;
    if (HSLAB_NEW(&local, prefix, length + 1, err))
        return HSLAB_FAILED;
    for (size_t end = 1; end <= length; end++) {
        prefix[end - 1] = path[end - 1];
        if (path[end - 1] == '/' || (end < length && path[end] != '/') ||
            H5Lexists(s->file, prefix, H5P_DEFAULT) > 0)
            continue;
        HSLAB_H5 creation = hslab_h5_creation_properties(H5P_GROUP_CREATE);
        H5Pset_link_creation_order(creation, ORDERED);
        HSLAB_H5 group = H5Gcreate2(s->file, prefix, H5P_DEFAULT, creation, H5P_DEFAULT);
        if (group < 0)
            return hslab_fail_h5(err, s->name, prefix);
    }
    return HSLAB_OK;
}

static enum hslab_status make_parents(struct hslab_skeleton *s, const char *path,
                                      struct hslab_error *err)
{
    return make_groups(s, path, (size_t)(hslab_base_name(path) - path), err);
}

enum hslab_status hslab_skeleton_group(struct hslab_skeleton *skeleton, const char *path,
                                       struct hslab_error *err)
{
    return skeleton->file >= 0 && make_groups(skeleton, path, strlen(path), err);
}

struct hslab_storage_style *hslab_skeleton_style(struct hslab_skeleton *skeleton)
{
    return &skeleton->style;
}

hid_t hslab_skeleton_file(const struct hslab_skeleton *skeleton)
{
    return skeleton->file;
}

bool hslab_skeleton_shuffles(const struct hslab_skeleton *skeleton, struct hslab_type type)
{
    return skeleton->style.level && type.kind != HSLAB_STRING && type.size > 1;
}

static void set_chunks(const struct hslab_skeleton *s, hid_t creation, struct hslab_type type,
                       size_t rank, hsize_t *limits, size_t row_values)
{
    limits[0] = hslab_chunk_rows(row_values * type.size, limits[0]);
    H5Pset_chunk(creation, (int)rank, limits);
    limits[0] = H5S_UNLIMITED;
    if (hslab_skeleton_shuffles(s, type))
        H5Pset_shuffle(creation);
    if (s->style.level)
        H5Pset_deflate(creation, (unsigned)s->style.level);
}

enum hslab_status hslab_skeleton_dataset(struct hslab_skeleton *skeleton, const char *path,
                                         struct hslab_type type, size_t rank, const size_t *shape,
                                         struct hslab_error *err)
{
    hsize_t extents[HSLAB_MAX_RANK] = {0}, limits[HSLAB_MAX_RANK] = {0};
    if (HSLAB_GROW(skeleton->pool, skeleton->extents, skeleton->count, err))
        return HSLAB_FAILED;
    struct extent *extent = &skeleton->extents[skeleton->count++];
    *extent = (struct extent){.value_bytes = type.size, .row_values = 1};
    for (size_t axis = 0; axis < rank; axis++) {
        extents[axis] = limits[axis] = shape[axis];
        extent->row_values = hslab_saturating_product(extent->row_values, axis ? shape[axis] : 1);
    }
    extent->values = hslab_saturating_product(shape[0], extent->row_values);
    if (hslab_saturating_product(extent->values, type.size) > PTRDIFF_MAX)
        return hslab_fail(err, "%s:%s would be too large for a file", skeleton->name, path);
    if (skeleton->file < 0)
        return HSLAB_OK;
    if (make_parents(skeleton, path, err) ||
        (skeleton->style.chunked && hslab_names_add(skeleton->pool, &skeleton->paths, path, err)))
        return HSLAB_FAILED;

    HSLAB_H5 stored = hslab_h5_type(type);
    HSLAB_H5 creation = hslab_h5_creation_properties(H5P_DATASET_CREATE);
    if (skeleton->style.chunked && extent->row_values) {
        set_chunks(skeleton, creation, type, rank, limits, extent->row_values);
    } else {
        H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
        H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    }
    HSLAB_H5 space = H5Screate_simple((int)rank, extents, limits);
    HSLAB_H5 dataset =
        H5Dcreate2(skeleton->file, path, stored, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    if (dataset < 0)
        return hslab_fail_h5(err, skeleton->name, path);
    extent->offset = H5Dget_offset(dataset);
    return HSLAB_OK;
}

enum hslab_status hslab_skeleton_attribute(struct hslab_skeleton *skeleton, const char *object,
                                           const char *name, struct hslab_type type, size_t count,
                                           const void *values, struct hslab_error *err)
{
    if (skeleton->file < 0)
        return HSLAB_OK;
    HSLAB_H5 holder = H5Oopen(skeleton->file, object, H5P_DEFAULT);
    HSLAB_H5 stored = hslab_h5_type(type);
    HSLAB_H5 space = H5Screate_simple(count > 0, &(hsize_t){count}, NULL);
    HSLAB_H5 attribute = H5Acreate2(holder, name, stored, space, H5P_DEFAULT, H5P_DEFAULT);
    if (attribute < 0 || H5Awrite(attribute, stored, values) < 0)
        return hslab_fail_h5(err, skeleton->name, object);
    return HSLAB_OK;
}

enum hslab_status hslab_skeleton_text(struct hslab_skeleton *skeleton, const char *object,
                                      const char *name, const char *text, struct hslab_error *err)
{
    const struct hslab_type type = {HSLAB_STRING, hslab_max(strlen(text), 1)};
    return hslab_skeleton_attribute(skeleton, object, name, type, 0, text, err);
}

enum hslab_status hslab_skeleton_inherit(struct hslab_skeleton *skeleton, const char *object,
                                         struct hslab_origin from, struct hslab_error *err)
{
    hid_t file;
    if (from.masked &&
        hslab_skeleton_attribute(skeleton, object, "_FillValue", HSLAB_F64, 0, &(double){NAN}, err))
        return HSLAB_FAILED;
    if (skeleton->file < 0 || !from.file)
        return HSLAB_OK;
    if (hslab_file_hdf5(from.file, &file, err))
        return HSLAB_FAILED;
    HSLAB_H5 heir = H5Oopen(skeleton->file, object, H5P_DEFAULT);
    HSLAB_H5 source = H5Oopen(file, from.path, H5P_DEFAULT);
    return hslab_h5_copy_attributes(heir, source, from.masked, from.file->name, err);
}

enum hslab_status hslab_skeleton_link(struct hslab_skeleton *skeleton, const char *path,
                                      const char *file, const char *target, struct hslab_error *err)
{
    if (skeleton->file < 0)
        return HSLAB_OK;
    if (make_parents(skeleton, path, err))
        return HSLAB_FAILED;
    if ((file ? H5Lcreate_external(file, target, skeleton->file, path, H5P_DEFAULT, H5P_DEFAULT)
              : H5Lcreate_soft(target, skeleton->file, path, H5P_DEFAULT, H5P_DEFAULT)) < 0)
        return hslab_fail_h5(err, skeleton->name, path);
    return HSLAB_OK;
}

static enum hslab_status close_chunked(struct hslab_skeleton *s, struct hslab_error *err)
{
    const hid_t open = s->open;
    s->open = H5I_INVALID_HID;
    return open >= 0 && H5Dclose(open) < 0 && hslab_fail_h5(err, s->name, NULL);
}

enum hslab_status hslab_skeleton_put_chunk(struct hslab_skeleton *skeleton, size_t dataset,
                                           size_t first, const void *data, size_t bytes,
                                           struct hslab_error *err)
{
    const hsize_t offset[HSLAB_MAX_RANK] = {first};
    if (skeleton->open_number != dataset && close_chunked(skeleton, err))
        return HSLAB_FAILED;
    if (skeleton->open < 0)
        skeleton->open = H5Dopen2(
            skeleton->file, skeleton->paths.items[skeleton->open_number = dataset], H5P_DEFAULT);
    return H5Dwrite_chunk(skeleton->open, H5P_DEFAULT, 0, offset, bytes, data) < 0 &&
           hslab_fail_h5(err, skeleton->name, NULL);
}

static enum hslab_status close_hdf5(struct hslab_skeleton *s, size_t *bytes,
                                    struct hslab_error *err)
{
    const hid_t file = s->file;
    struct stat status;
    if (file < 0)
        return HSLAB_OK;
    s->file = H5I_INVALID_HID; /* a second try at a failed close would crash */
    hslab_h5_writing(s->name);
    if (hslab_fault_noted(err))
        return HSLAB_FAILED;
    if (H5Fclose(file) < 0)
        return hslab_fail_h5(err, s->name, NULL);
    if (stat(s->path, &status))
        return hslab_fail_errno(err, s->name);
    *bytes = (size_t)status.st_size;
    return HSLAB_OK;
}

enum hslab_status hslab_skeleton_fill(struct hslab_skeleton *skeleton, struct hslab_error *err)
{
    size_t bytes = 0;
    if (hslab_agree(skeleton->world,
                    close_chunked(skeleton, err) || close_hdf5(skeleton, &bytes, err), err))
        return HSLAB_FAILED;
    hslab_broadcast(skeleton->world, skeleton->extents,
                    skeleton->count * sizeof *skeleton->extents);
    return hslab_shared_open(skeleton->pool, &skeleton->shared, skeleton->world, skeleton->path,
                             skeleton->name, bytes, skeleton->style.mpi_io, err);
}

enum hslab_status hslab_skeleton_write_flat(struct hslab_skeleton *skeleton, size_t dataset,
                                            size_t first, size_t n, const void *values,
                                            struct hslab_error *err)
{
    const struct extent *extent = &skeleton->extents[dataset];
    if (hslab_saturating_sum(first, n) > extent->values)
        return hslab_fail(err, "%s: internal error: write past the end of dataset %zu",
                          skeleton->name, dataset);
    return hslab_shared_write(skeleton->shared, extent->offset + first * extent->value_bytes,
                              values, n * extent->value_bytes, err);
}

enum hslab_status hslab_skeleton_write(struct hslab_skeleton *skeleton, size_t dataset,
                                       size_t first, size_t n, const void *values,
                                       struct hslab_error *err)
{
    const size_t row = skeleton->extents[dataset].row_values;
    return hslab_skeleton_write_flat(skeleton, dataset, first * row, n * row, values, err);
}

enum hslab_status hslab_skeleton_close(struct hslab_skeleton *skeleton, bool sync,
                                       struct hslab_error *err)
{
    return hslab_shared_close(skeleton->shared, sync, err);
}
