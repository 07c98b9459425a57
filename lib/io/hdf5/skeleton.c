#include "io/hdf5/skeleton.h"

#include <sys/stat.h>

#include "base/half.h"
#include "io/dataset.h"
#include "io/meaning/meaning_io.h"
#include "par/collective.h"
#include "par/shared_file.h"

#define PAGE_BYTES 4096
#define ALIGNED_FROM (64 * HSLAB_KIB) /* datasets from this size start on a page */
#define KEEP_ORDER (H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED)

/* Where a dataset is in the file. */
struct extent {
    size_t offset;      /* in bytes; only rank 0 knows it until filling starts */
    size_t value_bytes; /* in the file */
    bool halves;        /* the file has float16 where memory has float32 */
    bool shuffled;      /* its chunks go through the shuffle filter */
    size_t row_values;
    size_t values;
};

struct hslab_skeleton {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    const char *path;
    const char *name; /* for messages */
    struct hslab_storage_style style;
    struct extent *extents; /* by dataset */
    size_t dataset_count;

    /* On rank 0, until filling starts. */
    hid_t file;
    struct hslab_names chunked_paths; /* by dataset, if the style is chunked */
    hid_t open_dataset;               /* the dataset that got the last chunk */
    size_t open_number;               /* and its number */

    struct hslab_shared_file *shared; /* once filling has started */
    struct hslab_buffer halves;       /* values on their way to the file as float16 */
};

/* Close whatever a failure has left open. */
static void release_skeleton(void *object)
{
    const struct hslab_skeleton *skeleton = object;
    hslab_h5_close(&skeleton->open_dataset);
    hslab_h5_close(&skeleton->file);
}

static enum hslab_status create_file(struct hslab_skeleton *skeleton, struct hslab_error *err)
{
    HSLAB_H5 creation = hslab_h5_creation_properties(H5P_FILE_CREATE);
    HSLAB_H5 access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_link_creation_order(creation, KEEP_ORDER);
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    H5Pset_file_locking(access, false, true);
    H5Pset_alignment(access, ALIGNED_FROM, PAGE_BYTES);
    H5Pset_sieve_buf_size(access, 0); /* so that a write fails when it is made, not at a close */

    hslab_h5_writing(skeleton->name);
    skeleton->file = H5Fcreate(skeleton->path, H5F_ACC_TRUNC, creation, access);
    if (skeleton->file < 0)
        return hslab_fail_h5(err, skeleton->name, NULL);
    return hslab_defer(skeleton->pool, release_skeleton, skeleton, err);
}

enum hslab_status hslab_skeleton_create(struct hslab_pool *pool, struct hslab_skeleton **skeleton,
                                        const struct hslab_world *world, const char *path,
                                        const char *name, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *skeleton, 1, err))
        return HSLAB_FAILED;
    **skeleton = (struct hslab_skeleton){
        .pool = pool,
        .world = world,
        .path = path,
        .name = name,
        .file = H5I_INVALID_HID,
        .open_dataset = H5I_INVALID_HID,
    };
    /* Writing then leaves pool alone, so another thread can use it meanwhile. */
    if (hslab_reserve(pool, &(*skeleton)->halves, 0, err))
        return HSLAB_FAILED;
    if (world->rank != 0)
        return HSLAB_OK;
    return create_file(*skeleton, err);
}

/* Make one group, unless it exists. Its parent must exist. */
static enum hslab_status make_group(struct hslab_skeleton *skeleton, const char *path,
                                    struct hslab_error *err)
{
    if (H5Lexists(skeleton->file, path, H5P_DEFAULT) > 0)
        return HSLAB_OK;
    HSLAB_H5 creation = hslab_h5_creation_properties(H5P_GROUP_CREATE);
    H5Pset_link_creation_order(creation, KEEP_ORDER);
    HSLAB_H5 group = H5Gcreate2(skeleton->file, path, H5P_DEFAULT, creation, H5P_DEFAULT);
    if (group < 0)
        return hslab_fail_h5(err, skeleton->name, path);
    return HSLAB_OK;
}

