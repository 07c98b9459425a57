#include "io/stored/stored.h"

#include "kernel/move.h"

#define CHUNK_CACHE_SLOTS 4099 /* a prime, as HDF5 asks */

enum hslab_status hslab_stored_reopen(struct hslab_stored *stored, struct hslab_error *err)
{
    if (stored->id >= 0)
        return HSLAB_OK;
    hid_t file;
    if (hslab_file_hdf5(stored->file, &file, err))
        return HSLAB_FAILED;

    const size_t slots = stored->cache_bytes > 0 ? CHUNK_CACHE_SLOTS : 0;
    HSLAB_H5 access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, slots, stored->cache_bytes, 1);
    stored->id = H5Dopen2(file, stored->path, access);
    if (stored->id < 0)
        return hslab_fail_h5(err, stored->file->name, stored->path);
    hslab_handle_hold(&stored->id, NULL);
    return HSLAB_OK;
}

enum hslab_status hslab_stored_read(struct hslab_stored *stored, const struct hslab_fetch *fetch,
                                    void *out, struct hslab_error *err)
{
    return stored->read(stored, fetch, out, err);
}

enum hslab_status hslab_read_from_mapping(struct hslab_stored *stored,
                                          const struct hslab_fetch *fetch, void *out,
                                          struct hslab_error *err)
{
    if (fetch->type)
        return hslab_read_with_hdf5(stored, fetch, out, err);

    const size_t rank = stored->rank;
    const struct hslab_strided to = hslab_find_whole(out, rank, fetch->slab.count, fetch->size);
    const struct hslab_strided from = hslab_find_slab(
        stored->mapped + fetch->offset, rank, stored->shape, stored->element_size, &fetch->slab);
    hslab_copy_box(&to, &from, rank, fetch->slab.count, fetch->size);
    return HSLAB_OK;
}

static bool select_slab(hid_t space, size_t rank, const struct hslab_hyperslab *slab)
{
    hsize_t start[HSLAB_MAX_RANK];
    hsize_t step[HSLAB_MAX_RANK];
    hsize_t count[HSLAB_MAX_RANK];
    for (size_t axis = 0; axis < rank; axis++) {
        start[axis] = slab->start[axis];
        step[axis] = slab->step[axis];
        count[axis] = slab->count[axis];
    }
    return H5Sselect_hyperslab(space, H5S_SELECT_SET, start, step, count, NULL) >= 0;
}

enum hslab_status hslab_read_into_corner(struct hslab_stored *stored,
                                         const struct hslab_fetch *fetch, const size_t *shape,
                                         void *out, struct hslab_error *err)
{
    if (hslab_stored_reopen(stored, err))
        return HSLAB_FAILED;
    const size_t rank = stored->rank;
    hsize_t extents[HSLAB_MAX_RANK];
    for (size_t axis = 0; axis < rank; axis++)
        extents[axis] = shape[axis];
    const struct hslab_hyperslab corner = hslab_whole_slab(rank, fetch->slab.count);

    HSLAB_H5 own_type = H5Dget_type(stored->id);
    HSLAB_H5 space = H5Dget_space(stored->id);
    HSLAB_H5 memory = H5Screate_simple((int)rank, extents, NULL);
    if (!select_slab(memory, rank, &corner))
        return hslab_fail_h5(err, stored->file->name, stored->path);
    if (!stored->scalar && !select_slab(space, rank, &fetch->slab))
        return hslab_fail_h5(err, stored->file->name, stored->path);

    const hid_t type = fetch->type ? fetch->type : own_type;
    if (H5Dread(stored->id, type, memory, space, fetch->transfer, out) < 0)
        return hslab_fail_h5(err, stored->file->name, stored->path);
    return HSLAB_OK;
}

enum hslab_status hslab_read_with_hdf5(struct hslab_stored *stored, const struct hslab_fetch *fetch,
                                       void *out, struct hslab_error *err)
{
    /* If the fill time is NEVER, elements that were never written read as 0, as they do in h5py. */
    const size_t n = hslab_slab_size(&fetch->slab, stored->rank);
    if (fetch->type || fetch->size == stored->element_size) {
        memset(out, 0, n * fetch->size);
        return hslab_read_into_corner(stored, fetch, fetch->slab.count, out, err);
    }

    HSLAB_SCOPED struct hslab_pool local = {0};
    char *elements = hslab_alloc(&local, n, stored->element_size, err);
    if (!elements || hslab_read_into_corner(stored, fetch, fetch->slab.count, elements, err))
        return HSLAB_FAILED;
    hslab_copy_strided(out, fetch->size, elements + fetch->offset, stored->element_size, n,
                       fetch->size);
    return HSLAB_OK;
}
