/*
 * Opening an HDF5 dataset: choosing a type for its values, and finding out how they are stored, so
 * that dataset_read.c can bypass HDF5 wherever that is possible.
 */
#include "io/dataset.h"

#include <limits.h>

#include "io/hdf5/chunk.h"
#include "io/hdf5/decode.h"

/* Set the dataset's type from the stored one, or else say why it is unreadable. */
static void choose_type(struct hslab_dataset *dataset, hid_t stored)
{
    const H5T_class_t class = H5Tget_class(stored);
    const size_t size = H5Tget_size(stored);
    dataset->type = (struct hslab_type){.kind = HSLAB_UINT, .size = 1};
    if (class == H5T_ENUM) {
        HSLAB_H5 base = H5Tget_super(stored);
        choose_type(dataset, base);
    } else if (class == H5T_STRING) {
        dataset->type.kind = HSLAB_STRING;
        dataset->variable_strings = H5Tis_variable_str(stored) > 0;
        if (!dataset->variable_strings)
            dataset->type.size = size;
    } else if (H5Tequal(stored, H5T_STD_REF_DSETREG) > 0) {
        dataset->type.kind = HSLAB_STRING;
        dataset->variable_strings = true;
        dataset->references = true;
    } else if (class == H5T_COMPOUND) {
        dataset->compound = true;
        dataset->unreadable = "has a compound type";
    } else if (class != H5T_INTEGER && class != H5T_FLOAT) {
        dataset->unreadable = "holds neither numbers nor text";
    } else if (size > sizeof(uint64_t)) {
        dataset->unreadable = "holds numbers of more than 64 bits";
    } else if (class == H5T_FLOAT) {
        dataset->type = size > sizeof(float) ? HSLAB_F64 : HSLAB_F32;
    } else {
        dataset->type.kind = H5Tget_sign(stored) == H5T_SGN_NONE ? HSLAB_UINT : HSLAB_INT;
        while (dataset->type.size < size)
            dataset->type.size *= 2;
    }
}

/* Point *data at the stored bytes if they lie together in the file's mapping, else leave it. */
static enum hslab_status find_stored_bytes(const struct hslab_dataset *dataset, const char **data,
                                           struct hslab_error *err)
{
    const haddr_t offset = H5Dget_offset(dataset->id);
    const size_t bytes =
        hslab_saturating_product(hslab_dataset_size(dataset, 0), dataset->type.size);
    if (offset == HADDR_UNDEF || H5Dget_storage_size(dataset->id) < bytes)
        return HSLAB_OK;
    if (!hslab_dataset_is_local(dataset))
        return HSLAB_OK;
    if (hslab_saturating_sum(offset, bytes) > dataset->file->size)
        return hslab_fail(err, "%s:%s: the data runs past the end of the file", dataset->file->name,
                          dataset->path);
    *data = dataset->file->data + offset;
    return HSLAB_OK;
}

/* Set dataset->mapped, if the stored values need no conversion but one of byte order. */
static enum hslab_status try_mapping(struct hslab_dataset *dataset, hid_t stored,
                                     struct hslab_error *err)
{
    if (dataset->variable_strings)
        return HSLAB_OK;
    HSLAB_H5 type = hslab_dataset_memory_type(dataset, stored);
    const bool native = H5Tequal(type, stored) > 0;
    if (!native) {
        if (dataset->type.kind == HSLAB_STRING)
            return HSLAB_OK;
        if (H5Tset_order(type, H5T_ORDER_BE) < 0 || H5Tequal(type, stored) <= 0)
            return HSLAB_OK;
    }
    if (find_stored_bytes(dataset, &dataset->mapped, err))
        return HSLAB_FAILED;
    dataset->swapped = dataset->mapped && !native && dataset->type.size > 1;
    return HSLAB_OK;
}

