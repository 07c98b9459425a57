/* Packed and missing values, as the CF conventions describe them. */
#include "format/cf.h"

#include <math.h>

#include "kernel/kernel.h"

#define MOST_MARKS 9 /* one _FillValue, and several missing_values */
#define STEP 512

struct lens {
    struct hslab_dataset *packed;
    bool scaled;
    double scale, offset, marks[MOST_MARKS];
    size_t mark_count;
};

static enum hslab_status read_unpacked(struct hslab_dataset *dataset, const size_t *start,
                                       const size_t *count, void *out, struct hslab_error *err)
{
    const struct lens *lens = dataset->lens;
    const struct hslab_type type = lens->packed->type;
    size_t n = 1;
    for (size_t axis = 0; axis < dataset->rank; axis++)
        n *= count[axis];
    /* Read into the end of out, where the wider values reach each packed one only after its use. */
    char *packed = (char *)out + n * (dataset->type.size - type.size);
    if (hslab_dataset_read(lens->packed, start, count, packed, err))
        return HSLAB_FAILED;
    for (size_t done = 0; done < n; done += STEP) {
        const size_t step = hslab_min(n - done, STEP);
        double values[STEP];
        hslab_kernels->widen(values, packed + done * type.size, step, type, false);
        for (size_t m = 0; m < lens->mark_count; m++)
            for (size_t i = 0; i < step; i++)
                values[i] = values[i] == lens->marks[m] ? NAN : values[i];
        for (size_t i = 0; lens->scaled && i < step; i++)
            values[i] = values[i] * lens->scale + lens->offset;
        hslab_narrow((char *)out + done * dataset->type.size, dataset->type, values, step);
    }
    return HSLAB_OK;
}

static enum hslab_status read_attributes(struct lens *lens, struct hslab_error *err)
{
    const struct hslab_dataset *d = lens->packed;
    hid_t id;
    if (hslab_file_hdf5(d->file, &id, err))
        return HSLAB_FAILED;
    const size_t scales = hslab_h5_numbers(id, d->path, "scale_factor", &lens->scale, 1);
    const size_t offsets = hslab_h5_numbers(id, d->path, "add_offset", &lens->offset, 1);
    if (!scales && H5Aexists_by_name(id, d->path, "scale_factor", H5P_DEFAULT) > 0)
        return hslab_fail(err, "%s:%s: its scale_factor is not one number", d->file->name, d->path);
    lens->scaled = scales || offsets;
    lens->mark_count = hslab_h5_numbers(id, d->path, "_FillValue", lens->marks, 1);
    lens->mark_count += hslab_h5_numbers(id, d->path, "missing_value",
                                         lens->marks + lens->mark_count, MOST_MARKS - 1);
    /* Writers often give a float32 variable a float64 mark, such as 1e20. */
    for (size_t m = 0; hslab_same_type(d->type, HSLAB_F32) && m < lens->mark_count; m++)
        lens->marks[m] = (float)lens->marks[m];
    return HSLAB_OK;
}

enum hslab_status hslab_dataset_unpack(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                       struct hslab_error *err)
{
    struct hslab_dataset *packed = *dataset, *d;
    struct lens found = {packed, .scale = 1}, *lens;
    if (!packed->path || packed->unreadable || packed->type.kind == HSLAB_STRING)
        return HSLAB_OK;
    if (read_attributes(&found, err))
        return HSLAB_FAILED;
    const bool real = packed->type.kind == HSLAB_FLOAT;
    /* 64-bit integers are usually identifiers, which float64 would round. */
    if (!found.scaled && (!found.mark_count || (!real && packed->type.size == 8)))
        return HSLAB_OK;
    packed->masked = true;
    if (!found.scaled && found.mark_count == 1 && isnan(found.marks[0]))
        return HSLAB_OK;
    if (HSLAB_NEW(pool, lens, 1, err) || HSLAB_NEW(pool, d, 1, err))
        return HSLAB_FAILED;
    *lens = found;
    *d = *packed;
    d->type = real && !found.scaled ? packed->type : HSLAB_F64;
    d->mapped = NULL;
    d->read = read_unpacked;
    d->lens = lens;
    *dataset = d;
    return HSLAB_OK;
}
