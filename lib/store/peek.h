/* A glance at an HDF5 object's header, hundreds of times as fast as opening it. */
#pragma once

#include "store/file.h"

/*
 * Whether the object at an address is plainly a dataset with no rows and no compound type. False
 * means only that HDF5 has to be asked.
 */
bool hslab_is_empty_column(const struct hslab_file *file, size_t address);
