/* Opening datasets, and having HDF5 decode them. */
#include "io/dataset.h"

#include "io/hdf5/chunk.h"
#include "io/hdf5/decode.h"
#include "io/hdf5/reference.h"

#define CHUNK_CACHE (16 * HSLAB_MIB)
#define CHUNK_SLOTS 4099 /* a prime, as HDF5 asks */
#define STRING_BATCH 65536

size_t hslab_dataset_size(const struct hslab_dataset *dataset, size_t first)
{
    size_t size = 1;
    for (size_t axis = first; axis < dataset->rank; axis++)
        size = hslab_saturating_product(size, dataset->shape[axis]);
    return size;
}

const void *hslab_dataset_in_place(const struct hslab_dataset *dataset)
{
    const bool aligned =
        dataset->type.kind == HSLAB_STRING || (uintptr_t)dataset->mapped % dataset->type.size == 0;
    return aligned && !dataset->swapped ? dataset->mapped : NULL;
}

enum hslab_status hslab_dataset_reopen(struct hslab_dataset *d, struct hslab_error *err)
{
    hid_t file;
    if (d->id >= 0)
        return HSLAB_OK;
    if (hslab_file_hdf5(d->file, &file, err))
        return HSLAB_FAILED;
    HSLAB_H5 access = H5Pcreate(H5P_DATASET_ACCESS);
    /* While it is only being examined, a cache would only take time to make. */
    H5Pset_chunk_cache(access, d->rank ? CHUNK_SLOTS : 0, CHUNK_CACHE, 1);
    d->id = H5Dopen2(file, d->path, access);
    if (d->id < 0)
        return hslab_fail_h5(err, d->file->name, d->path);
    hslab_handle_hold(&d->id);
    return HSLAB_OK;
}

static void choose_type(struct hslab_dataset *d, hid_t stored)
{
    const H5T_class_t class = H5Tget_class(stored);
    const size_t size = H5Tget_size(stored);
    d->type = (struct hslab_type){HSLAB_UINT, 1};
    if (class == H5T_ENUM) {
        HSLAB_H5 base = H5Tget_super(stored);
        choose_type(d, base);
    } else if (class == H5T_STRING) {
        d->variable_strings = H5Tis_variable_str(stored) > 0;
        d->type = (struct hslab_type){HSLAB_STRING, d->variable_strings ? 1 : size};
    } else if (H5Tequal(stored, H5T_STD_REF_DSETREG) > 0) {
        d->variable_strings = d->references = true;
        d->type = HSLAB_RAW(1);
    } else if (class != H5T_INTEGER && class != H5T_FLOAT) {
        d->compound = class == H5T_COMPOUND;
        d->unreadable =
            class == H5T_COMPOUND ? "has a compound type" : "holds neither numbers nor text";
    } else if (size > 8) {
        d->unreadable = "holds numbers of more than 64 bits";
    } else if (class == H5T_FLOAT) {
        d->type = size > 4 ? HSLAB_F64 : HSLAB_F32;
    } else {
        d->type.kind = H5Tget_sign(stored) == H5T_SGN_NONE ? HSLAB_UINT : HSLAB_INT;
        while (d->type.size < size)
            d->type.size *= 2;
    }
}

/* HDF5 converts no strings between character sets, so read them in the stored one. */
static hid_t memory_type(const struct hslab_dataset *d, hid_t stored)
{
    if (d->references)
        return H5Tcopy(H5T_STD_REF_DSETREG);
    const hid_t type = hslab_h5_type(d->type);
    if (d->type.kind == HSLAB_STRING)
        H5Tset_cset(type, H5Tget_cset(stored));
    if (d->variable_strings)
        H5Tset_size(type, H5T_VARIABLE);
    return type;
}

bool hslab_dataset_is_local(const struct hslab_dataset *d)
{
    char holder[4096];
    return H5Fget_name(d->id, holder, sizeof holder) >= 0 && !strcmp(holder, d->file->name);
}

/* Point *data at the stored bytes, if they lie together in the file's mapping. */
static enum hslab_status locate(const struct hslab_dataset *d, const char **data,
                                struct hslab_error *err)
{
    const haddr_t offset = H5Dget_offset(d->id);
    const size_t bytes = hslab_saturating_product(hslab_dataset_size(d, 0), d->type.size);

