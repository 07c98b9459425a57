#include "kernel/device/runtime.h"

#include "kernel/device/target.h"

#ifdef HSLAB_OFFLOAD

bool hslab_runtime_offloads(void)
{
    return true;
}

size_t hslab_device_count(void)
{
    return (size_t)omp_get_num_devices();
}

bool hslab_runtime_reaches(hslab_device device)
{
    int on_host = 1;
#pragma omp target map(from : on_host) device(hslab_openmp_number(device))
    on_host = omp_is_initial_device();
    return on_host == 0;
}

void *hslab_runtime_allocate(hslab_device device, size_t bytes)
{
    return omp_target_alloc(bytes, hslab_openmp_number(device));
}

void hslab_runtime_free(hslab_device device, void *data)
{
    omp_target_free(data, hslab_openmp_number(device));
}

bool hslab_runtime_copy(void *to, hslab_device to_device, const void *from,
                        hslab_device from_device, size_t bytes)
{
    return omp_target_memcpy(to, from, bytes, 0, 0, hslab_openmp_number(to_device),
                             hslab_openmp_number(from_device)) == 0;
}

#else

bool hslab_runtime_offloads(void)
{
    return false;
}

size_t hslab_device_count(void)
{
    return 0;
}

bool hslab_runtime_reaches(hslab_device device)
{
    (void)device;
    return false;
}

void *hslab_runtime_allocate(hslab_device device, size_t bytes)
{
    (void)device, (void)bytes;
    return NULL;
}

void hslab_runtime_free(hslab_device device, void *data)
{
    (void)device, (void)data;
}

bool hslab_runtime_copy(void *to, hslab_device to_device, const void *from,
                        hslab_device from_device, size_t bytes)
{
    (void)to, (void)to_device, (void)from, (void)from_device, (void)bytes;
    return false;
}

#endif
