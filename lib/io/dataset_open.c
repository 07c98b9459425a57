/* Opening an HDF5 dataset, or the members of its records. */
#include "io/dataset.h"

#include "io/stored/open.h"
#include "io/stored/types.h"
#include "io/stored/values.h"

/* A dataset of the elements of a stored one, whose type is yet to be set. NULL on failure. */
static struct hslab_dataset *start_dataset(struct hslab_pool *pool, struct hslab_stored *stored,
                                           struct hslab_error *err)
{
    struct hslab_dataset *dataset;
    if (HSLAB_NEW(pool, dataset, 1, err) || HSLAB_NEW(pool, dataset->values, 1, err))
        return NULL;
    dataset->file = stored->file;
    dataset->path = stored->path;
    dataset->rank = stored->scalar ? 0 : stored->rank;
    memcpy(dataset->shape, stored->shape, sizeof dataset->shape);
    memcpy(dataset->chunk, stored->chunk, sizeof dataset->chunk);
    dataset->values->stored = stored;
    return dataset;
}

enum hslab_status hslab_dataset_describe(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                         struct hslab_file *file, const char *path,
                                         struct hslab_error *err)
{
    struct hslab_stored *stored;
    if (hslab_stored_open(pool, &stored, file, path, err))
        return HSLAB_FAILED;
    HSLAB_H5 type = H5Dget_type(stored->id);
    *dataset = start_dataset(pool, stored, err);
    if (!*dataset || hslab_choose_type(pool, *dataset, type, err))
        return HSLAB_FAILED;
    hslab_handle_drop(&stored->id); /* most datasets never need HDF5 again */
    return HSLAB_OK;
}

static enum hslab_status describe_member(struct hslab_pool *pool, struct hslab_dataset **result,
                                         struct hslab_stored *stored, hid_t record, unsigned index,
                                         struct hslab_error *err)
{
    struct hslab_dataset *member = start_dataset(pool, stored, err);
    if (!member)
        return HSLAB_FAILED;
    char *name = H5Tget_member_name(record, index);
    member->member = hslab_format(pool, err, "%s", name ? name : "");
    H5free_memory(name);
    if (!member->member)
        return HSLAB_FAILED;

    *result = member;
    member->values->offset = H5Tget_member_offset(record, index);
    HSLAB_H5 type = H5Tget_member_type(record, index);
    return hslab_choose_type(pool, member, type, err);
}

enum hslab_status hslab_dataset_members(struct hslab_pool *pool, struct hslab_dataset ***members,
                                        size_t *count, struct hslab_file *file, const char *path,
                                        struct hslab_error *err)
{
    struct hslab_stored *stored;
    if (hslab_stored_open(pool, &stored, file, path, err))
        return HSLAB_FAILED;
    HSLAB_H5 record = H5Dget_type(stored->id);
    if (H5Tget_class(record) != H5T_COMPOUND || stored->scalar || stored->rank != 1)
        return hslab_fail(err, "%s:%s is not a list of records", file->name, path);

    *count = (size_t)H5Tget_nmembers(record);
    *members = hslab_alloc(pool, *count, sizeof(struct hslab_dataset *), err);
    if (!*members)
        return HSLAB_FAILED;
    for (size_t i = 0; i < *count; i++)
        if (describe_member(pool, &(*members)[i], stored, record, (unsigned)i, err))
            return HSLAB_FAILED;
    hslab_handle_drop(&stored->id);
    return HSLAB_OK;
}

enum hslab_status hslab_dataset_measure(struct hslab_dataset *dataset, struct hslab_error *err)
{
    if (!dataset->unmeasured)
        return HSLAB_OK;
    if (hslab_values_measure(dataset, &dataset->type.size, err))
        return HSLAB_FAILED;
    dataset->unmeasured = false;
    return HSLAB_OK;
}

enum hslab_status hslab_dataset_open(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                     struct hslab_file *file, const char *path,
                                     struct hslab_error *err)
{
    return hslab_dataset_describe(pool, dataset, file, path, err) ||
           hslab_dataset_measure(*dataset, err);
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
