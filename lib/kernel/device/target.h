/*
 * OpenMP's target constructs, for the files of this folder, which alone are compiled for devices.
 * In a build without offloading there are no devices, and the loops are plain ones on the host.
 */
#pragma once

#include "kernel/device/memory.h"

#ifdef HSLAB_OFFLOAD
#include <omp.h>

/* What OpenMP calls a device, or the host. */
static inline int hslab_openmp_number(hslab_device device)
{
    return device == HSLAB_HOST ? omp_get_initial_device() : (int)hslab_device_number(device);
}

#define HSLAB_PRAGMA(...) _Pragma(#__VA_ARGS__)

/* Run the loop that follows on a device. The other arguments are the pointers that it uses. */
#define HSLAB_DEVICE_LOOP(where, ...)                                                     \
    HSLAB_PRAGMA(omp target teams distribute parallel for simd is_device_ptr(__VA_ARGS__) \
                 device(hslab_openmp_number(where)) if (target : (where) != HSLAB_HOST))
#else
#define HSLAB_DEVICE_LOOP(where, ...) (void)(where);
#endif
