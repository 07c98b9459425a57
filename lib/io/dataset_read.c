/* Reading a dataset in the fastest way that its storage allows. dataset.h lists the ways. */
#include "io/dataset.h"

#include "io/stored/values.h"
#include "kernel/kernel.h"

/* Whether a slab takes the whole of every axis after the given one. */
static bool is_whole_after(const struct hslab_dataset *dataset, const struct hslab_hyperslab *slab,
                           size_t axis)
{
    for (size_t later = axis + 1; later < dataset->rank; later++)
        if (slab->count[later] != dataset->shape[later])
            return false;
    return true;
}

/*
 * Copy a slab from the mapping, by recursion over the axes. from points to the part of the array
 * that the indices of the earlier axes select. Returns the end of what was written to out.
 */
static char *copy_mapped(const struct hslab_dataset *dataset, size_t axis, const char *from,
                         const struct hslab_hyperslab *slab, char *out)
{
    const size_t values_per_index = hslab_dataset_size(dataset, axis + 1);
    const size_t stride = values_per_index * dataset->type.size;
    const size_t step = slab->step[axis];
    from += slab->start[axis] * stride;

    if (!is_whole_after(dataset, slab, axis)) {
        for (size_t i = 0; i < slab->count[axis]; i++)
            out = copy_mapped(dataset, axis + 1, from + i * step * stride, slab, out);
        return out;
    }

    /* The values under each index lie together. With a step of 1, those of all indices do. */
    const size_t run = step == 1 ? slab->count[axis] : 1;
    for (size_t i = 0; i < slab->count[axis]; i += run) {
        const char *values = from + i * step * stride;
        if (dataset->swapped)
            hslab_kernels->swap(out, values, run * values_per_index, dataset->type.size);
        else
            memcpy(out, values, run * stride);
        out += run * stride;
    }
    return out;
}

enum hslab_status hslab_dataset_read_slab(struct hslab_dataset *dataset,
                                          const struct hslab_hyperslab *slab, void *out,
                                          struct hslab_error *err)
{
    if (dataset->mapped) {
        copy_mapped(dataset, 0, dataset->mapped, slab, out);
        return HSLAB_OK;
    }
    if (dataset->read_slab)
        return dataset->read_slab(dataset, slab, out, err);
    return hslab_values_read(dataset, slab, out, err);
}

enum hslab_status hslab_dataset_read(struct hslab_dataset *dataset, const size_t *start,
                                     const size_t *count, void *out, struct hslab_error *err)
{
    if (dataset->unreadable)
        return hslab_fail(err, "%s:%s %s", dataset->file->name, dataset->path, dataset->unreadable);

    struct hslab_hyperslab slab = hslab_whole_rows(dataset, 0, 1);
    size_t values = 1;
    for (size_t axis = 0; axis < dataset->rank; axis++) {
        if (hslab_saturating_sum(start[axis], count[axis]) > dataset->shape[axis])
            return hslab_fail(err, "%s:%s: shorter than its index says", dataset->file->name,
                              dataset->path);
        slab.start[axis] = start[axis];
        slab.count[axis] = count[axis];
        values *= count[axis];
    }
    if (values == 0)
        return HSLAB_OK;

    if (dataset->read)
        return dataset->read(dataset, start, count, out, err);
    return hslab_dataset_read_slab(dataset, &slab, out, err);
}

enum hslab_status hslab_dataset_rows(struct hslab_dataset *dataset, size_t first, size_t n,
                                     void *out, struct hslab_error *err)
{
    const struct hslab_hyperslab slab = hslab_whole_rows(dataset, first, n);
    return hslab_dataset_read(dataset, slab.start, slab.count, out, err);
}

enum hslab_status hslab_dataset_load(struct hslab_pool *pool, const void **values,
                                     struct hslab_dataset *dataset, struct hslab_error *err)
{
    *values = hslab_dataset_in_place(dataset);
    if (*values)
        return HSLAB_OK;
    void *copy = hslab_alloc_bulk(pool, hslab_dataset_size(dataset, 0), dataset->type.size, err);
    if (!copy)
        return HSLAB_FAILED;
    *values = copy;
    return hslab_dataset_rows(dataset, 0, dataset->shape[0], copy, err);
}
