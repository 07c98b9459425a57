/* Gathering and scattering rows on a device, or on the host. */
#pragma once

#include "hslab.h"

/* A list of rows in one array or in several. Every pointer is into the memory of the device. */
struct hslab_picks {
    hslab_device device;
    size_t count, width;   /* of the rows; the width is in bytes */
    const size_t *indices; /* of each row in its array */

    /* Row i is in arrays[which[i]] or, if which is NULL, in array. */
    char *array;
    char *const *arrays;
    const uint32_t *which;
};

/* Copy the rows, in the order of the list, into packed. */
void hslab_device_gather(void *packed, const struct hslab_picks *picks);

/* Copy packed into the rows, none of which may be in the list twice. */
void hslab_device_scatter(const struct hslab_picks *picks, const void *packed);
