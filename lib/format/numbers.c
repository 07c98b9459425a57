#include "format/numbers.h"

#include <float.h>

#include "kernel/kernel.h"

enum hslab_status hslab_load_numbers(struct hslab_pool *pool, struct hslab_numbers *numbers,
                                     struct hslab_file *file, const char *path, size_t rows,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_dataset *dataset;
    if (hslab_dataset_open(&local, &dataset, file, path, err))
        return HSLAB_FAILED;
    const bool has_numbers = !dataset->unreadable && dataset->type.kind != HSLAB_STRING;
    if (!has_numbers || (rows != HSLAB_ANY && dataset->shape[0] != rows))
        return hslab_fail(err, "%s:%s: unexpected type or shape", file->name, path);

    const size_t count = hslab_dataset_size(dataset, 0);
    const void *stored;
    double *values;
    if (hslab_dataset_load(&local, &stored, dataset, err) || HSLAB_NEW(pool, values, count, err))
        return HSLAB_FAILED;
    hslab_kernels->widen(values, stored, count, dataset->type, false);
    *numbers = (struct hslab_numbers){
        .values = values,
        .rows = dataset->shape[0],
        .per_row = hslab_dataset_size(dataset, 1),
        .resolution = hslab_same_type(dataset->type, HSLAB_F32) ? FLT_EPSILON : DBL_EPSILON,
    };
    return HSLAB_OK;
}