/* Fail unless source number index of a virtual dataset exists. */
static enum hslab_status check_virtual_source(const struct hslab_dataset *dataset, hid_t creation,
                                              size_t index, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    char stored_name[PATH_MAX] = "";
    char path[PATH_MAX] = "";
    H5Pget_virtual_filename(creation, index, stored_name, sizeof stored_name);
    H5Pget_virtual_dsetname(creation, index, path, sizeof path);

    const char *name = stored_name;
    if (strcmp(stored_name, ".") == 0)
        name = dataset->file->name;
    else if (stored_name[0] != '/')
        name = hslab_sibling_path(&local, dataset->file->name, stored_name, err);
    if (!name)
        return HSLAB_FAILED;

    struct hslab_file *source;
    hid_t id;
    if (hslab_file_open(&local, &source, name, err) || hslab_file_hdf5(source, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, path) != H5I_DATASET)
        return hslab_fail(err, "%s: no dataset '%s'", name, path);
    return HSLAB_OK;
}

/* HDF5 would read the missing source of a virtual dataset as zeros, and report nothing. */
static enum hslab_status check_virtual_sources(const struct hslab_dataset *dataset, hid_t creation,
                                               struct hslab_error *err)
{
    size_t count = 0;
    if (H5Pget_layout(creation) == H5D_VIRTUAL)
        H5Pget_virtual_count(creation, &count);
    for (size_t i = 0; i < count; i++)
        if (check_virtual_source(dataset, creation, i, err))
            return hslab_fail_within(err, "%s:%s: source of the virtual dataset",
                                     dataset->file->name, dataset->path);
    return HSLAB_OK;
}

/* For a dataset that is not mapped: learn about its chunks, or check its virtual sources. */
static enum hslab_status examine_layout(struct hslab_pool *pool, struct hslab_dataset *dataset,
                                        hid_t stored, struct hslab_error *err)
{
    HSLAB_H5 creation = H5Dget_create_plist(dataset->id);
    hsize_t chunk[HSLAB_MAX_RANK] = {0};
    if (H5Pget_layout(creation) == H5D_CHUNKED)
        H5Pget_chunk(creation, HSLAB_MAX_RANK, chunk);
    for (size_t axis = 0; axis < dataset->rank; axis++)
        dataset->chunk[axis] = chunk[axis];

    HSLAB_H5 wanted = hslab_dataset_memory_type(dataset, stored);
    const bool native = !dataset->variable_strings && H5Tequal(stored, wanted) > 0;
    if (native && hslab_chunks_examine(pool, dataset, creation, err))
        return HSLAB_FAILED;
    return check_virtual_sources(dataset, creation, err);
}

/* Fill in a dataset whose identifier is open. */
static enum hslab_status describe_dataset(struct hslab_pool *pool, struct hslab_dataset *dataset,
                                          struct hslab_error *err)
{
    hsize_t shape[H5S_MAX_RANK];
    HSLAB_H5 space = H5Dget_space(dataset->id);
    HSLAB_H5 stored = H5Dget_type(dataset->id);
    const int rank = H5Sget_simple_extent_dims(space, shape, NULL);
    if (rank < 0)
        return hslab_fail_h5(err, dataset->file->name, dataset->path);
    dataset->rank = hslab_min((size_t)rank, HSLAB_MAX_RANK);
    for (size_t axis = 0; axis < dataset->rank; axis++)
        dataset->shape[axis] = shape[axis];

    choose_type(dataset, stored);
    if (rank > HSLAB_MAX_RANK || H5Sget_simple_extent_type(space) == H5S_NULL)
        dataset->unreadable = "has no shape that hslab can use";
    if (dataset->unreadable)
        return HSLAB_OK;

    if (try_mapping(dataset, stored, err))
        return HSLAB_FAILED;
    if (!dataset->mapped && examine_layout(pool, dataset, stored, err))
        return HSLAB_FAILED;
    if (dataset->variable_strings && hslab_dataset_measure_strings(dataset, err))
        return HSLAB_FAILED;

    /* Most datasets never need HDF5 again. The others are reopened with a chunk cache. */
    hslab_handle_drop(&dataset->id);
    return HSLAB_OK;
}

enum hslab_status hslab_dataset_open(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                     struct hslab_file *file, const char *path,
                                     struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *dataset, 1, err))
        return HSLAB_FAILED;
    struct hslab_dataset *opened = *dataset;
    *opened = (struct hslab_dataset){.file = file, .id = H5I_INVALID_HID, .shape = {1}};
    if (HSLAB_FORMAT(pool, opened->path, err, "%s", path) ||
        hslab_defer(pool, hslab_handle_drop, &opened->id, err))
        return HSLAB_FAILED;
    return hslab_dataset_reopen(opened, err) || describe_dataset(pool, opened, err);
}

