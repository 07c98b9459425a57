#include "io/stored/values.h"

#include "base/half.h"
#include "io/hdf5/reference.h"
#include "kernel/kernel.h"

#define VALUES_MEASURED_AT_ONCE 65536

/* How many of a dataset's axes are stored as axes. The others are inside an element. */
static size_t outer_rank(const struct hslab_dataset *dataset)
{
    const struct hslab_stored *stored = dataset->values->stored;
    return stored->scalar ? 0 : stored->rank;
}

/* Fetch the values of a slab that takes whole elements, as they are stored. */
static enum hslab_status fetch_values(const struct hslab_dataset *dataset,
                                      const struct hslab_hyperslab *slab, hid_t transfer, void *out,
                                      struct hslab_error *err)
{
    const struct hslab_values *values = dataset->values;
    struct hslab_fetch fetch = {
        .slab = *slab,
        .offset = values->fetch_type ? 0 : values->offset,
        .size = hslab_dataset_size(dataset, outer_rank(dataset)) * values->stored_size,
        .type = values->fetch_type,
        .transfer = transfer,
        .threads = dataset->threads,
    };
    if (values->stored->scalar)
        fetch.slab = hslab_whole_slab(1, values->stored->shape);
    return hslab_stored_read(values->stored, &fetch, out, err);
}

/* Where HDF5 puts the strings of variable length that it reads. */
struct string_room {
    struct hslab_pool *pool;
    bool measuring; /* only their lengths matter, so they can overwrite one another */
    char *shared;
    size_t capacity; /* of shared */
    size_t longest;
};

/* HDF5's callback. size counts the final NUL. */
static void *allocate_string(size_t size, void *context)
{
    struct string_room *room = context;
    struct hslab_error ignored; /* HDF5 reports the failure */
    room->longest = hslab_max(room->longest, hslab_max(size, 1) - 1);
    if (!room->measuring)
        return hslab_alloc(room->pool, size, 1, &ignored);
    if (size > room->capacity) {
        room->shared = hslab_alloc(room->pool, size, 2, &ignored);
        room->capacity = room->shared ? 2 * size : 0;
    }
    return room->shared;
}

static void keep_string(void *string, void *context)
{
    (void)string; /* it is in a pool */
    (void)context;
}

/* Give a string, or NULL for an empty one, for each value of a slab. They are in room->pool. */
static enum hslab_status fetch_strings(const struct hslab_dataset *dataset,
                                       const struct hslab_hyperslab *slab, struct string_room *room,
                                       char **strings, struct hslab_error *err)
{
    if (dataset->values->conversion == HSLAB_PAD_STRINGS) {
        HSLAB_H5 transfer = H5Pcreate(H5P_DATASET_XFER);
        if (H5Pset_vlen_mem_manager(transfer, allocate_string, room, keep_string, NULL) < 0)
            return hslab_fail_h5(err, dataset->file->name, dataset->path);
        return fetch_values(dataset, slab, transfer, (void *)strings, err);
    }

    struct hslab_stored *stored = dataset->values->stored;
    const size_t n = hslab_slab_size(slab, dataset->rank);
    const size_t size = dataset->values->stored_size;
    char *references = hslab_alloc(room->pool, n, size, err);
    if (!references || fetch_values(dataset, slab, H5P_DEFAULT, references, err) ||
        hslab_stored_reopen(stored, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        strings[i] = hslab_reference_text(room->pool, stored->id, references + i * size,
                                          dataset->file->name, err);
        if (!strings[i])
            return HSLAB_FAILED;
        room->longest = hslab_max(room->longest, strlen(strings[i]));
    }
    return HSLAB_OK;
}

enum hslab_status hslab_values_measure(const struct hslab_dataset *dataset, size_t *width,
                                       struct hslab_error *err)
{
    const size_t per_row = hslab_dataset_size(dataset, 1);
    if (per_row == 0)
        return HSLAB_OK;
    const size_t rows = dataset->shape[0];
    const size_t at_once =
        outer_rank(dataset) > 0 ? hslab_ceil_div(VALUES_MEASURED_AT_ONCE, per_row) : rows;

    for (size_t first = 0; first < rows; first += at_once) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        const size_t n = hslab_min(rows - first, at_once);
        const struct hslab_hyperslab slab = hslab_whole_rows(dataset, first, n);
        struct string_room room = {.pool = &local, .measuring = true};
        char **strings = hslab_alloc(&local, n * per_row, sizeof(char *), err);
        if (!strings || fetch_strings(dataset, &slab, &room, strings, err))
            return HSLAB_FAILED;
        *width = hslab_max(*width, room.longest);
    }
    return HSLAB_OK;
}

