/*
 * The calls into OpenMP's support for devices, for memory.c. A build without offloading has no
 * devices, and there each of them fails.
 */
#pragma once

#include "hslab.h"

/* Whether this is a build with offloading. */
bool hslab_runtime_offloads(void);

/* Whether code that is sent to a device runs there. OpenMP may quietly use the host instead. */
bool hslab_runtime_reaches(hslab_device device);

/* NULL on failure. bytes is not 0. */
void *hslab_runtime_allocate(hslab_device device, size_t bytes);
void hslab_runtime_free(hslab_device device, void *data);

/* Copy within one device, or between a device and the host. Returns false on failure. */
bool hslab_runtime_copy(void *to, hslab_device to_device, const void *from,
                        hslab_device from_device, size_t bytes);
