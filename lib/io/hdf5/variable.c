#include "io/hdf5/variable.h"

#include "io/stored/values.h"
#include "par/pack.h"

#define FIRST_BATCH_ROWS ((size_t)16)
#define MOST_BATCH_ROWS ((size_t)8192)
#define BATCH_BYTES (16 * HSLAB_MIB)

size_t hslab_heap_next_batch(struct hslab_heap *heap, size_t last_rows)
{
    const size_t bytes = heap->bytes;
    hslab_pool_release(heap->pool);
    heap->bytes = 0;
    if (last_rows == 0)
        return FIRST_BATCH_ROWS;
    const size_t fitting = hslab_ceil_div(BATCH_BYTES, bytes / last_rows + 1);
    return hslab_min(hslab_min(fitting, 2 * last_rows), MOST_BATCH_ROWS);
}

/* HDF5's callbacks. */

static void *allocate(size_t bytes, void *context)
{
    struct hslab_heap *heap = context;
    struct hslab_error ignored; /* HDF5 reports the failure */
    heap->bytes += bytes;
    return hslab_alloc(heap->pool, bytes, 1, &ignored);
}

static void leave_in_heap(void *memory, void *context)
{
    (void)memory;
    (void)context;
}

/* The properties for a read of some bytes, which the caller closes; or invalid ones on failure. */
static hid_t transfer_properties(struct hslab_heap *heap, size_t bytes)
{
    const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    if (H5Pset_vlen_mem_manager(transfer, allocate, heap, leave_in_heap, NULL) < 0) {
        hslab_h5_close(&transfer);
        return H5I_INVALID_HID;
    }

    /* HDF5 clears its buffers, of a megabyte, for every read. Values are larger in a file. */
    const size_t room = 4 * bytes;
    if (room < HSLAB_MIB)
        H5Pset_buffer(transfer, room, NULL, NULL);
    return transfer;
}

bool hslab_heap_read(struct hslab_heap *heap, hid_t dataset, hid_t type, size_t first, size_t n,
                     void *values)
{
    HSLAB_H5 stored = H5Dget_type(dataset);
    HSLAB_H5 space = H5Dget_space(dataset);
    HSLAB_H5 memory = hslab_h5_select_rows(space, first, n);
    HSLAB_H5 transfer = transfer_properties(heap, n * H5Tget_size(stored));
    memset(values, 0, n * H5Tget_size(type));
    return H5Dread(dataset, type, memory, space, transfer, values) >= 0;
}

enum hslab_status hslab_heap_fetch(struct hslab_heap *heap, const struct hslab_dataset *dataset,
                                   hid_t type, struct hslab_range rows, void *values, hid_t *home,
                                   struct hslab_error *err)
{
    struct hslab_stored *stored = dataset->values->stored;
    if (home && stored->is_virtual)
        return hslab_fail(err, "%s:%s is virtual, and holds references into other files",
                          dataset->file->name, dataset->path);
    struct hslab_hyperslab slab = hslab_whole_slab(stored->rank, stored->shape);
    slab.start[0] = rows.begin;
    slab.count[0] = rows.end - rows.begin;

    /* The sources of a virtual dataset may have larger elements than it has. */
    const size_t bytes = hslab_slab_size(&slab, stored->rank) * stored->element_size;
    HSLAB_H5 transfer = transfer_properties(heap, stored->is_virtual ? HSLAB_MIB : bytes);
    const struct hslab_fetch fetch = {
        .slab = slab,
        .size = H5Tget_size(type),
        .type = type,
        .transfer = transfer,
    };
    if (hslab_stored_read(stored, &fetch, values, err))
        return HSLAB_FAILED;
    if (!home)
        return HSLAB_OK;
    const enum hslab_status status = hslab_stored_reopen(stored, err);
    *home = stored->id;
    return status;
}