static enum hslab_status read_strings(const struct hslab_dataset *dataset,
                                      const struct hslab_hyperslab *slab, char *out,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (dataset->unmeasured)
        return hslab_fail(err, "%s:%s: internal error: its strings have not been measured",
                          dataset->file->name, dataset->path);
    const size_t n = hslab_slab_size(slab, dataset->rank);
    struct string_room room = {.pool = &local};
    char **strings = hslab_alloc(&local, n, sizeof(char *), err);
    if (!strings || fetch_strings(dataset, slab, &room, strings, err))
        return HSLAB_FAILED;

    const size_t width = dataset->type.size;
    for (size_t i = 0; i < n; i++)
        strncpy(out + i * width, strings[i] ? strings[i] : "", width);
    return HSLAB_OK;
}

/* Going backwards, no value is overwritten before it is read. */
static void widen_halves(char *values, size_t n)
{
    for (size_t i = n; i-- > 0;) {
        uint16_t half;
        memcpy(&half, values + i * sizeof half, sizeof half);
        const float value = hslab_half_to_float(half);
        memcpy(values + i * sizeof value, &value, sizeof value);
    }
}

static enum hslab_status read_whole_elements(const struct hslab_dataset *dataset,
                                             const struct hslab_hyperslab *slab, void *out,
                                             struct hslab_error *err)
{
    const struct hslab_values *values = dataset->values;
    if (values->conversion == HSLAB_PAD_STRINGS || values->conversion == HSLAB_PRINT_REFERENCES)
        return read_strings(dataset, slab, out, err);

    /* No value is larger in the file than in memory, so they are converted where they are. */
    const size_t n = hslab_slab_size(slab, dataset->rank);
    if (fetch_values(dataset, slab, H5P_DEFAULT, out, err))
        return HSLAB_FAILED;
    if (values->conversion == HSLAB_SWAP_BYTES)
        hslab_kernels->swap(out, out, n, dataset->type.size);
    if (values->conversion == HSLAB_WIDEN_HALVES)
        widen_halves(out, n);
    if (values->conversion != HSLAB_CONVERT_WITH_HDF5)
        return HSLAB_OK;
    if (H5Tconvert(values->stored_type, values->memory_type, n, out, NULL, H5P_DEFAULT) < 0)
        return hslab_fail_h5(err, dataset->file->name, dataset->path);
    return HSLAB_OK;
}

enum hslab_status hslab_values_read(const struct hslab_dataset *dataset,
                                    const struct hslab_hyperslab *slab, void *out,
                                    struct hslab_error *err)
{
    const size_t rank = dataset->rank;
    struct hslab_hyperslab elements = *slab;
    struct hslab_hyperslab wanted = hslab_whole_slab(rank, slab->count);
    for (size_t axis = outer_rank(dataset); axis < rank; axis++) {
        elements.count[axis] = dataset->shape[axis];
        wanted.start[axis] = slab->start[axis];
        wanted.step[axis] = slab->step[axis];
    }
    const size_t n = hslab_slab_size(&elements, rank);
    if (n == hslab_slab_size(slab, rank))
        return read_whole_elements(dataset, slab, out, err);

    /* The slab takes only a part of the array in each element. */
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t size = dataset->type.size;
    void *whole = hslab_alloc_bulk(&local, n, size, err);
    if (!whole || read_whole_elements(dataset, &elements, whole, err))
        return HSLAB_FAILED;
    const struct hslab_strided to = hslab_find_whole(out, rank, slab->count, size);
    const struct hslab_strided from = hslab_find_slab(whole, rank, elements.count, size, &wanted);
    hslab_copy_box(&to, &from, rank, slab->count, size);
    return HSLAB_OK;
}
