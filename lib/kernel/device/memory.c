#include "kernel/device/memory.h"

#include "kernel/device/runtime.h"

/* Bytes on their way from one device to another pass through the host, this many at a time. */
#define RELAY_BYTES (16 * HSLAB_MIB)

/* Memory that a pool owns. */
struct allocation {
    hslab_device device;
    void *data;
};

static enum hslab_status need_device(hslab_device device, struct hslab_error *err)
{
    if (device == HSLAB_HOST)
        return HSLAB_OK;
    const unsigned number = hslab_device_number(device);
    if (!hslab_runtime_offloads())
        return hslab_fail(err, "there is no device %u: hslab was configured without --with-offload",
                          number);
    const size_t count = hslab_device_count();
    if (number >= count)
        return hslab_fail(err, "there is no device %u: OpenMP finds %zu", number, count);
    return HSLAB_OK;
}

enum hslab_status hslab_device_check(hslab_device device, struct hslab_error *err)
{
    if (need_device(device, err))
        return HSLAB_FAILED;
    if (device != HSLAB_HOST && !hslab_runtime_reaches(device))
        return hslab_fail(err, "device %u is not of the kind that --with-offload compiled for",
                          hslab_device_number(device));
    return HSLAB_OK;
}

void hslab_device_finish(hslab_device device)
{
    /* Any code that is sent to the device takes its turn after the copies. */
    if (device != HSLAB_HOST)
        hslab_runtime_reaches(device);
}

static void free_allocation(void *object)
{
    const struct allocation *allocation = object;
    hslab_runtime_free(allocation->device, allocation->data);
}

void *hslab_device_alloc(struct hslab_pool *pool, hslab_device device, size_t count, size_t size,
                         struct hslab_error *err)
{
    if (device == HSLAB_HOST)
        return hslab_alloc_bulk(pool, count, size, err);

    struct allocation *allocation;
    if (need_device(device, err) || HSLAB_NEW(pool, allocation, 1, err))
        return NULL;
    const size_t bytes = hslab_max(hslab_saturating_product(count, size), 1);
    allocation->device = device;
    allocation->data = bytes <= PTRDIFF_MAX ? hslab_runtime_allocate(device, bytes) : NULL;
    if (!allocation->data) {
        hslab_error_set(err, HSLAB_FAULT, "device %u has no room for %zu more bytes",
                        hslab_device_number(device), bytes);
        return NULL;
    }
    if (hslab_defer(pool, free_allocation, allocation, err))
        return NULL;
    return allocation->data;
}

/* For a copy that involves exactly one device. */
static enum hslab_status copy_directly(void *to, hslab_device to_device, const void *from,
                                       hslab_device from_device, size_t bytes,
                                       struct hslab_error *err)
{
    if (hslab_runtime_copy(to, to_device, from, from_device, bytes))
        return HSLAB_OK;
    const hslab_device device = to_device == HSLAB_HOST ? from_device : to_device;
    return hslab_fail(err, "device %u failed to copy %zu bytes", hslab_device_number(device),
                      bytes);
}

/* gcc's OpenMP cannot copy from one device to another. */
static enum hslab_status relay(char *to, hslab_device to_device, const char *from,
                               hslab_device from_device, size_t bytes, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    char *buffer;
    if (HSLAB_BULK(&local, buffer, hslab_min(bytes, RELAY_BYTES), err))
        return HSLAB_FAILED;
    for (size_t offset = 0; offset < bytes; offset += RELAY_BYTES) {
        const size_t part = hslab_min(bytes - offset, RELAY_BYTES);
        if (copy_directly(buffer, HSLAB_HOST, from + offset, from_device, part, err) ||
            copy_directly(to + offset, to_device, buffer, HSLAB_HOST, part, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_device_copy(void *to, hslab_device to_device, const void *from,
                                    hslab_device from_device, size_t bytes, struct hslab_error *err)
{
    if (need_device(to_device, err) || need_device(from_device, err))
        return HSLAB_FAILED;
    if (bytes == 0)
        return HSLAB_OK;
    if (to_device == HSLAB_HOST && from_device == HSLAB_HOST) {
        memcpy(to, from, bytes);
        return HSLAB_OK;
    }
    if (to_device == HSLAB_HOST || from_device == HSLAB_HOST || to_device == from_device)
        return copy_directly(to, to_device, from, from_device, bytes, err);
    return relay(to, to_device, from, from_device, bytes, err);
}

enum hslab_status hslab_array_move(struct hslab_pool *pool, struct hslab_array *array,
                                   hslab_device device, struct hslab_error *err)
{
    if (array->device == device)
        return HSLAB_OK;
    void *copy = hslab_device_alloc(pool, device, array->count, array->type.size, err);
    if (!copy)
        return HSLAB_FAILED;
    if (hslab_device_copy(copy, device, array->data, array->device, hslab_array_bytes(array), err))
        return HSLAB_FAILED;
    array->data = copy;
    array->device = device;
    return HSLAB_OK;
}

void *hslab_device_upload(struct hslab_pool *pool, hslab_device device, const void *items,
                          size_t count, size_t size, struct hslab_error *err)
{
    void *copy = hslab_device_alloc(pool, device, count, size, err);
    if (!copy || hslab_device_copy(copy, device, items, HSLAB_HOST, count * size, err))
        return NULL;
    return copy;
}
