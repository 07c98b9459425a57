#include "format/array/binary.h"

#include "format/array/npy.h"

bool hslab_is_binary_array(const struct hslab_evidence *evidence)
{
    const bool is_hdf5 = evidence->id >= 0;
    if (is_hdf5 || evidence->path)
        return false;
    const bool has_dtype = hslab_view_option(evidence->view, hslab_dtype_option.name) != NULL;
    return has_dtype || hslab_file_is_npy(evidence->file);
}

static void reverse_shape(struct hslab_dataset *dataset)
{
    for (size_t axis = 0; axis < dataset->rank / 2; axis++) {
        const size_t opposite = dataset->rank - 1 - axis;
        const size_t extent = dataset->shape[axis];
        dataset->shape[axis] = dataset->shape[opposite];
        dataset->shape[opposite] = extent;
    }
}

enum hslab_status hslab_binary_open(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                    bool *fortran, struct hslab_file *file,
                                    const struct hslab_view *view, size_t columns,
                                    struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *dataset, 1, err))
        return HSLAB_FAILED;
    (*dataset)->file = file;

    /* A .npy file is read as raw binary only with an offset, which is meant to skip its header. */
    const bool has_dtype = hslab_view_option(view, hslab_dtype_option.name) != NULL;
    const bool has_offset = hslab_view_option(view, hslab_offset_option.name) != NULL;
    if (has_dtype && !has_offset && hslab_file_is_npy(file))
        return hslab_fail(err, "%s: describes itself; --dtype is for raw binary", file->name);

    enum hslab_status status;
    if (has_dtype)
        status = hslab_raw_describe(*dataset, fortran, view, columns, err);
    else
        status = hslab_npy_describe(*dataset, fortran, err);
    if (status == HSLAB_OK && *fortran)
        reverse_shape(*dataset); /* a dataset is always in C order */
    return status;
}