/* A list of records whose members are being opened. */
struct record_list {
    const struct hslab_dataset *dataset;
    hid_t type;         /* the compound type of a record */
    const char *mapped; /* the first record, or NULL if HDF5 has to decode the records */
};

static enum hslab_status open_member(struct hslab_pool *pool, struct hslab_dataset **result,
                                     const struct record_list *list, unsigned index,
                                     struct hslab_error *err)
{
    char *stored_name = H5Tget_member_name(list->type, index);
    const char *name = hslab_format(pool, err, "%s", stored_name ? stored_name : "");
    H5free_memory(stored_name);
    if (!name)
        return HSLAB_FAILED;

    if (HSLAB_NEW(pool, *result, 1, err))
        return HSLAB_FAILED;
    struct hslab_dataset *member = *result;
    *member = *list->dataset;
    member->member = name;
    member->unreadable = NULL;
    member->compound = false;
    if (hslab_defer(pool, hslab_handle_drop, &member->id, err))
        return HSLAB_FAILED;

    /* A member that is an array adds its axes after the axis of the records. */
    hsize_t shape[HSLAB_MAX_RANK];
    int rank;
    HSLAB_H5 stored = hslab_member_value_type(list->type, name, shape, &rank);
    for (int axis = 0; axis < rank; axis++)
        member->shape[member->rank++] = shape[axis];
    choose_type(member, stored);
    if (member->variable_strings)
        return hslab_dataset_measure_strings(member, err);

    HSLAB_H5 wanted = hslab_dataset_memory_type(member, stored);
    if (list->mapped && H5Tequal(wanted, stored) > 0) {
        member->mapped_member = list->mapped + H5Tget_member_offset(list->type, index);
        member->record_size = H5Tget_size(list->type);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_dataset_members(struct hslab_pool *pool, struct hslab_dataset ***members,
                                        size_t *count, struct hslab_file *file, const char *path,
                                        struct hslab_error *err)
{
    struct hslab_dataset *records;
    if (hslab_dataset_open(pool, &records, file, path, err) || hslab_dataset_reopen(records, err))
        return HSLAB_FAILED;
    HSLAB_H5 type = H5Dget_type(records->id);
    if (H5Tget_class(type) != H5T_COMPOUND || records->rank != 1)
        return hslab_fail(err, "%s:%s is not a list of records", file->name, path);

    struct record_list list = {.dataset = records, .type = type};
    records->type.size = H5Tget_size(type);
    if (find_stored_bytes(records, &list.mapped, err))
        return HSLAB_FAILED;
    /* Records with strings of variable length have another size in the file than in memory. */
    if (H5Dget_storage_size(records->id) != records->shape[0] * records->type.size)
        list.mapped = NULL;
    hslab_handle_drop(&records->id); /* each member starts as a copy, and must not share it */

    *count = (size_t)H5Tget_nmembers(type);
    *members = hslab_alloc(pool, *count, sizeof(struct hslab_dataset *), err);
    if (!*members)
        return HSLAB_FAILED;
    for (size_t i = 0; i < *count; i++)
        if (open_member(pool, &(*members)[i], &list, (unsigned)i, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static bool has_type_and_shape(const struct hslab_dataset *dataset, struct hslab_type type,
                               size_t rank, const size_t *shape)
{
    if (dataset->unreadable || dataset->rank != rank || dataset->type.kind != type.kind)
        return false;
    if (type.kind != HSLAB_STRING && dataset->type.size != type.size)
        return false;
    for (size_t axis = 0; axis < rank; axis++)
        if (shape[axis] != HSLAB_ANY && shape[axis] != dataset->shape[axis])
            return false;
    return true;
}

enum hslab_status hslab_dataset_expect(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                       struct hslab_file *file, const char *path,
                                       struct hslab_type type, size_t rank, const size_t *shape,
                                       struct hslab_error *err)
{
    if (hslab_dataset_open(pool, dataset, file, path, err))
        return HSLAB_FAILED;
    if (!has_type_and_shape(*dataset, type, rank, shape))
        return hslab_fail(err, "%s:%s: unexpected type or shape", file->name, path);
    return HSLAB_OK;
}