enum hslab_status hslab_h5_encode_type(struct hslab_pool *pool, struct hslab_span *encoded,
                                       hid_t type, struct hslab_error *err)
{
    HSLAB_H5 copy = H5Tcopy(type); /* a named type would belong to its file */
    encoded->bytes = 0;
    H5Tencode(copy, NULL, &encoded->bytes);
    encoded->data = hslab_alloc(pool, encoded->bytes, 1, err);
    if (!encoded->data)
        return HSLAB_FAILED;
    if (H5Tencode(copy, encoded->data, &encoded->bytes) < 0)
        return hslab_fail_h5(err, "a stored type", NULL);
    return HSLAB_OK;
}

bool hslab_h5_has_pointers(hid_t type)
{
    const H5T_class_t class = H5Tget_class(type);
    if (class == H5T_STRING)
        return H5Tis_variable_str(type) > 0;
    if (class == H5T_ARRAY) {
        HSLAB_H5 item = H5Tget_super(type);
        return hslab_h5_has_pointers(item);
    }
    const int member_count = class == H5T_COMPOUND ? H5Tget_nmembers(type) : 0;
    for (unsigned m = 0; (int)m < member_count; m++) {
        HSLAB_H5 member = H5Tget_member_type(type, m);
        if (hslab_h5_has_pointers(member))
            return true;
    }
    return class == H5T_VLEN;
}

static bool visit_records(hid_t type, char *values, size_t count, hslab_leaf_visitor *visit,
                          void *context)
{
    const size_t size = H5Tget_size(type);
    const int member_count = H5Tget_nmembers(type);
    for (size_t i = 0; i < count; i++) {
        for (unsigned m = 0; (int)m < member_count; m++) {
            HSLAB_H5 member = H5Tget_member_type(type, m);
            char *value = values + i * size + H5Tget_member_offset(type, m);
            if (!hslab_h5_visit_leaves(member, value, 1, visit, context))
                return false;
        }
    }
    return true;
}

static bool visit_sequences(hid_t type, char *values, size_t count, hslab_leaf_visitor *visit,
                            void *context)
{
    HSLAB_H5 item = H5Tget_super(type);
    for (size_t i = 0; i < count; i++) {
        hvl_t sequence;
        char *value = values + i * sizeof sequence;
        memcpy(&sequence, value, sizeof sequence);
        if (!visit(context, type, value, 1))
            return false;
        if (!hslab_h5_visit_leaves(item, sequence.p, sequence.len, visit, context))
            return false;
    }
    return true;
}

bool hslab_h5_visit_leaves(hid_t type, void *values, size_t count, hslab_leaf_visitor *visit,
                           void *context)
{
    if (count == 0)
        return true;
    const H5T_class_t class = H5Tget_class(type);
    if (class == H5T_COMPOUND)
        return visit_records(type, values, count, visit, context);
    if (class == H5T_VLEN)
        return visit_sequences(type, values, count, visit, context);
    if (class != H5T_ARRAY)
        return visit(context, type, values, count);

    HSLAB_H5 item = H5Tget_super(type);
    const size_t items = H5Tget_size(type) / hslab_max(H5Tget_size(item), 1);
    return hslab_h5_visit_leaves(item, values, count * items, visit, context);
}

static bool hash_leaves(void *context, hid_t type, char *values, size_t count)
{
    uint64_t *hash = context;
    if (H5Tis_variable_str(type) > 0) {
        for (size_t i = 0; i < count; i++) {
            const char *text;
            memcpy((void *)&text, values + i * sizeof text, sizeof text);
            *hash = hslab_hash_bytes(*hash, text, text ? strlen(text) : 0);
        }
    } else if (H5Tget_class(type) == H5T_VLEN) {
        *hash = hslab_hash_bytes(*hash, values + offsetof(hvl_t, len), sizeof(size_t));
    } else {
        *hash = hslab_hash_bytes(*hash, values, count * H5Tget_size(type));
    }
    return true;
}

uint64_t hslab_h5_hash_values(uint64_t seed, hid_t type, const void *values, size_t count)
{
    hslab_h5_visit_leaves(type, (void *)values, count, hash_leaves, &seed);
    return seed;
}
