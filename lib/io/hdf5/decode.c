#include "io/hdf5/decode.h"

#include <limits.h>

#include "io/hdf5/reference.h"

#define CHUNK_CACHE_BYTES (16 * HSLAB_MIB)
#define CHUNK_CACHE_SLOTS 4099 /* a prime, as HDF5 asks */
#define ROWS_MEASURED_AT_ONCE 65536

enum hslab_status hslab_dataset_reopen(struct hslab_dataset *dataset, struct hslab_error *err)
{
    if (dataset->id >= 0)
        return HSLAB_OK;
    hid_t file;
    if (hslab_file_hdf5(dataset->file, &file, err))
        return HSLAB_FAILED;

    /* The rank is still 0 when a dataset is opened to be examined, and that needs no cache. */
    const size_t slots = dataset->rank > 0 ? CHUNK_CACHE_SLOTS : 0;
    HSLAB_H5 access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, slots, CHUNK_CACHE_BYTES, 1);
    dataset->id = H5Dopen2(file, dataset->path, access);
    if (dataset->id < 0)
        return hslab_fail_h5(err, dataset->file->name, dataset->path);
    hslab_handle_hold(&dataset->id);
    return HSLAB_OK;
}

bool hslab_dataset_is_local(const struct hslab_dataset *dataset)
{
    char name[PATH_MAX];
    if (H5Fget_name(dataset->id, name, sizeof name) < 0)
        return false;
    return strcmp(name, dataset->file->name) == 0;
}

hid_t hslab_dataset_memory_type(const struct hslab_dataset *dataset, hid_t stored)
{
    if (dataset->references)
        return H5Tcopy(H5T_STD_REF_DSETREG);
    const hid_t type = hslab_h5_type(dataset->type);
    /* HDF5 converts no strings between character sets, so read them in the stored one. */
    if (dataset->type.kind == HSLAB_STRING)
        H5Tset_cset(type, H5Tget_cset(stored));
    if (dataset->variable_strings)
        H5Tset_size(type, H5T_VARIABLE);
    return type;
}

hid_t hslab_member_value_type(hid_t compound, const char *member, hsize_t *shape, int *rank)
{
    const int index = H5Tget_member_index(compound, member);
    HSLAB_H5 type = H5Tget_member_type(compound, (unsigned)index);
    if (H5Tget_class(type) == H5T_ARRAY && H5Tget_array_ndims(type) < HSLAB_MAX_RANK) {
        *rank = H5Tget_array_dims2(type, shape);
        return H5Tget_super(type);
    }
    *rank = 0;
    return H5Tcopy(type);
}

/* A compound type with only dataset->member in it. HDF5 picks that from each record by name. */
static hid_t single_member_type(const struct hslab_dataset *dataset, hid_t stored)
{
    hsize_t shape[HSLAB_MAX_RANK];
    int rank;
    HSLAB_H5 stored_value = hslab_member_value_type(stored, dataset->member, shape, &rank);
    HSLAB_H5 value = hslab_dataset_memory_type(dataset, stored_value);
    HSLAB_H5 row = rank != 0 ? H5Tarray_create2(value, (unsigned)rank, shape) : H5Tcopy(value);
    const hid_t compound = H5Tcreate(H5T_COMPOUND, H5Tget_size(row));
    H5Tinsert(compound, dataset->member, 0, row);
    return compound;
}

enum hslab_status hslab_dataset_decode(struct hslab_dataset *dataset,
                                       const struct hslab_hyperslab *slab, void *out,
                                       struct hslab_error *err)
{
    if (hslab_dataset_reopen(dataset, err))
        return HSLAB_FAILED;
    hsize_t start[HSLAB_MAX_RANK];
    hsize_t step[HSLAB_MAX_RANK];
    hsize_t count[HSLAB_MAX_RANK];
    for (size_t axis = 0; axis < dataset->rank; axis++) {
        start[axis] = slab->start[axis];
        step[axis] = slab->step[axis];
        count[axis] = slab->count[axis];
    }