    if (offset == HADDR_UNDEF || H5Dget_storage_size(d->id) < bytes || !hslab_dataset_is_local(d))
        return HSLAB_OK;
    if (hslab_saturating_sum(offset, bytes) > d->file->size)
        return hslab_fail(err, "%s:%s: the data runs past the end of the file", d->file->name,
                          d->path);
    *data = d->file->data + offset;
    return HSLAB_OK;
}

static enum hslab_status find_mapping(struct hslab_dataset *d, hid_t stored,
                                      struct hslab_error *err)
{
    HSLAB_H5 type = memory_type(d, stored);
    const bool native = H5Tequal(type, stored) > 0;
    if (d->variable_strings ||
        (!native && (d->type.kind == HSLAB_STRING || H5Tset_order(type, H5T_ORDER_BE) < 0 ||
                     H5Tequal(type, stored) <= 0)))
        return HSLAB_OK;
    const enum hslab_status status = locate(d, &d->mapped, err);
    d->swapped = d->mapped && !native && d->type.size > 1;
    return status;
}

/* HDF5 reads the missing source of a virtual dataset as zeros, and reports nothing. */
static enum hslab_status check_sources(struct hslab_dataset *d, hid_t creation,
                                       struct hslab_error *err)
{
    size_t count = 0;
    if (H5Pget_layout(creation) == H5D_VIRTUAL)
        H5Pget_virtual_count(creation, &count);
    for (size_t i = 0; i < count; i++) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        char name[4096] = "", path[4096] = "";
        struct hslab_file *source;
        hid_t id;
        H5Pget_virtual_filename(creation, i, name, sizeof name);
        H5Pget_virtual_dsetname(creation, i, path, sizeof path);
        const char *file = !strcmp(name, ".") ? d->file->name
                           : *name == '/'     ? name
                                          : hslab_sibling_path(&local, d->file->name, name, err);
        if (!file || hslab_file_open(&local, &source, file, err) ||
            hslab_file_hdf5(source, &id, err) ||
            (hslab_h5_object_type(id, path) != H5I_DATASET &&
             hslab_fail(err, "%s: no dataset '%s'", file, path)))
            return hslab_fail_within(err, "%s:%s: source of the virtual dataset", d->file->name,
                                     d->path);
    }
    return HSLAB_OK;
}

static enum hslab_status examine_layout(struct hslab_pool *pool, struct hslab_dataset *d,
                                        struct hslab_error *err)
{
    HSLAB_H5 creation = H5Dget_create_plist(d->id);
    hsize_t chunk[HSLAB_MAX_RANK] = {0};
    if (H5Pget_layout(creation) == H5D_CHUNKED)
        H5Pget_chunk(creation, HSLAB_MAX_RANK, chunk);
    for (size_t axis = 0; axis < d->rank; axis++)
        d->chunk[axis] = chunk[axis];
    HSLAB_H5 stored = H5Dget_type(d->id);
    HSLAB_H5 wanted = memory_type(d, stored);
    return (!d->variable_strings && H5Tequal(stored, wanted) > 0 &&
            hslab_chunks_examine(pool, d, creation, err)) ||
           check_sources(d, creation, err);
}

/* The type of one value of a member, and the axes that it adds. */
static hid_t member_element(hid_t compound, const char *member, hsize_t *shape, int *rank)
{
    HSLAB_H5 type = H5Tget_member_type(compound, (unsigned)H5Tget_member_index(compound, member));
    const bool array = H5Tget_class(type) == H5T_ARRAY && H5Tget_array_ndims(type) < HSLAB_MAX_RANK;
    *rank = array ? H5Tget_array_dims2(type, shape) : 0;
    return array ? H5Tget_super(type) : H5Tcopy(type);
}

/* A compound of that member alone, which HDF5 picks from the stored one by name. */
static hid_t member_type(const struct hslab_dataset *d, hid_t stored)
{
    hsize_t shape[HSLAB_MAX_RANK];
    int rank;
    HSLAB_H5 element = member_element(stored, d->member, shape, &rank);
    HSLAB_H5 one = memory_type(d, element);
    HSLAB_H5 row = rank ? H5Tarray_create2(one, (unsigned)rank, shape) : H5Tcopy(one);
    const hid_t compound = H5Tcreate(H5T_COMPOUND, H5Tget_size(row));
    H5Tinsert(compound, d->member, 0, row);
    return compound;
}

