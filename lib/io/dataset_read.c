/* Reading a dataset by the fastest way that it allows. */
#include "io/hdf5/chunk.h"
#include "io/hdf5/decode.h"
#include "kernel/kernel.h"
#include "kernel/move.h"

/* Copy the part of a slab that lies under one index of each axis before axis. */
static char *copy_mapped(const struct hslab_dataset *d, size_t axis, const char *from,
                         const struct hslab_hyperslab *slab, char *out)
{
    const size_t inner = hslab_dataset_size(d, axis + 1), stride = inner * d->type.size;
    bool whole = true;
    for (size_t a = axis + 1; a < d->rank; a++)
        whole &= slab->count[a] == d->shape[a];
    const size_t together = whole && slab->step[axis] == 1 ? slab->count[axis] : 1;
    for (size_t i = 0; i < slab->count[axis]; i += together) {
        const char *part = from + (slab->start[axis] + i * slab->step[axis]) * stride;
        if (!whole) {
            out = copy_mapped(d, axis + 1, part, slab, out);
            continue;
        }
        if (d->swapped)
            hslab_kernels->swap(out, part, together * inner, d->type.size);
        else
            memcpy(out, part, together * stride);
        out += together * stride;
    }
    return out;
}

/* Read whole rows, a chunk at a time. */
static enum hslab_status read_chunks(struct hslab_dataset *d, size_t first, size_t n, char *out,
                                     struct hslab_error *err)
{
    const size_t row = hslab_dataset_size(d, 1) * d->type.size;
    for (size_t end = first + n, count; first < end; first += count, out += count * row) {
        count = hslab_min(end - first, d->chunk[0] - first % d->chunk[0]);
        const struct hslab_hyperslab slab = hslab_whole_rows(d, first, count);
        if (!hslab_chunks_read(d, first, count, out) && hslab_dataset_decode(d, &slab, out, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_dataset_read_slab(struct hslab_dataset *dataset,
                                          const struct hslab_hyperslab *slab, void *out,
                                          struct hslab_error *err)
{
    const size_t row = hslab_dataset_size(dataset, 1) * dataset->type.size;
    if (dataset->records)
        hslab_copy_strided(out, row, dataset->records + slab->start[0] * dataset->record_size,
                           dataset->record_size, slab->count[0], row);
    else if (dataset->mapped)
        copy_mapped(dataset, 0, dataset->mapped, slab, out);
    else
        return hslab_dataset_decode(dataset, slab, out, err);
    return HSLAB_OK;
}

enum hslab_status hslab_dataset_read(struct hslab_dataset *dataset, const size_t *start,
                                     const size_t *count, void *out, struct hslab_error *err)
{
    struct hslab_hyperslab slab = hslab_whole_rows(dataset, 0, 1);
    size_t n = 1;
    if (dataset->unreadable)
        return hslab_fail(err, "%s:%s %s", dataset->file->name, dataset->path, dataset->unreadable);
    for (size_t axis = 0; axis < dataset->rank; axis++) {
        if (hslab_saturating_sum(start[axis], count[axis]) > dataset->shape[axis])
            return hslab_fail(err, "%s:%s: shorter than its index says", dataset->file->name,
                              dataset->path);
        slab.start[axis] = start[axis];
        n *= slab.count[axis] = count[axis];
    }
    if (!n)
        return HSLAB_OK;
    if (dataset->read)
        return dataset->read(dataset, start, count, out, err);
    if (dataset->chunking && n == count[0] * hslab_dataset_size(dataset, 1))
        return read_chunks(dataset, start[0], count[0], out, err);
    return dataset->variable_strings ? hslab_dataset_strings(dataset, &slab, n, out, err)
                                     : hslab_dataset_read_slab(dataset, &slab, out, err);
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
    *values = copy;
    return !copy || hslab_dataset_rows(dataset, 0, dataset->shape[0], copy, err);
}