    /* To HDF5 a list of records has one axis. A member's further axes are part of its type. */
    const int stored_rank = dataset->member ? 1 : (int)dataset->rank;
    HSLAB_H5 stored = H5Dget_type(dataset->id);
    HSLAB_H5 type = dataset->member ? single_member_type(dataset, stored)
                                    : hslab_dataset_memory_type(dataset, stored);
    HSLAB_H5 space = H5Dget_space(dataset->id);
    HSLAB_H5 memory = H5Screate_simple(stored_rank, count, NULL);
    if (stored_rank > 0 && H5Sselect_hyperslab(space, H5S_SELECT_SET, start, step, count, NULL) < 0)
        return hslab_fail_h5(err, dataset->file->name, dataset->path);
    if (H5Dread(dataset->id, type, memory, space, H5P_DEFAULT, out) < 0)
        return hslab_fail_h5(err, dataset->file->name, dataset->path);
    return HSLAB_OK;
}

/* Store text as value i of out or, if out is NULL, widen the dataset's type to hold the text. */
static void store_or_measure(struct hslab_dataset *dataset, char *out, size_t i, const char *text)
{
    if (out)
        strncpy(out + i * dataset->type.size, text, dataset->type.size);
    else
        dataset->type.size = hslab_max(dataset->type.size, strlen(text));
}

/* Read the n region references of a slab, and pass the text of each to store_or_measure(). */
static enum hslab_status read_references(struct hslab_dataset *dataset,
                                         const struct hslab_hyperslab *slab, size_t n, char *out,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t size = sizeof(hdset_reg_ref_t);
    char *references;
    if (HSLAB_NEW(&local, references, hslab_saturating_product(n, size), err) ||
        hslab_dataset_decode(dataset, slab, references, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        const char *text = hslab_reference_text(&local, dataset->id, references + i * size,
                                                dataset->file->name, err);
        if (!text)
            return HSLAB_FAILED;
        store_or_measure(dataset, out, i, text);
    }
    return HSLAB_OK;
}

/* Read the n strings or references of a slab, and pass each to store_or_measure(). */
static enum hslab_status read_strings(struct hslab_dataset *dataset,
                                      const struct hslab_hyperslab *slab, size_t n, char *out,
                                      struct hslab_error *err)
{
    if (dataset->references)
        return read_references(dataset, slab, n, out, err);

    HSLAB_SCOPED struct hslab_pool local = {0};
    char *bytes;
    if (HSLAB_NEW(&local, bytes, hslab_saturating_product(n, sizeof(char *)), err))
        return HSLAB_FAILED;
    char **strings = (char **)bytes;

    /* HDF5 allocates the strings. Even a failed read may leave some that have to be freed. */
    const enum hslab_status status = hslab_dataset_decode(dataset, slab, strings, err);
    for (size_t i = 0; i < n; i++) {
        store_or_measure(dataset, out, i, strings[i] ? strings[i] : "");
        H5free_memory(strings[i]);
    }
    return status;
}

enum hslab_status hslab_dataset_decode_strings(struct hslab_dataset *dataset,
                                               const struct hslab_hyperslab *slab, size_t n,
                                               char *out, struct hslab_error *err)
{
    return read_strings(dataset, slab, n, out, err);
}

enum hslab_status hslab_dataset_measure_strings(struct hslab_dataset *dataset,
                                                struct hslab_error *err)
{
    for (size_t first = 0; first < dataset->shape[0]; first += ROWS_MEASURED_AT_ONCE) {
        const size_t rows = hslab_min(dataset->shape[0] - first, ROWS_MEASURED_AT_ONCE);
        const size_t n = hslab_saturating_product(rows, hslab_dataset_size(dataset, 1));
        const struct hslab_hyperslab slab = hslab_whole_rows(dataset, first, rows);
        if (read_strings(dataset, &slab, n, NULL, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