enum hslab_status hslab_dataset_decode(struct hslab_dataset *d, const struct hslab_hyperslab *slab,
                                       void *out, struct hslab_error *err)
{
    hsize_t first[HSLAB_MAX_RANK], step[HSLAB_MAX_RANK], extent[HSLAB_MAX_RANK];
    if (hslab_dataset_reopen(d, err))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < d->rank; axis++) {
        first[axis] = slab->start[axis];
        step[axis] = slab->step[axis];
        extent[axis] = slab->count[axis];
    }
    HSLAB_H5 stored = H5Dget_type(d->id);
    HSLAB_H5 type = d->member ? member_type(d, stored) : memory_type(d, stored);
    HSLAB_H5 space = H5Dget_space(d->id);
    HSLAB_H5 memory = H5Screate_simple(d->member ? 1 : (int)d->rank, extent, NULL);
    if ((d->rank && H5Sselect_hyperslab(space, H5S_SELECT_SET, first, step, extent, NULL) < 0) ||
        H5Dread(d->id, type, memory, space, H5P_DEFAULT, out) < 0)
        return hslab_fail_h5(err, d->file->name, d->path);
    return HSLAB_OK;
}

/* Copy n strings of variable length into out or, if that is NULL, widen the type to hold them. */
enum hslab_status hslab_dataset_strings(struct hslab_dataset *d, const struct hslab_hyperslab *slab,
                                        size_t n, char *out, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    char *stored; /* pointers or references */
    const size_t size = d->references ? sizeof(hdset_reg_ref_t) : sizeof(char *);
    if (HSLAB_NEW(&local, stored, hslab_saturating_product(n, size), err))
        return HSLAB_FAILED;
    enum hslab_status status = hslab_dataset_decode(d, slab, stored, err);
    for (size_t i = 0; i < n; i++) {
        char *text = d->references ? NULL : ((char **)stored)[i];
        if (d->references && !status)
            status = HSLAB_CHECK_POINTER(
                text = hslab_reference_text(&local, d->id, stored + i * size, d->file->name, err));
        if (out)
            strncpy(out + i * d->type.size, text ? text : "", d->type.size);
        else
            d->type.size = hslab_max(d->type.size, text ? strlen(text) : 0);
        if (!d->references)
            H5free_memory(text);
    }
    return status;
}

struct hslab_hyperslab hslab_whole_rows(const struct hslab_dataset *d, size_t first, size_t n)
{
    struct hslab_hyperslab slab = {.start = {first}};
    for (size_t axis = 0; axis < HSLAB_MAX_RANK; axis++) {
        slab.step[axis] = 1;
        slab.count[axis] = axis ? d->shape[axis] : n;
    }
    return slab;
}

