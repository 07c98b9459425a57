#include "format/cf.h"

#include <math.h>

#include "kernel/kernel.h"

#define MOST_MISSING_VALUES 8 /* in the attribute missing_value */
#define BATCH 512             /* values that are unpacked at a time */

/* The read_context of an unpacked dataset. */
struct packing {
    struct hslab_dataset *packed;
    bool scaled; /* it has scale_factor or add_offset */
    double scale, offset;
    double missing[1 + MOST_MISSING_VALUES]; /* the stored values that mean "missing" */
    size_t missing_count;
};

static void unpack_batch(const struct packing *packing, double *values, size_t n)
{
    for (size_t m = 0; m < packing->missing_count; m++) {
        const double missing = packing->missing[m];
        for (size_t i = 0; i < n; i++)
            values[i] = values[i] == missing ? NAN : values[i];
    }
    if (!packing->scaled)
        return;
    for (size_t i = 0; i < n; i++)
        values[i] = values[i] * packing->scale + packing->offset;
}

static enum hslab_status read_unpacked(struct hslab_dataset *dataset, const size_t *start,
                                       const size_t *count, void *out, struct hslab_error *err)
{
    const struct packing *packing = dataset->read_context;
    const struct hslab_type packed_type = packing->packed->type;
    size_t total = 1;
    for (size_t axis = 0; axis < dataset->rank; axis++)
        total *= count[axis];

    /*
     * The packed values go into the end of out. The wider unpacked ones, written from its start,
     * then overwrite only packed values that have already been used.
     */
    char *packed = (char *)out + total * (dataset->type.size - packed_type.size);
    if (hslab_dataset_read(packing->packed, start, count, packed, err))
        return HSLAB_FAILED;

    for (size_t done = 0; done < total; done += BATCH) {
        const size_t n = hslab_min(total - done, BATCH);
        double values[BATCH];
        hslab_kernels->widen(values, packed + done * packed_type.size, n, packed_type, false);
        unpack_batch(packing, values, n);
        hslab_narrow((char *)out + done * dataset->type.size, dataset->type, values, n);
    }
    return HSLAB_OK;
}

static enum hslab_status read_packing(struct packing *packing, struct hslab_dataset *packed,
                                      struct hslab_error *err)
{
    *packing = (struct packing){.packed = packed, .scale = 1};
    const char *path = packed->path;
    hid_t file;
    if (hslab_file_hdf5(packed->file, &file, err))
        return HSLAB_FAILED;

    const bool has_scale = hslab_h5_numbers(file, path, "scale_factor", &packing->scale, 1) == 1;
    const bool has_offset = hslab_h5_numbers(file, path, "add_offset", &packing->offset, 1) == 1;
    if (!has_scale && H5Aexists_by_name(file, path, "scale_factor", H5P_DEFAULT) > 0)
        return hslab_fail(err, "%s:%s: its scale_factor is not one number", packed->file->name,
                          path);
    packing->scaled = has_scale || has_offset;

    double *missing = packing->missing;
    size_t count = hslab_h5_numbers(file, path, "_FillValue", missing, 1);
    count += hslab_h5_numbers(file, path, "missing_value", missing + count, MOST_MISSING_VALUES);
    packing->missing_count = count;

    /* Writers often give a float32 variable a float64 attribute, such as 1e20. */
    if (hslab_same_type(packed->type, HSLAB_F32))
        for (size_t m = 0; m < count; m++)
            missing[m] = (float)missing[m];
    return HSLAB_OK;
}

static bool should_unpack(const struct packing *packing)
{
    if (packing->scaled)
        return true;
    /* 64-bit integers are usually identifiers, which float64 would round. */
    const struct hslab_type type = packing->packed->type;
    if (hslab_is_integer(type) && type.size == sizeof(int64_t))
        return false;
    return packing->missing_count > 0;
}

enum hslab_status hslab_dataset_unpack(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                       struct hslab_error *err)
{
    struct hslab_dataset *packed = *dataset;
    if (!packed->path || packed->unreadable || packed->type.kind == HSLAB_STRING)
        return HSLAB_OK;
    struct packing found;
    if (read_packing(&found, packed, err))
        return HSLAB_FAILED;
    if (!should_unpack(&found))
        return HSLAB_OK;
    packed->meaning.has_missing = true;
    if (!found.scaled && found.missing_count == 1 && isnan(found.missing[0]))
        return HSLAB_OK; /* the stored values are already the unpacked ones */

    struct packing *packing;
    struct hslab_dataset *unpacked;
    if (HSLAB_NEW(pool, packing, 1, err) || HSLAB_NEW(pool, unpacked, 1, err))
        return HSLAB_FAILED;
    *packing = found;
    *unpacked = *packed;
    if (found.scaled || packed->type.kind != HSLAB_FLOAT)
        unpacked->type = HSLAB_F64;
    unpacked->mapped = NULL;
    unpacked->read = read_unpacked;
    unpacked->read_context = packing;
    *dataset = unpacked;
    return HSLAB_OK;
}
