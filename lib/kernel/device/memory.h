/*
 * Memory on devices, such as GPUs. Host code may do arithmetic on a pointer into it, but never
 * follow one. Every function takes HSLAB_HOST too, so that callers need no second path for it.
 * hslab.h declares the public ones.
 */
#pragma once

#include "base/pool.h"

/* The number by which OpenMP, and users, know a device. Not for HSLAB_HOST. */
static inline unsigned hslab_device_number(hslab_device device)
{
    return device - 1;
}

static inline size_t hslab_array_bytes(const struct hslab_array *array)
{
    return array->count * array->type.size;
}

/* Fail unless the device is there and runs this build's code. */
HSLAB_NODISCARD enum hslab_status hslab_device_check(hslab_device device, struct hslab_error *err);

/* Wait for the copies within a device, which gcc's OpenMP only queues, before MPI reads them. */
void hslab_device_finish(hslab_device device);

/* A copy of count items of the host's memory, on a device. NULL on failure. */
HSLAB_NODISCARD void *hslab_device_upload(struct hslab_pool *pool, hslab_device device,
                                          const void *items, size_t count, size_t size,
                                          struct hslab_error *err);

/* Unless an array is on the device already, point it at a copy there, in pool. */
HSLAB_NODISCARD enum hslab_status hslab_array_move(struct hslab_pool *pool,
                                                   struct hslab_array *array, hslab_device device,
                                                   struct hslab_error *err);