/* Make every group along the first length bytes of path. */
static enum hslab_status make_groups(struct hslab_skeleton *skeleton, const char *path,
                                     size_t length, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    char *prefix;
    if (HSLAB_NEW(&local, prefix, length + 1, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < length; i++) {
        prefix[i] = path[i];
        const bool ends_name = path[i] != '/' && (i + 1 == length || path[i + 1] == '/');
        if (ends_name && make_group(skeleton, prefix, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status make_parents(struct hslab_skeleton *skeleton, const char *path,
                                      struct hslab_error *err)
{
    return make_groups(skeleton, path, (size_t)(hslab_base_name(path) - path), err);
}

enum hslab_status hslab_skeleton_group(struct hslab_skeleton *skeleton, const char *path,
                                       struct hslab_error *err)
{
    if (skeleton->file < 0)
        return HSLAB_OK;
    return make_groups(skeleton, path, strlen(path), err);
}

struct hslab_storage_style *hslab_skeleton_style(struct hslab_skeleton *skeleton)
{
    return &skeleton->style;
}

hid_t hslab_skeleton_file(const struct hslab_skeleton *skeleton)
{
    return skeleton->file;
}

bool hslab_skeleton_shuffles(const struct hslab_skeleton *skeleton, size_t dataset)
{
    return skeleton->extents[dataset].shuffled;
}

/* Add the style's chunks and filters to the creation properties of a dataset. */
static void set_chunking(const struct hslab_skeleton *skeleton, hid_t creation,
                         const struct hslab_declaration *declared, const struct extent *extent)
{
    hsize_t chunk[HSLAB_MAX_RANK];
    chunk[0] = hslab_chunk_rows(extent->row_values * declared->type.size, declared->shape[0]);
    for (size_t axis = 1; axis < declared->rank; axis++)
        chunk[axis] = declared->shape[axis];
    H5Pset_chunk(creation, (int)declared->rank, chunk);
    if (extent->shuffled)
        H5Pset_shuffle(creation);
    if (skeleton->style.level != 0)
        H5Pset_deflate(creation, (unsigned)skeleton->style.level);
}

/* On rank 0: have HDF5 create a dataset, and set extent->offset. */
static enum hslab_status create_dataset(struct hslab_skeleton *skeleton, struct extent *extent,
                                        const struct hslab_declaration *declared,
                                        struct hslab_error *err)
{
    hsize_t current[HSLAB_MAX_RANK] = {0};
    hsize_t largest[HSLAB_MAX_RANK] = {0};
    for (size_t axis = 0; axis < declared->rank; axis++) {
        current[axis] = declared->shape[axis];
        largest[axis] = declared->shape[axis];
    }

    HSLAB_H5 creation = hslab_h5_creation_properties(H5P_DATASET_CREATE);
    if (skeleton->style.chunked && extent->row_values > 0 && declared->rank > 0) {
        set_chunking(skeleton, creation, declared, extent);
        largest[0] = H5S_UNLIMITED;
    } else if (!declared->by_hdf5) {
        /* Give the values their place in the file now, but write nothing there. */
        H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
        H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    }

    const bool is_null = declared->rank == 0 && declared->shape[0] == 0;
    HSLAB_H5 space =
        is_null ? H5Screate(H5S_NULL) : H5Screate_simple((int)declared->rank, current, largest);
    HSLAB_H5 dataset = H5Dcreate2(skeleton->file, declared->path, declared->stored, space,
                                  H5P_DEFAULT, creation, H5P_DEFAULT);
    if (dataset < 0)
        return hslab_fail_h5(err, skeleton->name, declared->path);
    extent->offset = H5Dget_offset(dataset);
    return hslab_meaning_store(dataset, declared->type, declared->meaning, skeleton->name, err);
}

static struct extent measure_extent(const struct hslab_skeleton *skeleton,
                                    const struct hslab_declaration *declared)
{
    const struct hslab_type type = declared->type;
    struct extent extent = {.row_values = 1};
    extent.halves = hslab_logical_type(type, declared->meaning) == HSLAB_HALF;
    extent.value_bytes = extent.halves ? sizeof(uint16_t) : type.size;
    for (size_t axis = 1; axis < declared->rank; axis++)
        extent.row_values = hslab_saturating_product(extent.row_values, declared->shape[axis]);
    extent.values = hslab_saturating_product(declared->shape[0], extent.row_values);

    const bool is_text = type.kind == HSLAB_STRING && !declared->holds_records;
    extent.shuffled = skeleton->style.level != 0 && !is_text && type.size > 1;
    return extent;
}

enum hslab_status hslab_skeleton_declare(struct hslab_skeleton *skeleton,
                                         const struct hslab_declaration *declared,
                                         struct hslab_error *err)
{
    const char *path = declared->path;
    struct extent extent = measure_extent(skeleton, declared);
    if (hslab_saturating_product(extent.values, declared->type.size) > PTRDIFF_MAX)
        return hslab_fail(err, "%s:%s would be too large for a file", skeleton->name, path);
    if (skeleton->file >= 0) {
        if (make_parents(skeleton, path, err) || create_dataset(skeleton, &extent, declared, err))
            return HSLAB_FAILED;
    }
    if (declared->by_hdf5)
        return HSLAB_OK;

    if (HSLAB_GROW(skeleton->pool, skeleton->extents, skeleton->dataset_count, err))
        return HSLAB_FAILED;
    skeleton->extents[skeleton->dataset_count++] = extent;
    if (skeleton->file < 0 || !skeleton->style.chunked)
        return HSLAB_OK;
    return hslab_names_add(skeleton->pool, &skeleton->chunked_paths, path, err);
}

enum hslab_status hslab_skeleton_meaningful(struct hslab_skeleton *skeleton, const char *path,
                                            struct hslab_type type,
                                            const struct hslab_meaning *meaning, size_t rank,
                                            const size_t *shape, struct hslab_error *err)
{
    HSLAB_H5 stored = skeleton->file >= 0 ? hslab_stored_type(type, meaning) : H5I_INVALID_HID;
    const size_t one_value = 1;
    const struct hslab_declaration declared = {
        .path = path,
        .type = type,
        .meaning = meaning,
        .stored = stored,
        .rank = rank,
        .shape = rank > 0 ? shape : &one_value,
    };
    return hslab_skeleton_declare(skeleton, &declared, err);
}

enum hslab_status hslab_skeleton_dataset(struct hslab_skeleton *skeleton, const char *path,
                                         struct hslab_type type, size_t rank, const size_t *shape,
                                         struct hslab_error *err)
{
    const struct hslab_meaning none = {0};
    return hslab_skeleton_meaningful(skeleton, path, type, &none, rank, shape, err);
}

enum hslab_status hslab_skeleton_attribute(struct hslab_skeleton *skeleton, const char *object,
                                           const char *name, struct hslab_type type, size_t count,
                                           const void *values, struct hslab_error *err)
{
    if (skeleton->file < 0)
        return HSLAB_OK;
    HSLAB_H5 holder = H5Oopen(skeleton->file, object, H5P_DEFAULT);
    HSLAB_H5 stored = hslab_h5_type(type);
    if (!hslab_attach(holder, name, stored, count, values))
        return hslab_fail_h5(err, skeleton->name, object);
    return HSLAB_OK;
}

enum hslab_status hslab_skeleton_text(struct hslab_skeleton *skeleton, const char *object,
                                      const char *name, const char *text, struct hslab_error *err)
{
    const struct hslab_type type = {.kind = HSLAB_STRING, .size = hslab_max(strlen(text), 1)};
    return hslab_skeleton_attribute(skeleton, object, name, type, 0, text, err);
}

enum hslab_status hslab_skeleton_attributes(struct hslab_skeleton *skeleton, const char *object,
                                            struct hslab_attributes list, struct hslab_error *err)
{
    if (skeleton->file < 0 || list.bytes == 0)
        return HSLAB_OK;
    HSLAB_H5 target = H5Oopen(skeleton->file, object, H5P_DEFAULT);
    return hslab_attributes_store(target, list, skeleton->name, err);
}

enum hslab_status hslab_skeleton_link(struct hslab_skeleton *skeleton, const char *path,
                                      const char *file, const char *target, struct hslab_error *err)
{
    if (skeleton->file < 0)
        return HSLAB_OK;
    if (make_parents(skeleton, path, err))
        return HSLAB_FAILED;
    herr_t outcome;
    if (file)
        outcome = H5Lcreate_external(file, target, skeleton->file, path, H5P_DEFAULT, H5P_DEFAULT);
    else
        outcome = H5Lcreate_soft(target, skeleton->file, path, H5P_DEFAULT, H5P_DEFAULT);
    if (outcome < 0)
        return hslab_fail_h5(err, skeleton->name, path);
    return HSLAB_OK;
}

static enum hslab_status close_open_dataset(struct hslab_skeleton *skeleton,
                                            struct hslab_error *err)
{
    const hid_t dataset = skeleton->open_dataset;
    if (dataset < 0)
        return HSLAB_OK;
    skeleton->open_dataset = H5I_INVALID_HID;
    if (H5Dclose(dataset) < 0)
        return hslab_fail_h5(err, skeleton->name, NULL);
    return HSLAB_OK;
}

enum hslab_status hslab_skeleton_put_chunk(struct hslab_skeleton *skeleton, size_t dataset,
                                           size_t first, const void *data, size_t bytes,
                                           struct hslab_error *err)
{
    if (skeleton->open_number != dataset && close_open_dataset(skeleton, err))
        return HSLAB_FAILED;
    if (skeleton->open_dataset < 0) {
        const char *path = skeleton->chunked_paths.items[dataset];
        skeleton->open_dataset = H5Dopen2(skeleton->file, path, H5P_DEFAULT);
        skeleton->open_number = dataset;
    }
    const hsize_t corner[HSLAB_MAX_RANK] = {first};
    if (H5Dwrite_chunk(skeleton->open_dataset, H5P_DEFAULT, 0, corner, bytes, data) < 0)
        return hslab_fail_h5(err, skeleton->name, NULL);
    return HSLAB_OK;
}

/* On rank 0, have HDF5 close the file, and set *bytes to its size. Other ranks do nothing. */
static enum hslab_status close_file(struct hslab_skeleton *skeleton, size_t *bytes,
                                    struct hslab_error *err)
{
    const hid_t file = skeleton->file;
    if (file < 0)
        return HSLAB_OK;
    skeleton->file = H5I_INVALID_HID; /* a second try at a failed close would crash */
    hslab_h5_writing(skeleton->name);
    if (hslab_fault_noted(err))
        return HSLAB_FAILED;
    if (H5Fclose(file) < 0)
        return hslab_fail_h5(err, skeleton->name, NULL);

    struct stat info;
    if (stat(skeleton->path, &info) != 0)
        return hslab_fail_errno(err, skeleton->name);
    *bytes = (size_t)info.st_size;
    return HSLAB_OK;
}

enum hslab_status hslab_skeleton_fill(struct hslab_skeleton *skeleton, struct hslab_error *err)
{
    size_t bytes = 0;
    const enum hslab_status status =
        close_open_dataset(skeleton, err) || close_file(skeleton, &bytes, err);
    if (hslab_agree(skeleton->world, status, err))
        return HSLAB_FAILED;
    hslab_broadcast(skeleton->world, skeleton->extents,
                    skeleton->dataset_count * sizeof *skeleton->extents);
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
    if (extent->halves) {
        if (hslab_reserve(skeleton->pool, &skeleton->halves, n * sizeof(uint16_t), err))
            return HSLAB_FAILED;
        uint16_t *halves = skeleton->halves.data;
        for (size_t i = 0; i < n; i++)
            halves[i] = hslab_float_to_half(((const float *)values)[i]);
        values = halves;
    }
    return hslab_shared_write(skeleton->shared, extent->offset + first * extent->value_bytes,
                              values, n * extent->value_bytes, err);
}

enum hslab_status hslab_skeleton_write(struct hslab_skeleton *skeleton, size_t dataset,
                                       size_t first, size_t n, const void *values,
                                       struct hslab_error *err)
{
    const size_t row_values = skeleton->extents[dataset].row_values;
    return hslab_skeleton_write_flat(skeleton, dataset, first * row_values, n * row_values, values,
                                     err);
}

enum hslab_status hslab_skeleton_close(struct hslab_skeleton *skeleton, bool sync,
                                       struct hslab_error *err)
{
    return hslab_shared_close(skeleton->shared, sync, err);
}