static enum hslab_status measure_strings(struct hslab_dataset *d, struct hslab_error *err)
{
    for (size_t first = 0; first < d->shape[0]; first += STRING_BATCH) {
        const size_t n = hslab_min(d->shape[0] - first, STRING_BATCH);
        const struct hslab_hyperslab slab = hslab_whole_rows(d, first, n);
        if (hslab_dataset_strings(d, &slab, hslab_saturating_product(n, hslab_dataset_size(d, 1)),
                                  NULL, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_dataset_open(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                     struct hslab_file *file, const char *path,
                                     struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *dataset, 1, err))
        return HSLAB_FAILED;
    struct hslab_dataset *d = *dataset;
    *d = (struct hslab_dataset){.file = file, .id = H5I_INVALID_HID, .shape = {1}};
    if (HSLAB_FORMAT(pool, d->path, err, "%s", path) ||
        hslab_defer(pool, hslab_handle_drop, &d->id, err) || hslab_dataset_reopen(d, err))
        return HSLAB_FAILED;

    hsize_t shape[H5S_MAX_RANK];
    HSLAB_H5 space = H5Dget_space(d->id);
    HSLAB_H5 stored = H5Dget_type(d->id);
    const int rank = H5Sget_simple_extent_dims(space, shape, NULL);
    if (rank < 0)
        return hslab_fail_h5(err, file->name, path);
    d->rank = hslab_min((size_t)rank, HSLAB_MAX_RANK);
    for (size_t axis = 0; axis < d->rank; axis++)
        d->shape[axis] = shape[axis];
    choose_type(d, stored);
    if (rank > HSLAB_MAX_RANK || H5Sget_simple_extent_type(space) == H5S_NULL)
        d->unreadable = "has no shape that hslab can use";
    if (d->unreadable)
        return HSLAB_OK;
    if (find_mapping(d, stored, err) || (!d->mapped && examine_layout(pool, d, err)) ||
        (d->variable_strings && measure_strings(d, err)))
        return HSLAB_FAILED;
    hslab_handle_drop(&d->id);
    return HSLAB_OK;
}

static enum hslab_status describe_member(struct hslab_dataset *d, hid_t stored, unsigned index,
                                         const char *records, struct hslab_error *err)
{
    hsize_t shape[HSLAB_MAX_RANK];
    int rank;
    HSLAB_H5 element = member_element(stored, d->member, shape, &rank);
    for (int axis = 0; axis < rank; axis++)
        d->shape[d->rank++] = shape[axis];
    d->unreadable = NULL;
    d->compound = false;
    choose_type(d, element);
    HSLAB_H5 wanted = memory_type(d, element);
    if (records && !d->variable_strings && H5Tequal(wanted, element) > 0) {
        d->records = records + H5Tget_member_offset(stored, index);
        d->record_size = H5Tget_size(stored);
    }
    return d->variable_strings && measure_strings(d, err);
}

enum hslab_status hslab_dataset_members(struct hslab_pool *pool, struct hslab_dataset ***members,
                                        size_t *count, struct hslab_file *file, const char *path,
                                        struct hslab_error *err)
{
    struct hslab_dataset *whole;
    if (hslab_dataset_open(pool, &whole, file, path, err) || hslab_dataset_reopen(whole, err))
        return HSLAB_FAILED;
    HSLAB_H5 stored = H5Dget_type(whole->id);
    if (H5Tget_class(stored) != H5T_COMPOUND || whole->rank != 1)
        return hslab_fail(err, "%s:%s is not a list of records", file->name, path);
    const char *records = NULL;
    whole->type.size = H5Tget_size(stored);
    if (locate(whole, &records, err) ||
        HSLAB_CHECK_POINTER(*members = hslab_alloc(pool, (size_t)H5Tget_nmembers(stored),
                                                   sizeof(void *), err)))
        return HSLAB_FAILED;
    /* Strings of variable length have another size in the file than in this type. */
    if (H5Dget_storage_size(whole->id) != whole->shape[0] * whole->type.size)
        records = NULL;
    hslab_handle_drop(&whole->id);
    for (*count = 0; *count < (size_t)H5Tget_nmembers(stored); ++*count) {
        struct hslab_dataset *d;
        char *name = H5Tget_member_name(stored, (unsigned)*count);
        const char *member = hslab_format(pool, err, "%s", name ? name : "");
        H5free_memory(name);
        if (!member || HSLAB_NEW(pool, d, 1, err))
            return HSLAB_FAILED;
        *((*members)[*count] = d) = *whole;
        d->member = member;
        if (hslab_defer(pool, hslab_handle_drop, &d->id, err) ||
            describe_member(d, stored, (unsigned)*count, records, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_dataset_expect(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                       struct hslab_file *file, const char *path,
                                       struct hslab_type type, size_t rank, const size_t *shape,
                                       struct hslab_error *err)
{
    if (hslab_dataset_open(pool, dataset, file, path, err))
        return HSLAB_FAILED;
    const struct hslab_dataset *d = *dataset;
    bool right = !d->unreadable && d->rank == rank && d->type.kind == type.kind &&
                 (type.kind == HSLAB_STRING || d->type.size == type.size);
    for (size_t axis = 0; axis < rank; axis++)
        right &= shape[axis] == HSLAB_ANY || shape[axis] == d->shape[axis];
    return right ? HSLAB_OK : hslab_fail(err, "%s:%s: unexpected type or shape", file->name, path);
}
